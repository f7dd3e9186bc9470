#include "lib/output/report/result.hpp"

#include "lib/format/fields.hpp"
#include "lib/tune/store/keys.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// These have columns of their own, or mostly follow from the others.
constexpr auto unlisted_keys =
    std::to_array<std::string_view>({"op", "dtype", "strides", "out_dtype", "accumulator", "scale"});

constexpr std::size_t most_value_characters = 48;
constexpr std::size_t shown_digits = 6;

const Json& at(const Json& object, std::string_view key) {
    static const Json absent;
    const auto found = object.find(key);
    return found != object.end() ? *found : absent;
}

std::string plain(const Json& value) {
    return value.is_string() ? value.get<std::string>() : (value.is_null() ? "" : to_text(value));
}

const Json& number(const Json& object, std::string_view key) {
    const Json& value = at(object, key);
    if (!value.is_null() && !(value.is_number() && value >= 0)) {
        refuse("{}: {} is not a number of 0 or more; give records as splitplan wrote them", key,
               in_quotes(to_text(value)));
    }
    return value;
}

/// `shape 8x4096, axes 1`.
std::string in_words(const Json& object, Names left_out) {
    std::string text;
    for (const auto& [key, value] : object.items()) {
        if (value.is_null() || value == false || std::ranges::count(left_out, key) != 0) {
            continue;
        }
        std::string words = value.is_array() || value == true ? "" : ' ' + plain(value);
        for (std::size_t item = 0; value.is_array() && item < value.size(); ++item) {
            if (words.size() > most_value_characters) {
                words += "…";
                break;
            }
            words += (item == 0 ? ' ' : (key == "shape" ? 'x' : ',')) + plain(value[item]);
        }
        text += fmt::format("{}{}{}", text.empty() ? "" : ", ", key, words);
    }
    return text;
}

/// `[name, value]` for each, since JavaScript's objects give some names a meaning.
Json configuration_of(const Json& timing) {
    Json pairs = Json::array();
    for (const auto& [name, value] : at(timing, "parameters").items()) {
        pairs.push_back(Json::array({name, value.is_number() ? value : Json(plain(value))}));
    }
    return pairs;
}

/// `[splits, time, policy, configuration]` for each other plan that the record timed.
Json other_timings(const Json& record) {
    Json timings = Json::array();
    for (const Json& candidate : at(record, "candidates")) {
        timings.push_back(
            {number(at(candidate, "split"), "splits"), number(candidate, "time_us"), "", configuration_of(candidate)});
    }
    for (const auto& [policy, timing] : at(record, "policies").items()) {
        timings.push_back({number(timing, "splits"), number(timing, "time_us"), policy});
    }
    return timings;
}

std::string machine_of(const Json& record, bool emulated) {
    const std::string gpu = emulated ? "Emulator" : plain(at(at(record, "machine"), "gpu"));
    const Json& method = at(record, "method");
    return method.is_null()
               ? gpu
               : fmt::format("{}, {} cache, {} launches", gpu, plain(at(method, "cache")), plain(at(method, "launch")));
}

std::string left_open(const Json& array) {
    std::string text = to_text(array);
    text.pop_back();
    return text;
}

} // namespace

StepSums step_sums_from_json(const Json& line) {
    const Fields total("total", line["total"]);
    const double time_us = total.need("time_us", &Fields::real);
    const std::optional<double> separate_us = total.real("separate_us");
    return {total.need("problems", &Fields::size), total.need("bytes", &Fields::size), separate_us.value_or(time_us),
            separate_us ? std::optional(time_us) : std::nullopt};
}

Result result_from_json(const Json& record) {
    const bool verified = at(record, "verified") == true;
    if (!at(record, "verified").is_boolean() || (verified && at(record, "time_us").is_null())) {
        refuse("this is no timed result; give what bench, tune or sweep printed as JSON");
    }
    const Json& plan = at(record, "plan");
    const Json& problem = at(plan, "problem");
    Result result;
    result.emulated = at(at(record, "machine"), "emulated") == true;
    result.machine = machine_of(record, result.emulated);
    result.device = plain(at(at(plan, "device"), "name"));
    const Json& kernel = at(record, "kernel");
    result.kernel = plain(kernel);
    result.forced = kernel.is_null() && (!at(problem, "splits").is_null() || !at(problem, "chunk").is_null());

    Json essence = Json::object();
    u64 count = 1;
    if (!problem.is_null()) {
        const Problem read = problem_from_json(problem);
        count = read.count;
        essence = kernel.is_null() ? kernel_problem(read) : parse_json(problem_key(read));
        result.problem = to_text(essence);
        result.revision = Fields("plan", plan).size("revision").value_or(1);
        if (kernel.is_null() && result.revision != revision_of(read)) {
            essence["revision"] = result.revision;
        }
        if (const std::string file = plain(at(kernel, "file")); !file.empty()) {
            essence["kernel"] = fmt::format("{} {}", file, plain(at(kernel, "digest")).substr(0, shown_digits));
        }
    }
    result.subject =
        left_open({plain(at(problem, "op")), plain(at(problem, "dtype")), in_words(essence, unlisted_keys)});

    const std::string policy =
        record.contains("candidates") ? "tuned" : (result.forced || !kernel.is_null() ? "" : plain(at(plan, "policy")));
    const std::string status = plain(at(record, "status"));
    const std::string failure =
        verified ? "" : fmt::format("{}: {}", status.empty() ? "wrong" : status, plain(at(record, "error")));
    // A bench record fails if a policy that it compares with does; no time of a failed record is trusted.
    const auto figure = [&](std::string_view key) { return verified ? number(record, key) : Json(); };
    result.row =
        left_open({plain(at(record, "name")), in_words(at(record, "parameters"), {}), policy,
                   number(at(plan, "split"), "splits"), figure("time_us"), figure("spread"), figure("floor_us"),
                   figure("bytes"), failure, verified ? other_timings(record) : Json::array(),
                   kernel.is_null() ? Json() : configuration_of(record), count});
    return result;
}

} // namespace splitplan
