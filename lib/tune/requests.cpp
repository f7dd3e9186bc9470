#include "lib/tune/requests.hpp"

#include "lib/planner/kernel_family.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

bool is_record(const Json& json) { return json.is_object() && json.contains("verified") && json.contains("plan"); }

} // namespace

void require_no_flags(const Json& flags) {
    if (!flags.empty()) {
        refuse("{}: a saved plan already fixes it; leave the flag out, or plan again", flags.begin().key());
    }
}

Plan read_plan(const Json& json, const Json& flags) {
    require_no_flags(flags);
    return plan_from_json(json);
}

bool is_kernel_record(const Json& json) { return is_record(json) && json.contains("kernel"); }

Json unwrap_record(Json json) {
    if (is_kernel_record(json)) {
        refuse("plan: this record is of your own kernel; give it to run or bench, with kernel");
    }
    return std::move(is_record(json) ? json["plan"] : json);
}

Status for_each_request(const Input& input, const Json& flags, const Handler& handle, const Complain& complain,
                        const std::function<void()>& idle, const KernelRecordHandler& handle_record) {
    FlagFiller filler(flags);
    const auto take = [&](Json entry, std::string_view /*place*/) {
        if (handle_record && is_kernel_record(entry)) {
            return handle_record(entry);
        }
        Json json = unwrap_record(std::move(entry));
        if (is_plan(json)) {
            return handle(read_plan(json, flags));
        }
        filler.fill_in(json);
        return handle(problem_from_json(json));
    };
    const Status status = for_each_entry(input, take, complain, idle);
    return std::max(status, filler.report_unused(complain));
}

void check_runnable(const Request& request, bool gpu_is_open) {
    const Problem& problem = problem_of(request);
    require_source(problem);
    if (!gpu_is_open && std::holds_alternative<Problem>(request)) {
        check_without_device(problem);
        if (!problem.device.empty() && canonical_name(problem.device) != "local") {
            Profiles profiles;
            plan_for(problem, profiles);
        }
    }
}

} // namespace splitplan
