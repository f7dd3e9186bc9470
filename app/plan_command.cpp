#include "output.hpp"
#include "planning_commands.hpp"
#include "requests.hpp"
#include "splitplan/json/plan.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

namespace {

constexpr auto columns = std::to_array<Column>({
    {"name", "/problem/name"},
    {"op", "/problem/op"},
    {"shape", "/problem/shape"},
    {"axes", "/problem/axes"},
    {"dtype", "/problem/dtype"},
    {"device", "/device/name"},
    {"policy", "/policy"},
    {"length", "/split/length"},
    {"splits", "/split/splits"},
    {"chunk", "/split/chunk"},
    {"last_chunk", "/split/last_chunk"},
    {"padding", "/split/padding"},
    {"pattern", "/schedule/pattern"},
    {"finish", "/schedule/finish"},
    {"grid", "/launches/0/grid"},
    {"block", "/launches/0/block"},
    {"workspace_bytes", "/workspace_bytes"},
    {"estimate_us", "/estimate/time_us"},
});

Status run(const Arguments& arguments) {
    RecordWriter writer(output_format(arguments), columns, !arguments.text("problems"));
    Profiles profiles;
    const Status status = for_each_request(
        arguments,
        [&](const Request& request) {
            writer.write(plan_to_json(plan_for(request, profiles)));
            return Status::ok;
        },
        [&] { writer.flush(); });
    writer.finish();
    return status;
}

} // namespace

Command plan_command() {
    return {"plan",
            "Print how a problem is split, padded and launched. Needs no GPU.",
            "  splitplan plan --dim 1536\n"
            "  splitplan plan --dim 100 --splits 8\n"
            "  splitplan plan --op argmax --shape 8x151936 --axes 1 --dtype bf16 --device h100\n"
            "  splitplan plan --problems problems.jsonl --format table",
            true,
            {problems_option, plan_option, format_option},
            run};
}

} // namespace splitplan::app
