#include "lib/output/report/report.hpp"

#include "lib/base/embedded.hpp"
#include "lib/base/host/parallel.hpp"
#include "lib/runtime/local_profile.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

constexpr u64 subjects_per_thread = 256;

std::string_view page_file(std::string_view path) {
    return std::ranges::find(embedded_report_files(), path, &EmbeddedFile::path)->text;
}

/// A sweep over split counts times no policy, so the planner says where each would fall. A policy that the problem
/// rules out is left out.
Json policy_splits(const Result& result) {
    Json splits = Json::object();
    const Profile* const profile = find_builtin_profile(result.device);
    for (const Policy policy : compared_policies) {
        try {
            if (profile != nullptr) {
                const Problem problem = under_policy(problem_from_json(parse_json(result.problem)), policy);
                splits.emplace(name_of(policy), make_plan(problem, *profile).split.splits);
            }
        } catch (const Error&) { // NOLINT(bugprone-empty-catch)
        }
    }
    return splits;
}

/// In JSON a `<` can only stand in a string. Without it, nothing can end the element or open a comment.
void append_as_script_data(std::string& page, std::string_view json) {
    for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
        page.append(json.substr(0, at)).append("\\u003c");
        json.remove_prefix(at + 1);
    }
    page.append(json);
}

} // namespace

void Report::add(Result result) {
    emulated_ = emulated_ || result.emulated;
    const auto machine = static_cast<std::size_t>(std::ranges::find(machines_, result.machine) - machines_.begin());
    if (machine == machines_.size()) {
        machines_.push_back(result.machine);
    }
    const auto [entry, is_new] = subject_numbers_.emplace(
        fmt::format("{} {} {} {}", machine, result.revision, result.problem, result.kernel), subjects_.size());
    rows_.append(rows_.empty() ? "" : ",\n").append(std::exchange(result.row, {}));
    rows_.append(fmt::format(",{}]", entry->second));
    ++row_count_;
    const bool forced = result.forced;
    if (is_new) {
        subjects_.push_back({std::move(result), machine});
    }
    subjects_[entry->second].forced_splits += forced ? 1 : 0;
}

void Report::end_step(const StepSums& sums) {
    Json step{row_count_ - sums.problems, row_count_, sums.time_us, sums.bytes};
    if (sums.chain_us) {
        step.push_back(*sums.chain_us);
    }
    steps_.push_back(to_text(step));
}

std::string Report::html(const std::string& title) const {
    std::vector<std::string> subjects(subjects_.size());
    parallel_for(subjects.size(), subjects_per_thread, [&](u64 first, u64 end) {
        for (u64 at = first; at < end; ++at) {
            const Subject& subject = subjects_[at];
            subjects[at] = fmt::format("{},{},{}]", subject.first.subject, subject.machine,
                                       subject.forced_splits > 1 ? to_text(policy_splits(subject.first)) : "{}");
        }
    });
    const Json about{
        {"title", title}, {"version", SPLITPLAN_VERSION}, {"emulated", emulated_}, {"machines", machines_}};

    std::string page = fmt::format("{}<style>\n{}</style>\n{}<script id=\"data\" type=\"application/json\">\n",
                                   page_file("head.html"), page_file("style.css"), page_file("body.html"));
    append_as_script_data(page,
                          fmt::format("{{\"about\": {},\n\"subjects\": [\n{}],\n\"rows\": [\n{}],\n\"steps\": [{}]}}",
                                      to_text(about), fmt::join(subjects, ",\n"), rows_, fmt::join(steps_, ",")));
    page += "\n</script>\n<script>\n\"use strict\";\n";
    for (const std::string_view script :
         {"data.js", "chart.js", "figures.js", "parameters.js", "steps.js", "table.js", "main.js"}) {
        page.append(page_file(script)).append("\n");
    }
    return page + "</script>\n</html>\n";
}

} // namespace splitplan
