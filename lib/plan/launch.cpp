#include "splitplan/plan/launch.hpp"

#include <algorithm>

namespace splitplan {

void Kernel::set(std::string_view member, config::Value value) {
    if (const auto known = std::ranges::find(config, member, &config::Member::name); known != config.end()) {
        known->value = std::move(value);
    } else {
        config.push_back({std::string(member), std::move(value)});
    }
}

Buffer dense_buffer(std::string_view name, Access access, DType type, std::vector<u64> shape) {
    const u64 bytes = bytes_of(type, std::accumulate(shape.begin(), shape.end(), u64{1}, saturating_multiply));
    return {name, access, type, std::move(shape), bytes, size_of(type)};
}

Dim3 Placement::groups() const {
    Dim3 counts{};
    std::ranges::transform(first_group, end_group, counts.begin(),
                           [](u64 first, u64 end) { return end - std::min(first, end); });
    return counts;
}

u64 Placement::idle_threads() const {
    return checked_multiply(volume(groups()), volume(local), "local") - volume(extent);
}

Box Placement::reach(const Dim3& grid, const Dim3& block) const {
    Dim3 begin{};
    Dim3 sizes{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        begin[axis] = saturating_add(offset[axis], saturating_multiply(first_group[axis], enqueued_local[axis]));
        sizes[axis] = std::min(extent[axis], saturating_multiply(std::min(grid[axis], groups()[axis]), block[axis]));
    }
    return Box::at(begin, sizes);
}

std::vector<Box> work_items_of(std::span<const Launch> launches) {
    std::vector<Box> boxes;
    for (const Launch& launch : launches) {
        boxes.push_back(launch.placement ? launch.placement->reach(launch.grid, launch.block) : Box{});
    }
    return boxes;
}

void require_exact_cover(const Box& work_items, std::span<const Launch> launches) {
    require_exact_cover(work_items, work_items_of(launches),
                        {"launches", "launch", "work items", "plan again with constraints instead of editing"});
}

u64 max_threads_along(const Device& device, std::size_t dimension) {
    constexpr u64 nvidia_block_depth = 64; // On every NVIDIA GPU. AMD's limit only the block as a whole.
    const bool shallow = dimension == 2 && device.architecture.starts_with("sm_");
    return shallow ? std::min(nvidia_block_depth, device.max_block_size) : device.max_block_size;
}

u64 max_blocks_along(const Device& device, std::size_t dimension, u64 threads) {
    const u64 blocks = device.max_grid.at(dimension);
    return device.max_grid_threads == 0 ? blocks : std::min(blocks, device.max_grid_threads / threads);
}

std::optional<Dim3> fit_grid(const Device& device, u64 blocks, u64 threads) {
    const u64 max_x = max_blocks_along(device, 0, threads);
    if (blocks <= max_x) {
        return Dim3{blocks, 1, 1};
    }
    if (max_x == 0) {
        return std::nullopt;
    }
    const u64 lines = ceil_div(blocks, max_x);
    const u64 z = ceil_div(lines, max_blocks_along(device, 1, 1));
    if (z > max_blocks_along(device, 2, 1)) {
        return std::nullopt;
    }
    const u64 y = ceil_div(lines, z);
    return Dim3{ceil_div(blocks, y * z), y, z};
}

void shrink_grid(Dim3& grid, u64 blocks) {
    for (u64& size : grid) {
        const u64 whole = size;
        size = std::min(whole, blocks);
        blocks = ceil_div(blocks, whole);
    }
}

void check_limits(const Launch& launch, const Device& device) {
    const std::string_view kernel = launch.kernel.name;
    if (launch.threads() == 0 || launch.threads() > device.max_block_size) {
        refuse("block: {} has {} threads; {} allows 1 to {}", kernel, launch.threads(), device.name,
               device.max_block_size);
    }
    for (std::size_t dimension = 0; dimension < 3; ++dimension) {
        if (const u64 most = max_threads_along(device, dimension); launch.block.at(dimension) > most) {
            refuse("block: {} has {} threads along {}; {} allows {}", kernel, launch.block.at(dimension),
                   "xyz"[dimension], device.name, most);
        }
        const u64 limit = max_blocks_along(device, dimension, launch.block.at(dimension));
        if (const u64 blocks = launch.grid.at(dimension); blocks == 0 || blocks > limit) {
            refuse("grid: {} has {} blocks along {}; {} allows 1 to {}", kernel, blocks, "xyz"[dimension], device.name,
                   limit);
        }
    }
    if (launch.shared_bytes > device.max_shared_bytes) {
        refuse("shared_bytes: {} takes {}; {} allows {}", kernel, launch.shared_bytes, device.name,
               device.max_shared_bytes);
    }
    if (launch.early && !device.early_launch) {
        refuse("early: {} cannot start a launch early", device.name);
    }
}

} // namespace splitplan
