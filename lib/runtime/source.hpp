#pragma once

#include "splitplan/runtime/backend.hpp"

namespace splitplan {

/// One self-contained translation unit, which includes nothing, and its kernels' names.
struct Source {
    std::string text;
    std::vector<EntryPoint> entries; ///< One a launch.
};

/// The embedded headers that the launches use, then a few lines a kernel that name its template arguments.
Source generate_source(std::span<const Launch> launches);

} // namespace splitplan
