#include "lib/tune/compare.hpp"
#include "app/commands/all.hpp"
#include "app/output.hpp"
#include "lib/base/numbers.hpp"
#include "lib/tune/range.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

namespace {

constexpr auto compare_columns = std::to_array<Column>({
    {"name", "/name"},
    {"policy", "/problem/policy"},
    {"old_splits", "/old/splits"},
    {"new_splits", "/new/splits"},
    {"old_us", "/old/time_us"},
    {"new_us", "/new/time_us"},
    {"change", "/change"},
    {"verdict", "/verdict"},
    {"regression", "/regression"},
    {"old_parameters", "/old/parameters"},
    {"new_parameters", "/new/parameters"},
    {"problem", "/problem", ColumnKind::problem},
});

Thresholds read_thresholds(const Arguments& arguments) {
    const auto percentage = [&](std::string_view field) {
        return parse_if_given(field, arguments.text(field), parse_percentage);
    };
    return {percentage("noise"), percentage("fail_over"), arguments.text("allow_removed").has_value()};
}

Status compare_main(const Arguments& arguments) {
    const std::span<const std::string> paths = arguments.all("results");
    if (paths.size() != 2) {
        refuse("results: {} given; give two files, the old one and the new one", paths.size());
    }
    const Thresholds thresholds = read_thresholds(arguments);
    const OutputFormat format = output_format(arguments);
    RecordWriter writer(format, compare_columns, false);
    std::vector<Record> before;
    std::vector<Record> after;
    Status status = read_records(paths[0], true, before, print_error);
    status = std::max(status, read_records(paths[1], true, after, print_error));

    const std::vector<Comparison> comparisons = compare_records(before, after, thresholds);
    for (const Comparison& comparison : comparisons) {
        Json json = comparison_to_json(comparison);
        if (format == OutputFormat::table && comparison.change) {
            json["change"] = fmt::format("{:+.1f}%", 100 * json["change"].get<double>());
        }
        writer.write(json);
    }
    writer.finish();
    const auto paired = std::ranges::count_if(comparisons, &Comparison::paired);
    if (paired == 0 && std::ranges::count(comparisons, Verdict::failed, &Comparison::verdict) == 0) {
        refuse("results: the two files have no problem in common");
    }
    if (const auto unlike = std::ranges::count_if(comparisons, &Comparison::timed_differently); unlike != 0) {
        print_error(fmt::format("note: {} of {} were timed on another GPU or by another method", unlike, paired));
    }
    const bool regressed = complain_of_regressions(comparisons, arguments.text("fail_over").value_or(""), print_error);
    return std::max(status, regressed ? Status::failed : Status::ok);
}

} // namespace

Command compare_command() {
    return {"compare",
            "Say for each problem whether the new results are faster or slower than the old, beyond their noise.",
            "  splitplan compare old.jsonl new.jsonl --format table\n"
            "  splitplan bench --problems suite.jsonl | splitplan compare baseline.jsonl - --fail-over 5%",
            false,
            {{"results", "FILE...",
              "The old and the new: records of bench, tune or sweep, stores, or times from elsewhere", FileUse::read},
             {"fail_over", "PERCENT", "Exit with 1 if a problem now fails, is missing, or is this much slower"},
             {"allow_removed", "", "Let the new results lack some of the old problems"},
             {"noise", "PERCENT", "How far apart two intervals must lie (default: half of fail-over, at least 1%)"},
             format_option},
            compare_main,
            "results"};
}

} // namespace splitplan::app
