#include "lib/tune/store/record.hpp"

#include "lib/format/fields.hpp"
#include "lib/tune/store/elsewhere.hpp"
#include "lib/tune/store/keys.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// An object that a record may leave out.
Fields part_of(const Fields& fields, std::string_view key) {
    static const Json empty = Json::object();
    const Json* const part = fields.find(key);
    return {key, part != nullptr ? *part : empty};
}

/// `owner` is a line of output or a store's row.
void read_kernel(const Fields& owner, Record& record) {
    if (const Json* const kernel = owner.find("kernel")) {
        const Fields fields("kernel", *kernel);
        record.kernel = {fields.need("file", &Fields::text), fields.need("digest", &Fields::text)};
    }
}

void read_parameters(const Fields& owner, Record& record) {
    const Json& values = owner.need("parameters");
    const Fields parameters("parameters", values);
    record.parameters.clear();
    for (const auto& item : values.items()) {
        record.parameters.emplace_back(item.key(), parameters.need(item.key(), &Fields::real));
    }
    record.schedule = to_text(values);
}

void read_schedule(const Fields& choice, Record& record) {
    record.schedule = to_text(choice.need("schedule"));
    try { // Equal schedules get equal text, whichever release wrote them.
        record.schedule =
            to_text(schedule_to_json(record.problem, schedule_from_json(record.problem, choice.need("schedule"))));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): `why_obsolete` tells those who would run it.
    }
}

/// `choice` is a plan or a candidate. A user's kernel has its parameters in `owner`.
void read_choice(const Fields& choice, const Fields& owner, Record& record) {
    record.kernel ? read_parameters(owner, record) : read_schedule(choice, record);
    if (const auto length = length_to_split(record.problem)) {
        const Fields split("split", choice.need("split"));
        record.split = {*length, split.need("splits", &Fields::size), split.need("chunk", &Fields::size), *length};
        if (record.split.splits == 0 || saturating_multiply(record.split.splits, record.split.chunk) < *length) {
            refuse("split: {} chunks of {} do not cover a length of {}", record.split.splits, record.split.chunk,
                   *length);
        }
    }
}

void read_method(const Fields& method, Conditions& conditions) {
    conditions.cache = method.text("cache").value_or("");
    conditions.launch = method.text("launch").value_or("");
}

Record record_of_plan(const Fields& plan, const Fields& line) {
    Record record{.problem = problem_from_json(plan.need("problem"))};
    read_kernel(line, record);
    read_choice(plan, line, record);
    record.estimate_us = Fields("estimate", plan.need("estimate")).need("time_us", &Fields::real);
    record.revision = plan.size("revision").value_or(1);
    record.device = device_from_json(plan.need("device"));
    record.problem.device = record.conditions.device = record.device->name;
    return record;
}

Record record_without_plan(const Fields& line) {
    if (line.choice<Outcome>("status").value_or(Outcome::ok) == Outcome::ok) {
        refuse("plan: missing; give the JSON output of bench, tune or sweep");
    }
    if (const Json* const problem = line.find("problem")) {
        Record record{.problem = problem_from_json(*problem)};
        read_kernel(line, record);
        return record;
    }
    return {.problem = {.name = line.text("name").value_or("refused")}, .has_problem = false};
}

void add_failed_candidates(const Json& candidates, std::vector<Record>& records) {
    for (const Json& candidate : candidates) {
        const Fields fields("candidate", candidate);
        const Outcome outcome = fields.choice<Outcome>("status").value_or(Outcome::ok);
        const bool failed = outcome == Outcome::wrong || outcome == Outcome::faulted || outcome == Outcome::hung;
        if (failed && fields.flag("eligible") != false) {
            Record record = records.front();
            read_choice(fields, fields, record);
            record.timing = timing_from_json(candidate);
            records.push_back(std::move(record));
        }
    }
}

Record record_of_row(const StoredTiming& row) {
    Json json = parse_json(row.record);
    Json problem = parse_json(row.key.problem);
    if (!json.is_object() || !problem.is_object()) {
        refuse("a row's problem or record is no JSON object");
    }
    json["status"] = row.status;
    json["time_us"] = row.time_us ? Json(*row.time_us) : Json();
    const Fields fields("record", json);
    if (const Json* const constraints = fields.find("constraints");
        constraints != nullptr && constraints->is_object()) {
        problem.update(*constraints);
    }
    Record record{.problem = problem_from_json(problem)};
    read_kernel(fields, record);
    read_choice(fields, fields, record);
    record.estimate_us = fields.need("estimate_us", &Fields::real);
    record.revision = fields.size("revision").value_or(1);
    record.timing = timing_from_json(json);
    record.conditions = {device_name_in(current_device_key(row.key.device, row.key.gpu)), row.key.gpu,
                         row.key.compiler};
    read_method(Fields("method", parse_json(row.key.method)), record.conditions);
    record.problem.device = record.conditions.device;
    record.method = row.key.method;
    record.measured_at = row.measured_at;
    record.untuned = fields.flag("untuned").value_or(false);
    record.refreshed = fields.flag("refreshed").value_or(false);
    return record;
}

