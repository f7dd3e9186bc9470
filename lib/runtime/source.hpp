#pragma once

#include "lib/runtime/backend.hpp"

namespace splitplan {

/// Source text and its kernels' names.
struct Source {
    std::string text;
    std::vector<EntryPoint> entries; ///< One a launch.
};

/// One translation unit, which includes nothing: the embedded headers that the launches use, then their kernels.
Source generate_source(std::span<const Launch> launches);

/// The embedded headers that the launches name.
std::vector<std::string_view> headers_of(std::span<const Launch> launches);

/// Text for people has a guard around each header, and none of the emulator's code.
enum class Reader : std::uint8_t { compiler, people };

/// Pastes each embedded header in where it is first included. Run-time compilers differ in how they find headers, and
/// this way the text, and with it the cache key, holds just the headers that are used.
std::string paste_headers(std::span<const std::string_view> paths, Reader reader);

/// A few lines for each distinct kernel, which name its template arguments. Those go in the namespace `scope`, which
/// is or lies in `splitplan::kernels`; the kernels' names start with `prefix`.
Source instantiate_kernels(std::span<const Launch> launches, std::string_view prefix, std::string_view scope);

} // namespace splitplan
