#include "lib/ops/attention/arguments.hpp"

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

/// A longer block table is mostly entries past the live lengths.
constexpr u64 most_table_start_bytes = 256 << 10;

u32 float_bits(double value) { return std::bit_cast<u32>(static_cast<float>(value)); }

/// In elements: `run` rows lie `stride` apart, and such runs `run_stride`.
Addressing addressing(const Buffer& buffer, u64 stride, u64 run, u64 run_stride, kernels::OriginStrides origins) {
    const u64 size = size_of(buffer.dtype);
    const bool aligned =
        (stride | run_stride | origins.sequence | origins.kv_head | buffer.shape.back()) * size % vector_bytes == 0;
    return {{stride * size, (run_stride - run * stride) * size, narrow(run), aligned},
            {origins.sequence * size, origins.kv_head * size},
            buffer.bytes};
}

class Arguments {
public:
    Arguments(const Setting& setting, const Schedule& schedule, const Tiling& tiling)
        : problem_(setting.problem), setting_(setting), schedule_(schedule), tiling_(tiling),
          q_(query_addressing(problem_)), k_(cache_addressing(problem_, key_buffer(problem_))),
          v_(cache_addressing(problem_, value_buffer(problem_))) {}

    void pass(Launch& launch) const {
        launch.append(extents());
        pass_lengths(launch);
        pass_lane_starts(launch);
    }

private:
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

    [[nodiscard]] u64 head_start_bytes() const {
        const u64 units = setting_.device.compute_units;
        const bool is_short = planned_bytes() <= short_problem_bytes_per_unit * units;
        return (is_short ? 2 : 1) * head_start_bytes_per_unit * units;
    }

    /// A window puts the first live keys where only the ranges say. With pages and known lengths, a block finds its own
    /// keys as soon as it could any others.
    [[nodiscard]] u64 head_start_keys() const {
        if (problem_.keys_of(problem_.kv_len) < problem_.kv_len ||
            (problem_.paged() && (!problem_.device_lengths || pool_start_bytes() != 0))) {
            return 0;
        }
        return std::min(head_start_bytes() / (tiling_.blocks * bytes_per_key(problem_)), setting_.longest);
    }

    /// In a pool that the batch mostly fills, any pages are likely to be live, and they take no trip to find.
    [[nodiscard]] u64 pool_start_bytes() const {
        const u64 tensors = problem_.latent ? 1 : 2;
        const u64 pool_keys = problem_.pages.value_or(0) * problem_.page_size.value_or(0);
        const bool mostly_live =
            problem_.paged() && 2 * planned_bytes() >= pool_keys * problem_.kv_heads * bytes_per_key(problem_);
        return mostly_live ? std::min({head_start_bytes() / tensors, k_.bytes, v_.bytes}) : 0;
    }

    [[nodiscard]] kernels::AttentionExtents extents() const {
        const auto divisor = kernels::Divisor<u32>::of;
        const double scale = score_scale(problem_);
        const bool shared = schedule_.sharing == Sharing::across_sequences;
        kernels::KeyLine line = tiling_.line;
        if (shared && problem_.device_lengths) {
            line.chunk = least_device_chunk(tiling_);
        }
        return {
            .k_origins = k_.origins,
            .v_origins = v_.origins,
            .q_origins = q_.origins,
            .table_width = problem_.table_width(),
            .row_stats_offset = tiling_.row_stats_offset,
            .batch = divisor(problem_.batch),
            .head_start_keys = narrow(head_start_keys()),
            .query_start_bytes = narrow(std::min(q_.bytes, head_start_bytes())),
            .table_start_bytes = narrow(
                std::min(problem_.batch * problem_.table_width() * sizeof(kernels::i32), most_table_start_bytes)),
            .pool_start_bytes = narrow(pool_start_bytes()),
            .limits = key_limits(problem_),
            .token_window = narrow(std::min(problem_.window.value_or(problem_.kv_len), problem_.kv_len)),
            .line = line,
            .pitch = divisor(line.pitch),
            .work_ranges = divisor(tiling_.work_ranges),
            .ranges_each = ranges_each(problem_, tiling_),
            .pages = narrow(problem_.pages.value_or(0)),
            .scale = float_bits(problem_.softcap ? scale / *problem_.softcap : scale * std::numbers::log2e),
            .cap = float_bits(problem_.softcap.value_or(0) * std::numbers::log2e),
            .value_scale = float_bits(problem_.v_scale),
            .slots = narrow(tiling_.slots),
            .first_segment_slots = narrow(tiling_.first_segment_slots),
            .job_blocks = divisor(tiling_.job_blocks),
            .merge_jobs = narrow(tiling_.merge_jobs),
            .jobs_at_once = narrow(tiling_.jobs_at_once),
            .unused = 0,
        };
    }

    const Problem& problem_;
    const Setting& setting_;
    const Schedule& schedule_;
    const Tiling& tiling_;
    Addressing q_, k_, v_;
};

} // namespace

Addressing query_addressing(const Problem& problem) {
    const RowStrides strides = query_strides(problem);
    const u64 group_stride = problem.group() * strides.head;
    return addressing(query_buffer(problem), strides.head, problem.group(),
                      problem.tokens() == 1 ? group_stride : strides.token, {strides.outer, group_stride});
}

Addressing cache_addressing(const Problem& problem, const Buffer& cache) {
    const RowStrides strides = cache_strides(problem, cache);
    if (problem.paged()) {
        return addressing(cache, strides.token, problem.page_size.value_or(1), strides.outer, {0, strides.head});
    }
    return addressing(cache, strides.token, 1, strides.token, {strides.outer, strides.head});
}

void pass_arguments(Launch& launch, const Setting& setting, const Schedule& schedule, const Tiling& tiling) {
    Arguments(setting, schedule, tiling).pass(launch);
}

} // namespace splitplan::attention
