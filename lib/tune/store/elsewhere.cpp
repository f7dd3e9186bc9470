#include "lib/tune/store/elsewhere.hpp"

#include "lib/base/numbers.hpp"
#include "lib/format/common_fields.hpp"
#include "lib/format/problem_fields.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace splitplan {

namespace {

constexpr std::string_view parameter_prefix = "parameters.";
constexpr std::string_view unnamed_gpu = "Unnamed GPU";

constexpr auto time_keys =
    std::to_array<std::string_view>({"time_us", "min_us", "max_us", "low_us", "high_us", "floor_us", "spread"});
constexpr auto other_result_keys =
    std::to_array<std::string_view>({"problem", "samples", "status", "error", "gpu", "kernel", "splits", "chunk"});

/// Spreadsheets in many languages write 1,5 for 1.5. Three digits after the comma may be thousands, and stay refused.
Json with_decimal_point(const Json& value) {
    std::string text = value.is_string() ? value.get<std::string>() : "";
    const std::size_t comma = text.find(',');
    if (comma == std::string::npos || text.find('.') != std::string::npos || text.rfind(',') != comma ||
        (text.size() - comma == 4 && !text.starts_with("0,"))) {
        return value;
    }
    text[comma] = '.';
    return text;
}

/// A table's cells are all text, so `128`, `128.0` and `"128"` are one value, as are `True` and `true`.
Json parameter_value(std::string_view name, const Json& value) {
    if (value.is_structured()) {
        refuse("parameters: {} is an {}; give a number, a flag or a text", in_quotes(name), value.type_name());
    }
    Json read = value;
    if (value.is_string()) {
        const std::string word = canonical_name(value.get<std::string>());
        const Json number = Json::parse(with_decimal_point(value).get<std::string>(), nullptr, false);
        read = word == "true" || word == "false" ? Json(word == "true") : (number.is_number() ? number : value);
    }
    constexpr double exact_limit = 0x1p53;
    const double real = read.is_number_float() ? read.get<double>() : exact_limit;
    return std::abs(real) < exact_limit && real == std::floor(real) ? Json(static_cast<i64>(real)) : read;
}

/// An entry's keys, by what they describe.
struct Parts {
    Json problem = Json::object();
    Json parameters = Json::object();
    Json result = Json::object();

    explicit Parts(const Json& entry) {
        for (const auto& [title, value] : entry.items()) {
            op_ = column_key(title) == "op" && value.is_string() ? value.get<std::string>() : op_;
        }
        for (const auto& [title, value] : entry.items()) {
            if (!value.is_null()) {
                add(title, value, entry.contains("problem"));
            }
        }
    }

private:
    /// A constraint says nothing about a time that has been measured, so `BLOCK_SIZE` and `TILE` are parameters.
    [[nodiscard]] bool describes_problem(std::string_view key) const {
        const auto has_it = [&](const auto& fields) { return std::ranges::count(fields, key, &Field::name) != 0; };
        return has_it(problem_fields()) && !has_it(constraint_fields().fields()) && !lacks_key(op_, key);
    }

    void add(const std::string& title, const Json& value, bool has_problem) {
        const std::string key = column_key(title);
        if (key == "parameters") {
            const Json object = value.is_string() ? parse_json(value.get<std::string>()) : value;
            static_cast<void>(Fields(key, object));
            for (const auto& [name, each] : object.items()) {
                add_parameter(name, each);
            }
        } else if (key.starts_with(parameter_prefix)) {
            add_parameter(title.substr(title.find('.') + 1), value);
        } else if (std::ranges::count(time_keys, key) != 0) {
            result[key] = with_decimal_point(value);
        } else if (std::ranges::count(other_result_keys, key) != 0) {
            result[key] = value;
        } else if (!has_problem && describes_problem(key)) {
            problem[key] = value;
        } else {
            refuse_if_misspelt(title, value);
            add_parameter(title, value);
        }
    }

    /// As a parameter, `dtpye` would leave the problem with the wrong type.
    void refuse_if_misspelt(const std::string& title, const Json& value) const {
        std::vector<std::string_view> keys;
        std::ranges::transform(problem_fields(), std::back_inserter(keys), &Field::name);
        std::erase_if(keys, [&](std::string_view key) { return !describes_problem(key); });
        const std::string advice = parameter_value(title, value).is_string() ? suggest(column_key(title), keys) : "";
        if (advice.starts_with("did you mean")) {
            refuse("{}: not a key of this record; if it is a parameter, put 'parameters.' before it; else {}",
                   in_quotes(title), advice);
        }
    }

    void add_parameter(const std::string& name, const Json& value) {
        if (parameters.contains(name)) {
            refuse("parameters: {} is given twice; keep one", in_quotes(name));
        }
        if (name == "splits" || name == "chunk") {
            result[name] = value;
        } else if (!value.is_null()) {
            parameters[name] = parameter_value(name, value);
        }
    }

    std::string op_{op_field().choices.front()};
};

Split split_given(const Fields& result, const Problem& problem) {
    const u64 length = length_to_split(problem).value_or(0);
    const std::optional<u64> splits = result.has("splits") ? result.size("splits") : problem.constraints.splits;
    const std::optional<u64> chunk = result.has("chunk") ? result.size("chunk") : problem.constraints.chunk;
    if (splits == u64{0} || chunk == u64{0} || (splits && chunk && saturating_multiply(*splits, *chunk) < length)) {
        refuse("splits: the split does not cover a length of {}; give splits, chunk or both, above 0", length);
    }
    if (!splits && !chunk) {
        return {length, 0, length, length};
    }
    return {length, splits ? *splits : ceil_div(length, *chunk), chunk ? *chunk : ceil_div(length, *splits), length};
}

} // namespace

bool is_from_elsewhere(const Json& entry) {
    return entry.is_object() && !is_plan(entry) && !entry.contains("plan") && !entry.contains("verified");
}

Record record_from_elsewhere(const Json& entry) {
    Parts parts(entry);
    parts.result.emplace("status", "ok");
    const Fields result("record", parts.result);
    if (!result.has("time_us") && result.choice<Outcome>("status") == Outcome::ok) {
        refuse("time_us: missing; give the JSON of bench, tune or sweep, or a problem with its time in microseconds");
    }
    Record record{.problem = problem_from_json(result.has("problem") ? result.need("problem") : parts.problem)};
    record.timing = timing_from_json(parts.result);
    if (record.timing->ok() && record.timing->time.median == 0) {
        refuse("time_us: 0 is no time; give one above 0, or a status such as refused");
    }
    record.split = split_given(result, record.problem);
    for (const char* const key : {"splits", "chunk"}) {
        if (!length_to_split(record.problem) && result.has(key)) {
            parts.parameters[key] = parameter_value(key, result.need(key));
        }
    }
    record.problem.constraints = complete(Constraints{});
    record.revision = revision_of(record.problem);
    record.schedule = to_text(parts.parameters);
    record.kernel = {result.text("kernel").value_or(""), ""};
    record.conditions.gpu = result.text("gpu").value_or(std::string(unnamed_gpu));
    return record;
}

} // namespace splitplan
