#pragma once

// Choices as a C++ header.

#include "splitplan/tune/results.hpp"

namespace splitplan {

/// Results with the same key compete for one row of the header: all but the constraints on the split is the same.
std::string header_key(const Problem& problem);

/// C++17 that includes nothing: a constexpr function for each kind of problem, from its sizes to a choice. The
/// problems must split an axis. Refuses a namespace that is no C++ name.
std::string write_header(const BestResults& results, std::string_view name_space);

} // namespace splitplan
