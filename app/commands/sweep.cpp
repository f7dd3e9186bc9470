#include "app/commands/all.hpp"
#include "app/measuring.hpp"
#include "lib/output/dry_run.hpp"
#include "lib/tune/case_json.hpp"

namespace splitplan::app {

namespace {

constexpr auto record_columns = std::to_array<Column>({
    {"case", "/case"},
    {"name", "/name"},
    {"status", "/status"},
    {"policy", "/plan/problem/policy"},
    {"length", "/plan/split/length"},
    {"splits", "/plan/split/splits"},
    {"chunk", "/plan/split/chunk"},
    {"block", "/plan/launches/0/block"},
    {"estimate_us", "/plan/estimate/time_us"},
    {"time_us", "/time_us"},
    {"low_us", "/low_us"},
    {"high_us", "/high_us"},
    {"floor_share", "/floor_share"},
    {"gbs", "/gbs"},
    {"backend", "/machine/backend"},
    {"device", "/plan/device/name"},
    {"parameters", "/parameters"},
    {"error", "/error"},
    {"recommended_splits", "/plan/recommended/split/splits", ColumnKind::remark},
    {"speedup", "/plan/recommended/speedup", ColumnKind::remark},
    {"problem", "/plan/problem", ColumnKind::problem},
});

constexpr auto configuration_columns = std::to_array<Column>({
    {"case", "/case"},
    {"name", "/name"},
    {"parameters", "/parameters"},
    {"splits", "/plan/split/splits"},
    {"chunk", "/plan/split/chunk"},
    {"grid", "/plan/launches/0/grid"},
    {"block", "/plan/launches/0/block"},
    {"workspace_bytes", "/plan/workspace_bytes"},
    {"device", "/plan/device/name"},
    {"problem", "/plan/problem", ColumnKind::problem},
});

Status sweep_kernel(const Arguments& arguments) {
    const KernelArguments user(arguments, {&kept_store_option, 1});
    const Cases cases = read_cases(user, true, "");
    const Shard shard = read_shard(arguments);
    if (arguments.text("dry_run")) {
        static_cast<void>(read_settings(arguments));
        RecordWriter writer(output_format(arguments), configuration_columns, false);
        const auto problem_in = [&](const Request& request) { return user.problem_in(request); };
        return write_configurations(user.setup(), cases, problem_in, shard, writer, print_error);
    }
    const auto sweep = [&](UserTuner& tuner, u64 case_number) { tuner.sweep(shard, case_number); };
    return measure_cases(arguments, cases, user_columns, measurement_of(user, sweep), false);
}

Status sweep_main(const Arguments& arguments) {
    if (has_kernel(arguments, name_list<"input">)) {
        return sweep_kernel(arguments);
    }
    const Cases cases = read_cases(arguments);
    if (arguments.text("dry_run")) {
        static_cast<void>(read_settings(arguments)); // The real run would refuse a bad one.
        RecordWriter writer(output_format(arguments), plan_columns, false);
        return write_plans(cases, writer, print_error);
    }
    const auto enter = [](const Request& request, Profiles& profiles) {
        return TimedCandidates{{candidate_for(plan_for(request, profiles))}};
    };
    const auto record = [](const Json& labels, std::span<const TimedCandidate> candidates, u64 /*considered*/,
                           CaseQueue& queue) { return sweep_record(labels, candidates.front(), queue); };
    return measure_cases(arguments, cases, record_columns, {enter, record}, cases.lone());
}

} // namespace

Command sweep_command() {
    return {"sweep",
            "Check and time every combination of lists and ranges on a problem's fields.",
            "  splitplan sweep --dim '512:8192:*2' --splits 1:64 --format csv\n"
            "  splitplan sweep --op sum,argmax --shape '1:64:*2x151936' --axes 1 --dtype f16,f32 --dry-run\n"
            "  splitplan sweep --kernel my_sum.json --shape 8x1Mi --axes 1 --parameter UNROLL=4 --format csv\n"
            "  splitplan sweep configs/sweeps/attention-splits.json --shard 0/4 --store shard-0.db",
            true,
            measuring_options({{"dry_run", "", "Count the cases and print their plans; needs no GPU"}}),
            sweep_main,
            sweeps_option.name};
}

} // namespace splitplan::app
