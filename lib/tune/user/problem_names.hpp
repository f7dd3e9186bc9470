#pragma once

// What a kernel file can name of a problem.

#include "lib/tune/user/kernel_file.hpp"

namespace splitplan {

/// The numbers of the problem and the device, and the file's own sizes.
Scope sizes_of(const KernelFile& file, const Problem& problem, const Device& device);

/// As `UserCall` numbers them. `key` names the place in a refusal.
std::size_t buffer_number(std::string_view key, std::string_view name, const Problem& problem);

inline bool uses_split(const Expression& expression) { return expression.uses("splits") || expression.uses("chunk"); }

/// Whether the launches depend on the split.
bool takes_split(const KernelFile& file);

/// Whether the constraints leave one split at most.
bool fixes_split(const Constraints& constraints);

/// The problem with no constraint but this split, or with none if the file's launches take no split.
Problem with_split(const KernelFile& file, Problem problem, const Split& split);

/// Refuses what shows with no GPU: an unknown name or buffer, or a constraint that the kernel cannot keep.
void check_kernel_file(const KernelFile& file, const Problem& problem);

} // namespace splitplan
