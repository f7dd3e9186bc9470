#pragma once

// `--kernel FILE` in `run`, `bench`, `tune` and `sweep`.

#include "app/input_files.hpp"
#include "app/output.hpp"
#include "lib/tune/requests.hpp"
#include "lib/tune/user/user_tuner.hpp"

namespace splitplan::app {

inline constexpr Option kernel_option{"kernel", "FILE", "Use your own kernel, which this JSON file describes",
                                      FileUse::read};
inline constexpr Option parameter_option{"parameter", "NAME=VALUES",
                                         "Other values for a parameter of your kernel, such as BLOCK=128,256"};
inline constexpr Option expect_option{"expect", "FILE", "A .npy file for each output of a custom kernel, in order",
                                      FileUse::read};
inline constexpr Option custom_input_option{
    "input", "FILE", "A .npy file for each input of a custom kernel, in order (default: random values)", FileUse::read};

inline constexpr auto user_columns = std::to_array<Column>({
    {"name", "/name"},
    {"status", "/status"},
    {"parameters", "/parameters"},
    {"splits", "/plan/split/splits"},
    {"chunk", "/plan/split/chunk"},
    {"registers", "/registers"},
    {"time_us", "/time_us"},
    {"low_us", "/low_us"},
    {"high_us", "/high_us"},
    {"splitplan_us", "/splitplan/time_us"},
    {"floor_us", "/floor_us"},
    {"floor_share", "/floor_share"},
    {"backend", "/machine/backend"},
    {"device", "/plan/device/name"},
    {"kernel", "/kernel/file"},
    {"error", "/error"},
    {"problem", "/plan/problem", ColumnKind::problem},
});

/// Whether `kernel` is given. If not, it refuses the options that serve only a kernel: the common ones, and `others`.
bool has_kernel(const Arguments& arguments, Names others);

/// A kernel file with its source and the files of a custom operation.
class KernelArguments {
public:
    /// Refuses one of `outputs`, or standard output, that is a part of the source. `inputs` are those of `run`.
    KernelArguments(const Arguments& arguments, std::span<const Option> outputs, InputFiles* inputs = nullptr);

    [[nodiscard]] const UserSetup& setup() const { return setup_; }
    [[nodiscard]] UserKernel& kernel() const { return *kernel_; }

    /// The command's, with the kernel file's `op` and `dtype` if they name none and there is no file of problems or
    /// plan.
    [[nodiscard]] const Arguments& arguments() const { return arguments_; }

    /// The one problem of a custom operation.
    [[nodiscard]] const std::optional<Problem>& custom() const { return custom_; }

    /// Of a saved plan it keeps the split. Refuses another operation or type than the kernel file names.
    [[nodiscard]] Problem problem_in(const Request& request) const;

    /// Calls `handle` for each problem, and returns the worst status. A record's setup has the record's parameters.
    using ProblemHandler = std::function<Status(const UserSetup&, const Problem&)>;
    [[nodiscard]] Status for_each_problem(const ProblemHandler& handle, std::span<const ArrayType> inputs = {}) const;

private:
    [[nodiscard]] Problem custom_problem() const;
    [[nodiscard]] Status handle_record(const Json& json, const ProblemHandler& handle) const;
    [[nodiscard]] std::vector<KernelFile::Parameter> as_commanded(std::vector<KernelFile::Parameter> parameters) const;

    Arguments arguments_;
    UserSetup setup_;
    std::shared_ptr<UserKernel> kernel_;
    std::optional<Problem> custom_;
};

/// Prints complaints, and keeps the worst status in `status`.
UserTuner::Listener listener_for(std::function<void(const Json&)> write, Status& status);

/// Times the kernel for `bench`, and prints the samples as Google Benchmark does.
Status write_gbench(const KernelArguments& user, CaseQueue& queue, const Store* store);

} // namespace splitplan::app
