#include "app/user_kernel.hpp"

#include "app/output_guard.hpp"
#include "app/requests.hpp"
#include "lib/format/common_fields.hpp"
#include "lib/format/fields.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

bool has_kernel(const Arguments& arguments, Names others) {
    if (arguments.text(kernel_option.name)) {
        return true;
    }
    for (const Names names : {Names(name_list<"parameter", "expect">), others}) {
        for (const std::string_view name : names) {
            if (!arguments.all(name).empty()) {
                refuse("{0}: it serves your own kernel; give kernel, or leave {0} out", name);
            }
        }
    }
    return false;
}

KernelArguments::KernelArguments(const Arguments& arguments, std::span<const Option> outputs, InputFiles* inputs)
    : arguments_(arguments), setup_{read_kernel_file(arguments.value(kernel_option))} {
    const KernelFile& file = setup_.file;
    setup_.parameters = parameters_with(file, arguments.all(parameter_option.name));
    setup_.kernel = kernel_ = std::make_shared<UserKernel>(UserKernel{
        .source = UserSource(file.source), .file = arguments.value(kernel_option), .tolerance = file.tolerance});
    kernel_->digest = digest(kernel_->source.digest() + file.call_text);
    guard_inputs(arguments, outputs, kernel_->source.files());

    if (file.custom) {
        const std::vector<Buffer> buffers = buffers_of(custom_.emplace(custom_problem()));
        kernel_->inputs = inputs != nullptr ? inputs->take_all(buffers) : InputFiles(arguments).take_all(buffers);
        kernel_->expected = InputFiles(arguments, Access::write).take_all(buffers);
    } else if (!arguments.all(expect_option.name).empty() || (inputs == nullptr && !arguments.all("input").empty())) {
        refuse(R"({}: the operation has inputs and a reference of its own; leave it out, or use "op": "custom")",
               arguments.all(expect_option.name).empty() ? "input" : "expect");
    } else if (!file.op.empty() && !arguments.text("problems")) {
        arguments_.values.try_emplace("op", std::vector{file.op});
    }
}

Problem KernelArguments::custom_problem() const {
    Json given = arguments_.problem();
    for (const char* const key : {"problems", "plan"}) {
        if (arguments_.text(key)) {
            given[key] = true;
        }
    }
    for (const auto& [key, value] : given.items()) {
        if (std::ranges::count(label_fields().names(), key) == 0 &&
            (key != "op" || canonical_name(value.get<std::string>()) != setup_.file.op)) {
            refuse("{0}: a custom kernel's file states its whole problem; leave {0} out", key);
        }
    }
    Problem problem{.operation = setup_.file.custom.value_or(Operation())};
    label_fields().read(Fields("problem", given), problem);
    return complete(std::move(problem));
}

Problem KernelArguments::problem_in(const Request& request) const {
    if (std::holds_alternative<Plan>(request)) {
        refuse("plan: a saved plan is for splitplan's kernel; give its problem, and chunk for the same split");
    }
    const Problem& problem = problem_of(request);
    const std::string op = problem_to_json(problem)["op"];
    if (!setup_.file.op.empty() && op != setup_.file.op) {
        refuse("op: {} contradicts the kernel file, which is for {}", in_quotes(op), in_quotes(setup_.file.op));
    }
    return problem;
}

Status KernelArguments::for_each_problem(const std::function<Status(const Problem&)>& handle,
                                         std::span<const ArrayType> inputs) const {
    const Handler take = [&](const Request& request) { return handle(problem_in(request)); };
    return custom_ ? handle(*custom_) : for_each_request(arguments_, take, {}, inputs);
}

UserTuner::Listener listener_for(std::function<void(const Json&)> write, Status& status) {
    return {std::move(write), [&status](const std::string& message, Status bad) {
                print_error(message);
                status = std::max(status, bad);
            }};
}

} // namespace splitplan::app
