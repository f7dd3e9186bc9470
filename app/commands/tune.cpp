#include "app/commands/all.hpp"
#include "app/measuring.hpp"
#include "lib/tune/case_json.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

namespace {

constexpr Option candidates_option{.name = "candidates",
                                   .value = "N",
                                   .help = "How many to time, or all; the policies' always are",
                                   .usual = "48",
                                   .least = 1,
                                   .most = 100'000};

constexpr Option search_seed_option{
    .name = "seed", .value = "N", .help = "The seed of the search among your kernel's configurations", .usual = "1"};

constexpr auto tune_columns = std::to_array<Column>({
    {"name", "/name"},
    {"status", "/status"},
    {"length", "/plan/split/length"},
    {"splits", "/plan/split/splits"},
    {"block", "/plan/launches/0/block"},
    {"time_us", "/time_us"},
    {"low_us", "/low_us"},
    {"high_us", "/high_us"},
    {"floor_share", "/floor_share"},
    {"regret", "/regret"},
    {"auto_us", "/policies/auto/time_us"},
    {"none_us", "/policies/none/time_us"},
    {"factor_us", "/policies/factor/time_us"},
    {"flash_attention_us", "/policies/flash-attention/time_us"},
    {"backend", "/machine/backend"},
    {"device", "/plan/device/name"},
    {"problem", "/plan/problem", ColumnKind::problem},
});

Refresh read_refresh(const Arguments& arguments, const UserKernel* kernel) {
    const auto store = arguments.text("store");
    if (!store) {
        refuse("refresh: it needs a store; give store, or leave refresh out");
    }
    if (!arguments.problem().empty() || arguments.text(sweeps_option.name) || arguments.text("candidates")) {
        refuse("refresh: the store says what to time; leave out problems, their flags and candidates");
    }
    return Refresh(*store, kernel);
}

Status refresh_store(const Arguments& arguments) {
    const Refresh refresh = read_refresh(arguments, nullptr);
    const auto enter = [&](const Request& request, Profiles& profiles) {
        return refresh.candidates(plan_for(problem_of(request), profiles));
    };
    return measure_again(arguments, refresh, tune_columns, {enter, tune_record});
}

u64 most_candidates(const Arguments& arguments) {
    const bool all = canonical_name(arguments.value(candidates_option)) == "all";
    return all ? candidates_option.most : arguments.size(candidates_option);
}

Status tune_kernel(const Arguments& arguments) {
    const KernelArguments user(arguments, {&kept_store_option, 1});
    if (arguments.text("refresh")) {
        const Refresh refresh = read_refresh(arguments, &user.kernel());
        return measure_again(
            arguments, refresh, user_columns,
            measurement_of(user, [&](UserTuner& tuner, u64 /*case_number*/) { tuner.refresh(refresh); }));
    }
    const SearchLimits limits{
        arguments.text(candidates_option.name) ? std::optional(most_candidates(arguments)) : std::nullopt,
        parse_if_given("budget", arguments.text("budget"), parse_duration), arguments.size(search_seed_option)};
    const Cases cases = read_cases(user, false, "sum");
    return measure_cases(arguments, cases, user_columns,
                         measurement_of(user, [&](UserTuner& tuner, u64 /*case_number*/) { tuner.tune(limits); }),
                         cases.lone());
}

Status tune_main(const Arguments& arguments) {
    if (has_kernel(arguments, name_list<"input", "seed">)) {
        return tune_kernel(arguments);
    }
    if (arguments.text("refresh")) {
        return refresh_store(arguments);
    }
    const u64 most = most_candidates(arguments);
    const auto enter = [&](const Request& request, Profiles& profiles) {
        const Problem& problem = problem_of(request);
        const Plan untuned = plan_for(problem, profiles);
        return select_candidates(untuned, profiles.find(problem.device), most);
    };
    // With no operation the policy would be `factor`, which leaves no split to search for.
    const Cases cases = read_cases(arguments, "sum");
    return measure_cases(arguments, cases, tune_columns, {enter, tune_record}, cases.lone());
}

} // namespace

Command tune_command() {
    return {"tune",
            "Check and time the planner's candidates, and print the fastest plan.",
            "  splitplan tune --op sum --shape 8x151936 --axes 1\n"
            "  splitplan tune --op argmax --shape '1:64:*2x151936' --axes 1 --store tuned.db --format table\n"
            "  splitplan tune --problems problems.jsonl --candidates 16 --budget 2s --store tuned.db\n"
            "  splitplan tune --kernel my_sum.json --shape 8x1Mi --axes 1 --budget 10s\n"
            "  splitplan tune --refresh --store tuned.db",
            true,
            measuring_options({candidates_option,
                               search_seed_option,
                               {"budget", "TIME", "For each problem, such as 500ms or 2s (default: no limit)"},
                               {"refresh", "", "Time the best few plans of each problem in the store again"}}),
            tune_main,
            sweeps_option.name};
}

} // namespace splitplan::app
