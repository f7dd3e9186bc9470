#pragma once

// Each fuzzer defines `read_input`. It may refuse its input as bad; any other exception is a finding.

#include "splitplan/plan/error.hpp"

#include <string_view>

namespace splitplan::fuzz {

void read_input(std::string_view bytes);

inline void require(bool holds, std::string_view property) {
    if (!holds) {
        fail("broken: {}", property);
    }
}

} // namespace splitplan::fuzz
