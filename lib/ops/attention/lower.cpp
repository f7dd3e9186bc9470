#include "lib/ops/attention/flash_attention.hpp"
#include "lib/ops/attention/tiling.hpp"
#include "lib/plan/lowering.hpp"

#include <bit>
#include <numbers>

namespace splitplan::attention {

namespace {

using kernels::u32;

/// Room for lengths in a kernel's parameter comes in a few sizes, so that few kernels serve all batches.
constexpr u64 least_listed_lengths = 32;
constexpr u64 most_listed_lengths = 512;

/// About what memory delivers while a block finds its range.
constexpr u64 head_start_bytes_per_unit = 12 << 10;

/// A problem this short gains from twice that: it ends before its blocks have reached full speed.
constexpr u64 short_problem_bytes_per_unit = 192 << 10;

u32 float_bits(double value) { return std::bit_cast<u32>(static_cast<float>(value)); }

class Lowering {
public:
    Lowering(const Setting& setting, const Schedule& schedule, const Tiling& tiling)
        : problem_(setting.problem), setting_(setting), schedule_(schedule), tiling_(tiling) {}

    [[nodiscard]] Launch main_launch() const {
        Launch launch = start_launch({.header = "attention/attend.hpp", .name = "AttendRanges"}, tiling_.blocks,
                                     schedule_.block_size);
        launch.kernel.define_enum("matrix", "MatrixUnit", name_of(schedule_.matrix));
        launch.kernel.define("block_heads", setting_.block_heads);
        launch.kernel.define("unroll", schedule_.unroll);
        launch.kernel.define_flag("capped", problem_.softcap.has_value());
        const u64 waves = schedule_.block_size / setting_.device.wave_size;
        launch.kernel.define_flag("in_laps", longest_segment() > waves * kernels::most_unlapped_keys);
        return launch;
    }

    [[nodiscard]] Launch merge_launch() const {
        Launch launch = start_launch({.header = "attention/merge.hpp", .name = "MergeSegments"},
                                     tiling_.merge_jobs * tiling_.job_blocks, merge_block_size);
        launch.kernel.define_flag("merges_by_cut", tiling_.merge_jobs < problem_.batch);
        launch.kernel.define("merge_lanes", tiling_.merge_lanes);
        launch.kernel.define("merge_unroll", tiling_.merge_unroll);
        return launch;
    }

    [[nodiscard]] Workspace workspace() const {
        const std::string_view scale = problem_.dtype == DType::f16 ? ", times 2^15" : "";
        return {{{"sums", 0, tiling_.row_stats_offset, false,
                  fmt::format("[{} heads][{} strips][{} slots][{}] of f32{}", problem_.heads,
                              problem_.head_dim / kernels::strip_width, tiling_.slots, kernels::strip_width, scale)},
                 {"peaks_and_totals", tiling_.row_stats_offset, tiling_.workspace_bytes - tiling_.row_stats_offset,
                  false, fmt::format("[{} heads][{} slots][2] of f32", problem_.heads, tiling_.slots)}}};
    }

private:
    /// With lengths on the device, a kernel that shares out the line itself does so for any lengths up to the longest.
    [[nodiscard]] u64 longest_segment() const {
        const bool chunk_varies = problem_.device_lengths && tiling_.line.pitch == 0;
        return std::min<u64>(setting_.longest, chunk_varies
                                                   ? ceil_div(problem_.batch * setting_.longest, tiling_.work_ranges)
                                                   : tiling_.line.chunk);
    }

    [[nodiscard]] Launch start_launch(Kernel named, u64 blocks, u64 threads) const {
        Launch launch = launch_of(std::move(named), setting_.device, blocks, threads);
        Kernel& kernel = launch.kernel;
        kernel.define_type("Element", kernel_type_of(problem_.dtype));
        kernel.define("head_dim", problem_.head_dim);
        const u64 search_lanes = std::min(std::bit_ceil(problem_.batch), setting_.device.wave_size);
        kernel.define("search_lanes", tiling_.line.pitch == 0 ? search_lanes : 0);
        kernel.define_flag("paged", problem_.paged());
        kernel.define_flag("with_lse", problem_.lse);
        launch.append(extents());
        pass_lengths(launch);
        pass_lane_starts(launch);
        return launch;
    }

    void pass_lengths(Launch& launch) const {
        Kernel& kernel = launch.kernel;
        std::string_view source = problem_.device_lengths ? "device" : "uniform";
        u64 room = 1;
        if (setting_.ragged && problem_.batch <= most_listed_lengths) {
            source = "listed";
            room = std::max(std::bit_ceil(problem_.batch), least_listed_lengths);
        } else if (setting_.ragged) {
            source = "compiled";
            kernel.set("planned_lengths", config::Table{problem_.kv_lens.value_or(std::vector<u64>{})});
        }
        kernel.define_enum("lengths", "Lengths", source);
        kernel.define("listed", room);
        for (u64 sequence = 0; sequence < room; ++sequence) {
            launch.append(narrow(sequence < problem_.batch ? setting_.planned_length(sequence) : 0));
        }
    }

    /// Lanes read a parameter one at a time, so a wave would be slow to add up many listed lengths.
    void pass_lane_starts(Launch& launch) const {
        const u64 lanes = setting_.device.wave_size;
        const bool planned = setting_.ragged && tiling_.line.pitch == 0 && problem_.batch > lanes;
        launch.kernel.define_flag("planned_starts", planned);
        std::vector<u32> starts(planned ? lanes : 1);
        if (planned) {
            const u64 run = ceil_div(problem_.batch, lanes);
            for_each_sequence(problem_, tiling_.line, [&](const kernels::Sequence& sequence) {
                if (sequence.number % run == 0) {
                    starts[sequence.number / run] = sequence.start;
                }
            });
        }
        std::ranges::for_each(starts, [&](u32 start) { launch.append(start); });
    }

