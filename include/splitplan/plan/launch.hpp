#pragma once

// What a plan hands to the runtime, which knows no operation.

#include "splitplan/plan/device.hpp"
#include "splitplan/plan/dtype.hpp"
#include "splitplan/plan/kernel.hpp"
#include "splitplan/plan/placement.hpp"

#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace splitplan {

/// A kernel's one parameter is a struct of the buffers' pointers, the workspace's pointer, then `arguments`.
struct Launch {
    Kernel kernel;
    Dim3 grid{1, 1, 1};
    Dim3 block{1, 1, 1};
    u64 shared_bytes = 0;
    bool early = false; ///< May start while the launch before it still runs.
    std::vector<std::byte> arguments;
    std::optional<Placement> placement; ///< Where the launch is a part of a range of work items.

    template <class Argument>
    void append(const Argument& argument) {
        static_assert(std::has_unique_object_representations_v<Argument>, "padding would not match the kernel's");
        arguments.resize(arguments.size() + sizeof argument);
        std::memcpy(arguments.data() + arguments.size() - sizeof argument, &argument, sizeof argument);
    }

    [[nodiscard]] u64 threads() const { return volume(block); }

    bool operator==(const Launch&) const = default;
};

/// Whether a block of `threads` is whole waves, fits the device, and is the size that was asked for, if one was.
inline bool block_size_suits(u64 threads, std::optional<u64> asked, const Device& device) {
    return threads != 0 && threads % device.wave_size == 0 && threads <= device.max_block_size &&
           threads == asked.value_or(threads);
}

/// The widest load of one thread, on both vendors.
inline constexpr u64 vector_bytes = 16;

/// The most bytes that a kernel's parameter may take, on both vendors.
inline constexpr std::size_t max_parameter_bytes = 4096;

enum class Access : std::uint8_t { read, write };

struct Buffer {
    std::string_view name;
    Access access = Access::read;
    DType dtype = DType::f32;
    std::vector<u64> shape;
    u64 bytes = 0; ///< From the first element to the end of the last, gaps included.
    u64 alignment = 1;
    std::vector<u64> strides; ///< In elements; none for C order with no gaps.
    /// Of an output that a call adds to or writes only in part: the byte that a check sets it to first.
    std::optional<std::byte> background;

    [[nodiscard]] bool is_contiguous() const { return strides.empty(); }
};

/// A tensor in C order with no gaps. Its size saturates.
Buffer dense_buffer(std::string_view name, Access access, DType type, std::vector<u64> shape);

struct WorkspaceRegion {
    std::string_view name;
    u64 offset = 0;
    u64 bytes = 0;
    bool zeroed = false; ///< Must be zero before the first call, and then left alone. Otherwise it may hold anything.
    std::string layout;
    bool stamped = false; ///< Of a zeroed region: it tells one call from the next, so calls do not leave it zero.
};

struct Workspace {
    std::vector<WorkspaceRegion> regions;

    [[nodiscard]] u64 bytes() const { return regions.empty() ? 0 : regions.back().offset + regions.back().bytes; }
};

/// The work items that each launch reaches; none for one without a placement.
std::vector<Box> work_items_of(std::span<const Launch> launches);

/// Refuses the launches unless they run each of `work_items` exactly once.
void require_exact_cover(const Box& work_items, std::span<const Launch> launches);

/// How many threads a block may have along `dimension`.
u64 max_threads_along(const Device& device, std::size_t dimension);

/// How many blocks of `threads` a grid may have along `dimension`.
u64 max_blocks_along(const Device& device, std::size_t dimension, u64 threads);

/// A grid of at least `blocks` one-dimensional blocks that uses y, then z, only where it must.
std::optional<Dim3> fit_grid(const Device& device, u64 blocks, u64 threads);

/// Cuts a grid from `fit_grid` down to at least `blocks`, such that each block that is left keeps its number.
void shrink_grid(Dim3& grid, u64 blocks);

/// Refuses a launch that the device would.
void check_limits(const Launch& launch, const Device& device);

} // namespace splitplan
