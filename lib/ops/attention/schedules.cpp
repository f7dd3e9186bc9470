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

/// WMMA's operands take so many further registers that a block's shape with more than these spills.
constexpr u64 most_wmma_block_registers = 160;

/// The same for a wave that also looks up pages or widens its keys.
constexpr u64 most_wmma_wave_registers = 200;

class ScheduleList {
public:
    ScheduleList(const Problem& problem, const Constraints& constraints, const Profile& profile)
        : problem_(problem), constraints_(constraints), profile_(profile), device_(profile.device) {}

    std::vector<Schedule> take() && {
        if (may_stage_per_wave(problem_)) {
            add_per_wave();
        }
        if (listed_.empty() || crowds_a_wave(listed_.front())) {
            const std::ptrdiff_t by_waves = std::ssize(listed_);
            add_per_block();
            if (is_wmma() && std::ssize(listed_) > by_waves) { // There a crowded wave may spill.
                listed_.erase(listed_.begin(), listed_.begin() + by_waves);
            }
            if (has_wgmma(device_, problem_.cache_dtype())) {
                add_groups();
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
    [[nodiscard]] bool is_wmma() const { return matrix_unit_of(device_, problem_.dtype) == MatrixUnit::wmma; }

    [[nodiscard]] bool crowds_a_wave(const Schedule& schedule) const {
        const BlockShape shape = shape_of(problem_, device_, schedule);
        // A batch-invariant schedule must not depend on the layout.
        const bool does_more = problem_.kv_dtype || (problem_.paged() && !constraints_.batch_invariant);
        return shape.passes > 1 || (is_wmma() && does_more && shape.registers > most_wmma_wave_registers);
    }

    [[nodiscard]] bool spills(const Schedule& schedule, const BlockShape& shape) const {
        return is_wmma() && (schedule.staging == Staging::per_block
                                 ? shape.registers > most_wmma_block_registers
                                 : schedule.unroll > 1 && (shape.row_tiles > 1 || problem_.kv_dtype));
    }

    [[nodiscard]] bool fits(const Schedule& schedule) const {
        const BlockShape shape = shape_of(problem_, device_, schedule);
        return shape.refusal.empty() && !spills(schedule, shape) &&
               schedule.block_size * shape.registers <= profile_.unit_registers &&
               schedule.block_size <= device_.max_block_size &&
               schedule.block_size == constraints_.block_size.value_or(schedule.block_size);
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
    [[nodiscard]] std::vector<u64> block_unrolls(u64 least) const {
        const u64 tile_bytes = kernels::tile_keys * staged_key_bytes(problem_);
        const u64 divisor = has_async_copies(device_) ? 1 : 2;
        const u64 most = std::clamp(std::bit_floor(most_step_bytes / divisor / tile_bytes), least, 4 / divisor);
        return most > least && most / 2 * tile_bytes >= least_step_bytes ? std::vector{most, most / 2}
                                                                         : std::vector{most};
    }

    /// As many rows as a block of `most_rows` needs, where they are shared evenly among the fewest blocks.
    [[nodiscard]] u64 even_rows(u64 most_rows) const {
        return ceil_div(rows_per_kv_head(problem_), ceil_div(rows_per_kv_head(problem_), most_rows));
    }

    void add_per_block() {
        for (const u64 unroll : block_unrolls(1)) {
            for (const u64 waves : {4U, 8U}) {
                add_divisions({.matrix = matrix_unit_of(device_, problem_.dtype),
                               .block_size = waves * device_.wave_size,
                               .unroll = unroll,
                               .staging = Staging::per_block,
                               .stages = has_async_copies(device_) ? 2U : 1U});
            }
        }
    }

    /// Each way to divide the columns, with as many rows as the block then holds, unless half the waves would be idle.
    void add_divisions(Schedule schedule) {
        const u64 waves = schedule.block_size / device_.wave_size;
        const u64 widest = std::max(problem_.head_dim, problem_.value_dim());
        const u64 most_parts = std::clamp<u64>(std::bit_floor(widest / least_part_width), 1, waves);
        for (schedule.column_parts = 1; schedule.column_parts <= most_parts; schedule.column_parts *= 2) {
            const u64 rows_per_turn = waves / schedule.column_parts * (device_.wave_size / 4);
            const bool is_needed =
                schedule.column_parts == waves || (schedule.column_parts == most_parts && listed_.empty());
            for (u64 tiles = max_row_tiles; tiles != 0; --tiles) {
                schedule.block_rows = even_rows(tiles * rows_per_turn);
                if (fits(schedule) && (is_needed || 2 * schedule.block_rows > rows_per_turn)) {
                    add_stages(schedule);
                    break;
                }
            }
        }
    }

    /// The columns are divided only if they must be.
    void add_groups() {
        for (const u64 unroll : block_unrolls(2)) {
            for (const u64 row_parts : {1U, 2U}) {
                const u64 parts = problem_.value_dim() > most_group_columns ? 2 : 1;
                add_stages({.matrix = MatrixUnit::wgmma,
                            .block_size = row_parts * (parts + 1) * group_waves * device_.wave_size,
                            .unroll = unroll,
                            .staging = Staging::per_block,
                            .block_rows = even_rows(row_parts * group_rows),
                            .column_parts = parts,
                            .stages = 3});
            }
        }
    }

    /// As many stages as leave room for two blocks on a unit, and as many as one block can use.
    void add_stages(Schedule schedule) {
        if (!fits(schedule)) {
            return;
        }
        std::optional<Schedule> paired;
        for (Schedule deeper = schedule; fits(deeper); ++deeper.stages) {
            const BlockShape shape = shape_of(problem_, device_, deeper);
            schedule = deeper;
            if (2 * (shape.shared_bytes + profile_.block_reserved_bytes) <= profile_.unit_shared_bytes &&
                2 * shape.registers * schedule.block_size <= profile_.unit_registers) {
                paired = schedule;
            }
            if (u64{shape.memory.ahead} * shape.memory.stage >= enough_bytes_ahead) {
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
