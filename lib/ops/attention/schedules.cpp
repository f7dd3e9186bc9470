#include "lib/ops/attention/schedules.hpp"

#include "lib/ops/attention/block_shape.hpp"

#include <bit>

namespace splitplan::attention {

namespace {

/// A wave needs a second tile in flight only where a key is this short.
constexpr u64 short_key_bytes = 256;

/// A block's step must be worth its barriers, and leave room for others.
constexpr u64 least_step_bytes = 12 << 10;
constexpr u64 most_step_bytes = 40 << 10;

constexpr u64 least_part_width = 64;

/// More steps in flight than hold this gain nothing.
constexpr u64 enough_bytes_ahead = 96 << 10;

class ScheduleList {
public:
    ScheduleList(const Problem& problem, const Constraints& constraints, const Profile& profile)
        : problem_(problem), constraints_(constraints), profile_(profile), device_(profile.device) {}

    std::vector<Schedule> take() && {
        if (may_stage_per_wave(problem_)) {
            add_per_wave();
        }
        if (listed_.empty() || shape_of(problem_, device_, listed_.front()).passes > 1) {
            add_per_block(matrix_unit_of(device_, problem_.dtype));
            if (has_wgmma(device_, problem_.cache_dtype())) {
                add_per_block(MatrixUnit::wgmma);
            }
        }
        if (listed_.empty() && !constraints_.block_size) {
            refuse("head_dim: a step of {} bytes a key does not fit the shared memory of {}; use a narrower type",
                   bytes_per_key(problem_), device_.name);
        }
        if (listed_.empty()) {
            refuse("block_size: {} does not suit these heads; give 4 or 8 times {}", *constraints_.block_size,
                   device_.wave_size);
        }
        return std::move(listed_);
    }

private:
    [[nodiscard]] bool fits(const Schedule& schedule) const {
        const BlockShape shape = shape_of(problem_, device_, schedule);
        return shape.refusal.empty() && schedule.block_size * shape.registers <= profile_.unit_registers &&
               schedule.block_size <= device_.max_block_size;
    }

    void add_per_wave() {
        Schedule schedule{.matrix = matrix_unit_of(device_, problem_.dtype)};
        const u64 most_unroll = bytes_per_key(problem_) <= short_key_bytes ? 2 : 1;
        for (schedule.unroll = 1; schedule.unroll <= most_unroll; ++schedule.unroll) {
            for (const u64 waves : {1U, 2U, 4U, 8U, 16U}) {
                schedule.block_size = constraints_.block_size.value_or(waves * device_.wave_size);
                if (listed_.empty() || (schedule != listed_.back() && fits(schedule))) {
                    listed_.push_back(schedule);
                }
            }
        }
    }

    /// A step that waits in registers must be shorter.
    [[nodiscard]] u64 most_block_unroll(u64 tile_bytes, u64 least) const {
        const u64 divisor = has_async_copies(device_) ? 1 : 2;
        return std::clamp(std::bit_floor(most_step_bytes / divisor / tile_bytes), least, 4 / divisor);
    }

    void add_per_block(MatrixUnit matrix) {
        Schedule schedule{.matrix = matrix, .staging = Staging::per_block};
        const u64 tile_bytes = kernels::tile_keys * staged_key_bytes(problem_);
        const u64 least_unroll = matrix == MatrixUnit::wgmma ? 2 : 1;
        const u64 most_unroll = most_block_unroll(tile_bytes, least_unroll);
        for (const u64 waves : {4U, 8U}) {
            schedule.block_size = waves * device_.wave_size;
            if (schedule.block_size != constraints_.block_size.value_or(schedule.block_size)) {
                continue;
            }
            for (schedule.unroll = least_unroll; schedule.unroll <= most_unroll; schedule.unroll *= 2) {
                if (schedule.unroll == most_unroll || schedule.unroll * tile_bytes >= least_step_bytes) {
                    add_divisions(schedule);
                }
            }
        }
    }

    /// Each way to divide the columns, with as many rows as the block then holds, unless half the waves would be idle.
    void add_divisions(Schedule schedule) {
        const bool grouped = schedule.matrix == MatrixUnit::wgmma;
        const u64 holders = schedule.block_size / device_.wave_size / (grouped ? group_waves : 1);
        const u64 tile_rows = grouped ? group_rows : device_.wave_size / 4;
        const u64 rows = rows_per_kv_head(problem_);
        const u64 widest = std::max(problem_.head_dim, problem_.value_dim());
        schedule.stages = has_async_copies(device_) ? (grouped ? 3 : 2) : 1;
        const u64 most_parts = std::clamp<u64>(std::bit_floor(widest / least_part_width), 1, holders);
        for (u64 parts = 1; parts <= most_parts; parts *= 2) {
            schedule.column_parts = parts;
            const u64 row_parts = holders / parts;
            for (u64 tiles = grouped ? 1 : max_row_tiles; tiles != 0; --tiles) {
                schedule.block_rows = ceil_div(rows, ceil_div(rows, tiles * row_parts * tile_rows));
                if (fits(schedule)) {
                    if (row_parts == 1 || 2 * schedule.block_rows > row_parts * tile_rows ||
                        (parts == most_parts && listed_.empty())) {
                        add_stages(schedule);
                    }
                    break;
                }
            }
        }
    }

    /// As many stages as leave room for two blocks on a unit, and as many as one block can use.
    void add_stages(Schedule schedule) {
        std::optional<Schedule> paired;
        for (Schedule deeper = schedule; fits(deeper); ++deeper.stages) {
            const BlockShape shape = shape_of(problem_, device_, deeper);
            schedule = deeper;
            if (2 * (shape.shared_bytes + profile_.block_reserved_bytes) <= profile_.unit_shared_bytes &&
                2 * shape.registers * schedule.block_size <= profile_.unit_registers) {
                paired = schedule;
            }
            if (u64{shape.memory.ahead} * shape.memory.step >= enough_bytes_ahead) {
                break;
            }
        }
        listed_.push_back(schedule);
        if (paired && paired != schedule) {
            listed_.push_back(*paired);
        }
    }

    const Problem& problem_;
    const Constraints& constraints_;
    const Profile& profile_;
    const Device& device_;
    std::vector<Schedule> listed_;
};

} // namespace

std::vector<Schedule> list_schedules(const Problem& problem, const Constraints& constraints, const Profile& profile) {
    return ScheduleList(problem, constraints, profile).take();
}

} // namespace splitplan::attention
