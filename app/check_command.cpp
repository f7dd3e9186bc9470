#include "output.hpp"
#include "planning_commands.hpp"
#include "requests.hpp"
#include "splitplan/bench/bench.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

namespace {

constexpr auto columns = std::to_array<Column>({
    {"name", "/name"},
    {"valid", "/valid"},
    {"device", "/device"},
    {"launches", "/launches"},
});

/// Reading a plan is what checks it, here as in `run`, `bench` and the C API.
Status run(const Arguments& arguments) {
    const auto path = arguments.text("plan");
    if (!path) {
        refuse("plan: missing; name a file that 'splitplan plan' wrote, or - for standard input");
    }
    RecordWriter writer(output_format(arguments), columns, false);
    const Handler report = [&](const Request& request) {
        const Plan* const plan = std::get_if<Plan>(&request);
        if (plan == nullptr) {
            refuse("plan: this is a problem; make a plan of it with 'splitplan plan'");
        }
        writer.write({{"name", label_of(plan->problem)},
                      {"valid", true},
                      {"device", plan->device.name},
                      {"launches", plan->launches.size()}});
        return Status::ok;
    };
    const Status status = for_each_request_in("plan", *path, Json::object(), report, [&] { writer.flush(); });
    writer.finish();
    return status;
}

} // namespace

Command check_command() {
    return {"check",
            "Prove that a saved plan covers its problem exactly once and fits its device. Needs no GPU.",
            "  splitplan check plan.json\n"
            "  splitplan plan --problems problems.jsonl | splitplan check - --format table",
            false,
            {{"plan", "PLAN", "A file of one or more plans; - is standard input"}, format_option},
            run,
            "plan"};
}

} // namespace splitplan::app
