#pragma once

// Real compilation with no GPU, for the profile SPLITPLAN_TEST_DEVICE by the backend SPLITPLAN_TEST_BACKEND.
// The backend `clang` stands in for a HIP that is newer than any at hand.

#include "support/support.hpp"

namespace splitplan::test {

/// Ends the process as skipped if the backend is missing or does not know the architecture.
const Profile& compile_profile();

bool compiles_for_amd();

/// The code object of the plan's launches.
std::string compile(const Plan& plan);

/// The most scratch memory that a thread of any kernel in the plan's code object takes.
u64 scratch_bytes(const Plan& plan, const std::string& code);

/// Compiles, and on AMD checks that no kernel uses scratch memory.
std::string compile_without_scratch(const Plan& plan);

/// `disassemble` needs it for NVIDIA's code.
bool has_nvdisasm();

/// The instructions of a code object, as text.
std::string disassemble(const std::string& code);

} // namespace splitplan::test
