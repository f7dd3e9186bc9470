#include "app/commands/all.hpp"
#include "app/output.hpp"
#include "app/requests.hpp"
#include "lib/output/explain/explain.hpp"
#include "lib/output/table/step_writer.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

namespace splitplan::app {

namespace {

/// The last section of an explanation, if a store was named.
std::string explain_origin(const Choice& choice) {
    return choice.origin.empty() ? "" : fmt::format("\nStore\n  {}\n", choice.note);
}

Status explain_plans(const Arguments& arguments) {
    for (const Option& option : {format_option, total_option}) {
        if (arguments.text(option.name)) {
            refuse("{}: contradicts explain, which prints a page of text; leave one of them out", option.name);
        }
    }
    Profiles profiles;
    const Chooser chooser(arguments.text(store_option.name));
    std::string_view gap;
    const Handler handle = [&](const Request& request) {
        const Choice choice = chooser.choose(request, profiles);
        const Plan& plan = choice.plan;
        const Profile& profile = profiles.find(plan.problem.device);
        if (profile.device != plan.device) {
            refuse("device: the plan's limits are not those of the profile {}; plan again",
                   in_quotes(plan.problem.device));
        }
        const std::string page = explain(plan, profile) + explain_origin(choice);
        std::cout << std::exchange(gap, "\n\n") << page;
        return Status::ok;
    };
    return for_each_request(arguments, handle, [] { std::cout.flush(); });
}

Status plan_main(const Arguments& arguments) {
    if (arguments.text("explain")) {
        return explain_plans(arguments);
    }
    StepWriter writer(output_format(arguments), plan_columns, !arguments.text("problems"),
                      arguments.text(total_option.name).has_value());
    Profiles profiles;
    const Chooser chooser(arguments.text(store_option.name));
    const Status status = for_each_request(
        arguments,
        [&](const Request& request) {
            const Choice choice = chooser.choose(request, profiles);
            writer.write(choice.plan.problem, choice_to_json(choice));
            return Status::ok;
        },
        [&] { writer.flush(); });
    writer.finish(status, print_error);
    return status;
}

} // namespace

Command plan_command() {
    return {
        "plan",
        "Print how a problem is split, padded and launched. Needs no GPU.",
        "  splitplan plan --dim 1536\n"
        "  splitplan plan --dim 100 --splits 8\n"
        "  splitplan plan --op argmax --shape 8x151936 --axes 1 --dtype bf16 --device h100 --explain\n"
        "  splitplan plan --op attention --heads 32 --head-dim 128 --kv-len 8k --tile 128 --blocks-per-cu 2\n"
        "  splitplan plan --problems problems.jsonl --format table\n"
        "  splitplan shapes config.json | splitplan plan --problems - --device h100 --total --format table",
        true,
        {{"explain", "", "Print a page instead: the chunks to scale, the waves, what bounds the time, the runners-up"},
         problems_option,
         plan_option,
         store_option,
         total_option,
         format_option},
        plan_main};
}

} // namespace splitplan::app
