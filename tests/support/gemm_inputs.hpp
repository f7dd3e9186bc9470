#pragma once

#include "support/target.hpp"

namespace splitplan::test {

/// Checks the plan on inputs with these values, each stored in its buffer's type, and returns y.
std::vector<double> multiply(const Plan& plan, const std::vector<std::vector<double>>& inputs);

} // namespace splitplan::test
