#include "splitplan/plan/placement.hpp"

#include <algorithm>

namespace splitplan {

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

} // namespace splitplan
