#include "lib/ops/normalisation/block_shapes.hpp"

#include "lib/ops/reduce/tiling.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace splitplan::normalisation {

namespace {

class ShapeList {
public:
    ShapeList(const Setting& setting, u64 chunk)
        : setting_(setting), length_(setting.geometry.length),
          aligned_width_(std::gcd(setting.aligned_width(Pattern::rows), chunk)) {}

    void add_all(u64 block_size) {
        constexpr u64 longest_narrow_row = 256; // A longer one is better read in full vectors, its ends apart.
        const u64 full_width = setting_.full_width;
        if (setting_.constraints.batch_invariant) {
            add_rows(block_size, aligned_width_);
            return;
        }
        const bool is_contiguous = setting_.has_contiguous_rows();
        const bool may_skew = is_contiguous && aligned_width_ < full_width && length_ >= 2 * full_width;
        const bool lie_across =
            setting_.geometry.kept.back().input_stride == 1 && setting_.geometry.reduced.back().input_stride > 1;
        if (may_skew ? length_ <= longest_narrow_row || aligned_width_ >= std::max<u64>(full_width / 2, 2)
                     : !lie_across) {
            add_rows(block_size, aligned_width_);
        }
        if (may_skew) {
            add_rows(block_size, full_width);
        }
        if (setting_.geometry.outputs > 1 && !is_contiguous) {
            for (u64 width = setting_.aligned_width(Pattern::columns); width != 0; width /= 2) {
                add_columns(block_size, width);
            }
        }
        if (setting_.positions_to_join(full_width) > 1) {
            add_columns(block_size, full_width);
        }
        if (setting_.has_slabs() && (!is_contiguous || aligned_width_ < full_width || length_ < 8 * full_width)) {
            add_short_rows(block_size);
        }
    }

    std::vector<Schedule> shapes;

private:
    /// From as many lanes as the row can feed down to `least`.
    void add_lanes(Schedule shape, u64 vectors, u64 least) {
        const u64 most =
            std::min(std::bit_ceil(std::max<u64>(vectors, 1)), reduce::largest_thread_group(shape.block_size));
        for (shape.lanes = most; shape.lanes >= std::clamp<u64>(least, 1, most); shape.lanes /= 2) {
            shapes.push_back(shape);
        }
    }

    /// Lanes that would each have a long walk are worth trying only as a whole block, or for a few rows side by side
    /// that share their factors in the nearest cache.
    void add_rows(u64 block_size, u64 width) {
        constexpr u64 longest_walk = 64;
        constexpr u64 most_sharing = 8;
        const u64 sharing =
            factors_of(setting_.op) == 0 ? 1 : std::clamp<u64>(setting_.geometry.outputs, 1, most_sharing);
        add_lanes({Pattern::rows, block_size, 1, width, 1}, length_ / width,
                  std::min(length_ / width / longest_walk,
                           reduce::largest_thread_group(block_size) / std::bit_floor(sharing)));
    }

    void add_columns(u64 block_size, u64 width) {
        const u64 vectors = std::max<u64>(setting_.geometry.outputs * setting_.positions_to_join(width) / width, 1);
        add_lanes({Pattern::columns, block_size, 1, width, 1}, length_,
                  reduce::largest_thread_group(block_size) / std::bit_ceil(vectors));
    }

    /// A block waits for its whole tile before it computes, so small blocks overlap best, or else large tiles.
    void add_short_rows(u64 block_size) {
        constexpr u64 largest_block = 256;
        if (block_size > setting_.constraints.block_size.value_or(largest_block)) {
            return;
        }
        const u64 vectors = std::max<u64>(length_ / aligned_width_, 1);
        const u64 most = std::min(std::bit_ceil(ceil_div(vectors, 4)), setting_.device.wave_size);
        for (u64 lanes = most; lanes != 0 && vectors <= lanes * most_held_vectors; lanes /= 2) {
            for (u64 unroll = block_size < largest_block ? 1 : 2; unroll <= most_staged_vectors; unroll *= 2) {
                shapes.push_back({Pattern::short_rows, block_size, lanes, aligned_width_, unroll});
            }
        }
    }

    const Setting& setting_;
    u64 length_;
    u64 aligned_width_;
};

} // namespace

std::vector<Schedule> block_shapes(const Setting& setting, u64 chunk) {
    ShapeList list(setting, chunk);
    for (const u64 block_size : reduce::block_sizes(setting.constraints, setting.device)) {
        list.add_all(block_size);
    }
    return std::move(list.shapes);
}

} // namespace splitplan::normalisation
