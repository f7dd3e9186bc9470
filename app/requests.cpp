#include "app/requests.hpp"

#include "lib/format/problem_fields.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

Status for_each_request(const Arguments& arguments, const Handler& handle, const std::function<void()>& idle,
                        std::span<const ArrayType> inputs, const KernelRecordHandler& handle_record) {
    const Json flags = arguments.problem();
    const auto problems = arguments.text("problems");
    const auto plan = arguments.text("plan");
    if (problems && plan) {
        refuse("plan: contradicts problems; give one of them (a file of problems may hold plans)");
    }
    if (plan) {
        const Json json = read_json_file("plan", *plan);
        return handle_record && is_kernel_record(json) ? handle_record(json)
                                                       : handle(read_plan(unwrap_record(json), flags));
    }
    if (!problems) {
        return handle(problem_from_json(flags, inputs));
    }
    return for_each_request(Input("problems", *problems), flags, handle, print_error, idle, handle_record);
}

} // namespace splitplan::app
