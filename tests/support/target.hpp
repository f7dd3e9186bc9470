#pragma once

// Where the kernel tests run. CTest runs them once for each value of SPLITPLAN_TEST_TARGET: `wave32` and `wave64` in
// the emulator, and `gpu`. Any other value names a profile to emulate.

#include "lib/measure/check.hpp"
#include "support/support.hpp"

#include <cstring>

namespace splitplan::test {

struct Target {
    Session session;
    Profile profile;
};

/// Ends the process with CTest's status for a skipped test if the target is `gpu` and there is none.
const Target& target();

Plan plan_on_target(std::string_view json);

/// Compiles the plans' kernels on all cores.
void precompile(std::span<const Plan> plans);

/// Checks the plan against the host reference on generated inputs.
void check_plan(const Plan& plan, const TestbedOptions& options = {});

/// Checks each range of a plan with `variable_batch` at its ends and in between, with one program and workspace a
/// range.
void check_batches(const Plan& plan);

/// Checks the plan against the host reference on `input`, and returns the output.
std::vector<std::byte> run_plan(const Plan& plan, std::span<const std::byte> input, u64 offset = 0);

template <class Out, class In>
std::vector<Out> run_on(const Plan& plan, const std::vector<In>& input, u64 offset = 0) {
    const std::vector<std::byte> bytes = run_plan(plan, std::as_bytes(std::span(input)), offset);
    std::vector<Out> output(bytes.size() / sizeof(Out));
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(output.data()));
    return output;
}

} // namespace splitplan::test
