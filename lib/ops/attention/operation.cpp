#include "lib/ops/attention/cost.hpp"
#include "lib/ops/attention/inference.hpp"
#include "lib/ops/attention/tiling.hpp"
#include "lib/ops/defined_type.hpp"
#include "lib/ops/schedule_fields.hpp"

namespace splitplan::attention {

namespace {

/// FlashInfer and vLLM call `bhsd` HND, and `bshd` NHD.
constexpr auto layout_names = std::to_array<std::string_view>({"bhsd", "bshd", "paged", "HND", "NHD"});

void default_kv_len(const Keys& keys, Problem& problem) {
    if (!problem.kv_lens || problem.kv_lens->empty()) {
        keys.refuse_missing("kv_len");
    }
    problem.kv_len = std::ranges::max(*problem.kv_lens);
}

FieldList<Problem> problem_fields() {
    return {
        FieldOf("batch", &Problem::batch, "sequences (default: as many as kv_lens, or 1)")
            .or_else([](const Keys&, Problem& each) { each.batch = each.kv_lens ? each.kv_lens->size() : 1; }),
        FieldOf("heads", &Problem::heads, "query heads").required(),
        FieldOf("kv_heads", &Problem::kv_heads, "KV heads, a divisor of heads (default: heads)")
            .or_else([](const Keys&, Problem& each) { each.kv_heads = each.heads; }),
        FieldOf("head_dim", &Problem::head_dim, "the head size, a multiple of 8 up to 576").required(),
        FieldOf("kv_len", &Problem::kv_len, "the keys that the cache has room for (default: the longest of kv_lens)")
            .or_else(default_kv_len),
        FieldOf("kv_lens", &Problem::kv_lens, "each sequence's live length (default: kv_len)"),
        FieldOf("dtype", &Problem::dtype, "f16 (default), bf16 or f32"),
        FieldOf("scale", &Problem::scale, "the factor on scores (default: 1 / sqrt(head_dim))"),
        FieldOf("window", &Problem::window, "keep only the last so many live keys"),
        FieldOf("softcap", &Problem::softcap, "scores become softcap * tanh(score / softcap)"),
        FieldOf("layout", &Problem::layout, "the cache's layout, bhsd (HND; default), bshd (NHD) or paged")
            .shown_as("LAYOUT")
            .offering(layout_names)
            .read_by([](const Keys& keys, Problem& each) { each.layout = layout_in(keys); }),
        FieldOf("page_size", &Problem::page_size, "keys a page of a paged cache (default: 16)"),
        FieldOf("pages", &Problem::pages, "pages in the pool (default: enough for the batch at capacity)"),
        FieldOf("device_lengths", &Problem::device_lengths, "read the live lengths from a device buffer at each call"),
        FieldOf("lse", &Problem::lse, "also write each head's log-sum-exp"),
        FieldOf("q_len", &Problem::q_len, "query tokens a sequence, up to 16, which are its last ones (default: 1)")
            .printed_unless_default(),
        FieldOf("kv_dtype", &Problem::kv_dtype, "the cache's type, f8e4m3 or f8e4m3fnuz (default: dtype)")
            .printed_unless_default(),
        FieldOf("k_scale", &Problem::k_scale, "the factor on the cache's keys (default: 1)").printed_unless_default(),
        FieldOf("v_scale", &Problem::v_scale, "the factor on the cache's values (default: 1)").printed_unless_default(),
        FieldOf("v_head_dim", &Problem::v_head_dim, "the head size of V and the output (default: head_dim)")
            .printed_unless_default(),
        FieldOf("latent", &Problem::latent, "V is the first v_head_dim of K, as in MLA, and there is no v buffer")
            .printed_unless_default(),
        FieldOf("sinks", &Problem::sinks, "a last buffer has a score for each head that joins its softmax")
            .printed_unless_default(),
        FieldOf("q_strides", &Problem::q_strides, "q's strides in elements (default: contiguous)")
            .printed_unless_default(),
        FieldOf("k_strides", &Problem::k_strides,
                "k's strides in elements, for the layout's axes (default: contiguous)")
            .printed_unless_default(),
        FieldOf("v_strides", &Problem::v_strides, "the same for v").printed_unless_default(),
    };
}

FieldList<Schedule> schedule_fields() {
    return {
        FieldOf("sharing", &Schedule::sharing, "where chunks are counted from").required(),
        matrix_field<Schedule>(),
        block_size_field<Schedule>(),
        FieldOf("unroll", &Schedule::unroll, "tiles of keys in a step").required(),
        finish_field<Schedule>(),
        FieldOf("staging", &Schedule::staging, "who stages a step of keys (default: per_wave)")
            .printed_unless_default(),
        FieldOf("block_rows", &Schedule::block_rows, "the query rows that a block takes").printed_unless_default(),
        FieldOf("column_parts", &Schedule::column_parts, "waves, or groups of four, that share the same rows' columns")
            .printed_unless_default(),
        FieldOf("stages", &Schedule::stages, "steps that shared memory holds").printed_unless_default(),
    };
}

std::vector<splitplan::Problem> examples() {
    return {{.name = "attention", .operation = Problem{.heads = 8, .kv_heads = 2, .head_dim = 64, .kv_len = 300}}};
}

// A plan does not grow with the cache: past these it gives the rule for the ranges, not the list.
constexpr u64 most_listed_equal_sequences = 256;
constexpr u64 most_listed_ranges = 16384;

Data describe_sequences(const Problem& problem, const kernels::KeyLine& line, bool with_ranges) {
    Data list;
    for_each_sequence(problem, line, [&](const kernels::Sequence& sequence) {
        const kernels::u32 first_range = line.first_range(sequence);
        Properties item{{"length", sequence.work.end},
                        {"start", sequence.start},
                        {"first_share", first_range},
                        {"splits", line.segments(sequence)}};
        Data ranges;
        for (kernels::u32 number = 0; with_ranges && number < line.segments(sequence); ++number) {
            const kernels::KeyRange segment = line.segment(sequence, first_range + number);
            ranges.emplace_back(std::array{segment.begin, segment.end});
        }
        if (!ranges.empty()) {
            item.push_back({"ranges", std::move(ranges)});
        }
        list.emplace_back(std::move(item));
    });
    return list;
}

/// Which keys each block takes. It comes before `merge`, which is last.
void describe_work_ranges(const Problem& problem, const Plan& plan, Properties& all) {
    const Setting setting(problem, plan.problem.constraints, plan.device);
    const Tiling tiling = tile(setting, plan.split, plan.schedule.as<Schedule>());
    const kernels::KeyLine line = live_line(setting, tiling);
    all.insert(all.end() - 1, {"shares", Properties{{"count", tiling.work_ranges},
                                                    {"chunk", line.chunk},
                                                    {"blocks_each", problem.kv_heads * tiling.shape.passes},
                                                    {"heads_a_block", tiling.shape.block_rows}}});
    if (problem.kv_lens || problem.batch <= most_listed_equal_sequences) {
        all.insert(all.end() - 1,
                   {"sequences", describe_sequences(problem, line, tiling.work_ranges <= most_listed_ranges)});
    }
}

Properties describe(const Problem& /*problem*/, const Plan& /*plan*/) {
    constexpr std::string_view rule = "scale each segment's row sum and sums by 2^(its row max - the largest), add, "
                                      "then divide the sums by the row sum";
    return {{"accumulator", DType::f32}, {"merge", Properties{{"rule", rule}, {"padding_value", "-inf"}}}};
}

Tiles tiles_of(const Problem& problem) {
    Tiles tiles{.form = "QUERY_HEADS x KEYS",
                .batches = problem.batch * problem.kv_heads,
                .outputs = {problem.tokens() * problem.group()},
                .shared_bytes = bytes_per_key(problem),
                .partial_bytes = (problem.value_dim() + 2) * sizeof(float)}; // The sums, the row max and the row sum.
    if (problem.kv_lens && !problem.device_lengths) {
        std::ranges::transform(*problem.kv_lens, std::back_inserter(tiles.lengths),
                               [&](u64 length) { return problem.keys_of(length); });
    }
    return tiles;
}

std::vector<u64> tile_of(const Problem& problem, const Plan& plan) {
    const BlockShape shape = shape_of(problem, plan.device, plan.schedule.as<Schedule>());
    return {shape.block_rows, shape.step_keys};
}

} // namespace

const OperationType& operation_type(std::type_identity<Problem> /*tag*/) {
    static const DefinedType<Problem> type({
        .names = "attention",
        .fields = problem_fields,
        .schedule_fields = schedule_fields,
        .examples = examples,
        .describe = describe,
        .axis = SplitAxis<Problem>{.length = split_length, .tiles = tiles_of, .tile = tile_of},
        .batch = BatchAxis<Problem>{.size = batch_size, .resized = with_batch_size, .lower = lower_for_batch},
        .describe_schedule = describe_work_ranges,
        .infer = infer_from_files,
        .own_policies = {Policy::flash_attention},
    });
    return type;
}

} // namespace splitplan::attention
