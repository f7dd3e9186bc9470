#include "lib/planner/overlap.hpp"

#include "splitplan/plan/batch.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>

namespace splitplan {

namespace {

/// More than this delays the loads of the kernel that is still running.
constexpr u64 prefetched_bytes_per_cu = u64{32} << 10;
constexpr u64 prefetched_line_bytes = 128;
constexpr u64 threads_per_cu = 2048; ///< At most, on the GPUs that can start a launch early.

/// Where a unit's share of the blocks is more than this, they take turns, which evens them out.
constexpr u64 most_spread_blocks = 8;

/// The buffers that every call surely reads, by their numbers. A pool of pages or a mixture's experts is read only
/// where other buffers say, and a variable batch may end early.
std::vector<std::size_t> buffers_to_prefetch(const Problem& problem, std::span<const Buffer> buffers) {
    const std::vector<Buffer> least = buffers_of(problem.constraints.variable_batch ? with_batch(problem, 1) : problem);
    u64 held = 0;
    for (const Buffer& buffer : buffers) {
        held = saturating_add(held, buffer.bytes);
    }
    const bool reads_most = bytes_moved(problem) > held / 4 * 3;
    std::vector<std::size_t> numbers;
    for (std::size_t at = 0; at < buffers.size(); ++at) {
        const Buffer& buffer = buffers[at];
        if (buffer.access == Access::read && buffer.bytes == least[at].bytes && buffer.bytes >= 2 * vector_bytes &&
            (reads_most || buffer.bytes <= prefetched_bytes_per_cu)) {
            numbers.push_back(at);
        }
    }
    return numbers;
}

/// The further template arguments of `kernels::Overlap`.
std::string prefetches_of(const Launch& launch, const Problem& problem, const Device& device) {
    const std::vector<Buffer> buffers = buffers_of(problem);
    const u64 blocks = launch.grid[0];
    const u64 resident = std::min(blocks, device.compute_units * (threads_per_cu / launch.threads()));
    const u64 most_bytes = prefetched_bytes_per_cu * device.compute_units / std::max<u64>(resident, 1);
    std::string text;
    for (const std::size_t at : buffers_to_prefetch(problem, buffers)) {
        // The kernel starts at the first aligned vector, which may be nearly one vector in.
        const u64 total = (buffers[at].bytes / vector_bytes - 1) * vector_bytes;
        const u64 stretch = ceil_multiple(ceil_div(total, blocks), prefetched_line_bytes);
        text += fmt::format(", StretchPrefetch<{}, {}, {}, {}>", at, total, stretch,
                            std::min(stretch, ceil_multiple(most_bytes, prefetched_line_bytes)));
    }
    return text;
}

/// An early launch's blocks go to the first units that have room. Were there room for more than their share on each,
/// they would crowd those and leave others idle. So a block asks for shared memory that it does not use.
void spread_over_units(Launch& launch, const Device& device) {
    const u64 share = ceil_div(launch.grid[0] * launch.grid[1] * launch.grid[2], device.compute_units);
    if (share <= most_spread_blocks) {
        const u64 too_much_for_one_more = ceil_multiple(device.max_shared_bytes / (share + 1), vector_bytes);
        launch.shared_bytes = std::max(launch.shared_bytes, too_much_for_one_more);
    }
}

} // namespace

void add_overlap(std::span<Launch> launches, const Problem& problem, const Device& device) {
    if (!problem.overlap || !device.early_launch || launches.empty()) {
        return;
    }
    const auto wrap = [](Launch& launch, std::string_view arguments) {
        launch.kernel.wrapper_header = "core/overlap.hpp";
        launch.kernel.define_type("Wrapper", fmt::format("Overlap<{}>", arguments));
    };
    Launch& first = launches.front();
    first.early = true;
    spread_over_units(first, device);
    wrap(first, fmt::format("true, {}{}", launches.size() == 1, prefetches_of(first, problem, device)));
    if (launches.size() > 1) {
        wrap(launches.back(), "false, true");
    }
}

} // namespace splitplan
