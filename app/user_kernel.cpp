#include "app/user_kernel.hpp"

#include "app/output_guard.hpp"
#include "app/requests.hpp"
#include "lib/format/common_fields.hpp"
#include "lib/format/fields.hpp"
#include "lib/measure/bench.hpp"
#include "lib/measure/benchmark_driver.hpp"
#include "lib/planner/custom_operation.hpp"
#include "lib/tune/user/problem_names.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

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
    setup_.parameters = as_commanded(file.parameters);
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
    } else if (!arguments.text("problems") && !arguments.text("plan")) {
        if (!file.op.empty()) {
            arguments_.values.try_emplace("op", std::vector{file.op});
        }
        if (file.dtype && arguments.all("input").empty()) {
            arguments_.values.try_emplace("dtype", std::vector{std::string(name_of(*file.dtype))});
        }
    }
}

Problem KernelArguments::custom_problem() const {
    Json given = arguments_.problem();
    if (arguments_.text("problems")) {
        given["problems"] = true;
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

std::vector<KernelFile::Parameter> KernelArguments::as_commanded(std::vector<KernelFile::Parameter> parameters) const {
    return with_settings(std::move(parameters), arguments_.all(parameter_option.name));
}

Problem KernelArguments::problem_in(const Request& request) const {
    const Problem& problem = problem_of(request);
    const Json keys = problem_to_json(problem);
    const KernelFile& file = setup_.file;
    for (const auto& [key, stated] :
         {std::pair<const char*, std::string_view>{"op", file.op}, {"dtype", file.dtype ? name_of(*file.dtype) : ""}}) {
        if (const std::string given = keys.value(key, "none"); !stated.empty() && given != stated) {
            refuse("{}: {} contradicts the kernel file, which is for {}", key, in_quotes(given), in_quotes(stated));
        }
    }
    if (is_custom(problem.operation) && problem.operation != file.custom) {
        refuse("buffers: they are not those of the kernel file; tune it again");
    }
    const Plan* const plan = std::get_if<Plan>(&request);
    return plan != nullptr ? with_split(file, problem, plan->split) : problem;
}

Status KernelArguments::handle_record(const Json& json, const ProblemHandler& handle) const {
    require_no_flags(arguments_.problem());
    const Record record = records_from_json(json).front();
    const Problem problem = problem_in(Plan{.problem = record.problem, .split = record.split});
    std::vector<std::string> settings;
    settings.reserve(record.parameters.size());
    for (const auto& [name, value] : record.parameters) {
        settings.push_back(fmt::format("{}={}", name, value));
    }
    UserSetup setup = setup_;
    setup.parameters = as_commanded(with_settings(setup_.file.parameters, settings));
    return handle(setup, problem);
}

Status KernelArguments::for_each_problem(const ProblemHandler& handle, std::span<const ArrayType> inputs) const {
    if (custom_ && !arguments_.text("plan")) {
        return handle(setup_, *custom_);
    }
    return for_each_request(
        arguments_, [&](const Request& request) { return handle(setup_, problem_in(request)); }, {}, inputs,
        [&](const Json& record) { return handle_record(record, handle); });
}

UserTuner::Listener listener_for(std::function<void(const Json&)> write, Status& status) {
    return {std::move(write), [&status](const std::string& message, Status bad) {
                print_error(message);
                status = std::max(status, bad);
            }};
}

Status write_gbench(const KernelArguments& user, CaseQueue& queue, const Store* store) {
    BenchmarkDriver driver(&std::cout);
    return user.for_each_problem([&](const UserSetup& setup, const Problem& problem) {
        Status status = Status::ok;
        UserTuner tuner(setup, problem, queue, Json::object(), listener_for([](const Json& /*record*/) {}, status));
        for (const TimedCandidate& timed : tuner.bench(store)) {
            if (timed.timing.ok()) {
                auto next = timed.samples_us.begin();
                driver.run(
                    label_of(problem) + (timed.user ? "/kernel" : "/splitplan"), [&] { return *next++; },
                    timed.samples_us.size(), bytes_moved(problem), timed.timing.floor_us);
            }
        }
        return status;
    });
}

} // namespace splitplan::app
