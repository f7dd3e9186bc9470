#pragma once

#include "lib/ops/operation_type.hpp"

namespace splitplan {

/// In the order of operations.def, so the default is first.
std::span<const OperationType* const> operation_types();

/// The one that has this value of `op`, if any has.
const OperationType* find_operation_type(std::string_view op);

/// The splits that a complete problem may have.
SplitRule split_rule_of(const Problem& problem);

} // namespace splitplan
