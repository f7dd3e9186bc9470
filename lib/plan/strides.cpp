#include "lib/plan/strides.hpp"

#include <algorithm>

namespace splitplan {

std::vector<u64> dense_strides(std::span<const u64> shape) {
    std::vector<u64> strides(shape.size(), 1);
    for (std::size_t axis = strides.size(); axis-- > 1;) {
        strides[axis - 1] = saturating_multiply(strides[axis], std::max<u64>(shape[axis], 1));
    }
    return strides;
}

std::vector<u64> explicit_strides(const Buffer& buffer) {
    return buffer.is_contiguous() ? dense_strides(buffer.shape) : buffer.strides;
}

} // namespace splitplan