Store::Visit collect(const Store& store, std::vector<Record>& records) {
    return [&](const StoredTiming& row) { store.decode([&] { records.push_back(record_of_row(row)); }); };
}

} // namespace

std::vector<Record> records_from_json(const Json& document) {
    const Fields line("record", document);
    if (is_plan(document)) {
        return {record_of_plan(line, line)};
    }
    const Json* const plan = line.find("plan");
    std::vector records{plan != nullptr ? record_of_plan(Fields("plan", *plan), line) : record_without_plan(line)};
    Record& record = records.front();
    read_kernel(line, record);
    record.timing = timing_from_json(document);
    const Fields machine = part_of(line, "machine");
    record.conditions.gpu = machine.text("gpu").value_or(std::string(emulated_gpu));
    record.conditions.compiler = machine.text("runtime").value_or("");
    read_method(part_of(line, "method"), record.conditions);
    if (const auto number = line.size("case")) {
        record.case_label = fmt::format("{} {}", *number, to_text(document.value("parameters", Json())));
    }
    if (const Json* const candidates = line.find("candidates"); candidates != nullptr && record.usable()) {
        add_failed_candidates(*candidates, records);
    }
    return records;
}

std::vector<Record> records_of(const Store& store) {
    std::vector<Record> records;
    store.for_each(collect(store, records));
    return records;
}

std::vector<Record> records_of(const Store& store, const Problem& problem, const Device& device) {
    return user_records_of(store, problem, device, "");
}

std::vector<Record> user_records_of(const Store& store, const Problem& problem, const Device& device,
                                    std::string_view digest) {
    std::vector<Record> records;
    const std::string key = device_key(device);
    store.for_each_of(problem_key(problem), [&, keep = collect(store, records)](const StoredTiming& row) {
        if (row.key.device == key || current_device_key(row.key.device, row.key.gpu) == key) {
            keep(row);
        }
    });
    std::erase_if(records,
                  [&](const Record& record) { return record.kernel.value_or(KernelOrigin{}).digest != digest; });
    return records;
}

Candidate candidate_of(const Record& record) {
    return {record.split, schedule_from_json(record.problem, parse_json(record.schedule)), record.estimate_us};
}

std::optional<std::string> why_obsolete(const Record& record, const std::optional<Device>& device) {
    if (record.kernel) {
        return std::nullopt;
    }
    try {
        const Candidate candidate = candidate_of(record);
        if (device) {
            Problem problem = record.problem;
            // A row that does not know its constraints may have been padded.
            if (record.split.splits > 1 && record.split.begin(record.split.splits - 1) == record.split.length) {
                problem.constraints.policy = Policy::padded;
                problem.constraints.splits = record.split.splits;
                problem.constraints.chunk = record.split.chunk;
            }
            make_plan(problem, *device, candidate);
        }
        return std::nullopt;
    } catch (const Error& error) {
        return error.what();
    }
}

std::optional<Plan> with_record(const Plan& plan, const Record& record) {
    return record.kernel || why_obsolete(record, std::nullopt) ? std::nullopt
                                                               : with_candidate(plan, candidate_of(record));
}

Status read_records(const std::string& path, bool needs_times, std::vector<Record>& records, const Complain& complain) {
    if (Store::is_database(path)) {
        std::ranges::move(records_of(Store(path, Store::Mode::read)), std::back_inserter(records));
        return Status::ok;
    }
    const auto take = [&](const Json& document, std::string_view /*place*/) {
        if (is_from_elsewhere(document)) {
            records.push_back(record_from_elsewhere(document));
            return Status::ok;
        }
        for (Record& record : records_from_json(document)) {
            if (needs_times && !record.timing) {
                refuse("time_us: a plan has none; give the output of bench, tune or sweep");
            }
            records.push_back(std::move(record));
        }
        return Status::ok;
    };
    return for_each_entry(Input("results", path), take, complain, {}, Rows::results);
}

} // namespace splitplan