    /// With lengths on the device, `kv_lens` must shape no launch.
    [[nodiscard]] u64 planned_bytes() const {
        if (!problem_.device_lengths) {
            return bytes_moved(problem_);
        }
        Problem full = problem_;
        full.kv_lens.reset();
        return bytes_moved(full);
    }

    /// A window puts the first live keys where only the ranges say. So do pages, but in a pool that the batch mostly
    /// fills, any pages are likely to be live.
    [[nodiscard]] kernels::HeadStart head_start() const {
        const u64 key_bytes = cache_strides(problem_, key_buffer(problem_)).token * size_of(problem_.dtype);
        const u64 units = setting_.device.compute_units;
        const u64 bytes = planned_bytes();
        const bool is_short = bytes <= short_problem_bytes_per_unit * units;
        const u64 tensor_bytes = (is_short ? 2 : 1) * head_start_bytes_per_unit * units / 2; // Of K, and of V.
        if (problem_.paged()) {
            const u64 pool_bytes = problem_.pages.value_or(0) * problem_.page_size.value_or(0) * key_bytes;
            const bool mostly_live = bytes >= pool_bytes; // It counts both K and V.
            return {0, kernels::Divisor<u32>::of(1), narrow(mostly_live ? std::min(tensor_bytes, pool_bytes) / 2 : 0)};
        }
        const u64 runs = problem_.batch * (problem_.layout == Layout::bhsd ? problem_.kv_heads : 1);
        const bool known = problem_.keys_of(problem_.kv_len) == problem_.kv_len;
        return {problem_.kv_len * key_bytes, kernels::Divisor<u32>::of(runs),
                narrow(known ? std::min(tensor_bytes / runs, setting_.longest * key_bytes) / 2 : 0)};
    }

    [[nodiscard]] kernels::AttentionExtents extents() const {
        const auto divisor = kernels::Divisor<u32>::of;
        const RowStrides strides = cache_strides(problem_, key_buffer(problem_));
        const double scale = problem_.scale.value_or(1);
        const bool shared = schedule_.sharing == Sharing::across_sequences;
        kernels::KeyLine line = tiling_.line;
        if (shared && problem_.device_lengths) {
            line.chunk = least_device_chunk(tiling_);
        }
        return {
            .head_start = head_start(),
            .sequence_stride = problem_.paged() ? 0 : strides.outer,
            .head_stride = strides.head,
            .table_width = problem_.table_width(),
            .row_stats_offset = tiling_.row_stats_offset,
            .key_stride = narrow(problem_.paged() ? problem_.kv_heads * problem_.head_dim : strides.token),
            .batch = narrow(problem_.batch),
            .heads = narrow(problem_.heads),
            .group = narrow(problem_.group()),
            .passes = divisor(setting_.passes),
            .range_blocks = divisor(problem_.kv_heads * setting_.passes),
            .limits = key_limits(problem_),
            .line = line,
            .pitch = divisor(line.pitch),
            .work_ranges = divisor(tiling_.work_ranges),
            .scale = float_bits(problem_.softcap ? scale / *problem_.softcap : scale * std::numbers::log2e),
            .cap = float_bits(problem_.softcap.value_or(0) * std::numbers::log2e),
            .slots = narrow(tiling_.slots),
            .first_segment_slots = narrow(shared ? tiling_.work_ranges : 0),
            .job_blocks = divisor(tiling_.job_blocks),
            .page_size = divisor(problem_.page_size.value_or(1)),
            .pages = narrow(problem_.pages.value_or(0)),
        };
    }

    const Problem& problem_;
    const Setting& setting_;
    const Schedule& schedule_;
    const Tiling& tiling_;
};

} // namespace

Lowered lower(const Problem& problem, const Constraints& constraints, const Device& device, const Split& split,
              const Schedule& schedule) {
    for (const auto& [key, given] : {std::pair{"q_len", problem.tokens() > 1},
                                     {"kv_dtype", problem.kv_dtype.has_value()},
                                     {"k_scale", problem.k_scale != 1},
                                     {"v_scale", problem.v_scale != 1},
                                     {"head_dim", problem.head_dim > 256},
                                     {"v_head_dim", problem.v_head_dim.has_value()},
                                     {"latent", problem.latent},
                                     {"sinks", problem.sinks},
                                     {"q_strides", problem.q_strides.has_value()},
                                     {"k_strides", problem.k_strides.has_value()},
                                     {"v_strides", problem.v_strides.has_value()}}) {
        if (given) {
            refuse("{}: the kernels do not take this; leave it out", key);
        }
    }
    if (constraints.policy == Policy::flash_attention && split != flash_attention_split(problem, constraints, device)) {
        refuse("split: {} chunks of {} are not what policy 'flash-attention' makes; plan again", split.splits,
               split.chunk);
    }
    const Setting setting(problem, constraints, device);
    const Tiling tiling = tile(setting, split, schedule);
    if (tiling.refusal.empty() && schedule.finish != tiling.finish()) {
        refuse("finish: this split needs {}, not {}; plan again", name_of(tiling.finish()), name_of(schedule.finish));
    }
    return lower_split(Lowering(setting, schedule, tiling), tiling, schedule.finish, constraints, device);
}

} // namespace splitplan::attention
