#include "lib/ops/attention/reference/reference.hpp"

#include "lib/ops/attention/reference/solution.hpp"
#include "lib/ops/attention/tiling.hpp"
#include "lib/reference/any_order.hpp"

namespace splitplan::attention {

namespace {

/// In roundoffs of f32: bringing a state to a new row max takes an approximate exp2 and a multiplication.
constexpr double rescale_roundings = 8;

/// The trees over a wave's lanes and the merging lanes, and the approximate division by the row sum.
constexpr double fixed_roundings = 96;

/// A wave takes its turns at a segment's tiles of keys. Then the waves are merged, and then the segments.
double rounding_depth(const Problem& problem, const Plan& plan) {
    if (has_unknown_order(plan)) {
        return (1 + rescale_roundings) * static_cast<double>(plan.split.length) + fixed_roundings;
    }
    const auto& schedule = plan.schedule.as<Schedule>();
    const Setting setting(problem, plan.problem.constraints, plan.device);
    const Tiling tiling = tile(setting, plan.split, schedule);
    if (tiling.blocks == 0) {
        return 0;
    }
    u64 longest = 0;
    for (u64 sequence = 0; sequence < problem.batch; ++sequence) {
        longest = std::max(longest, problem.keys_of(problem.length(sequence)));
    }
    const u64 segment = std::min<u64>(live_line(setting, tiling).chunk, longest);
    const u64 steps = ceil_div(segment, tiling.shape.step_keys);
    const u64 merges = tiling.shape.layers + ceil_div(tiling.most_segments, tiling.merge_lanes);
    return matrix_roundings(schedule.matrix) * static_cast<double>(steps * schedule.unroll) +
           rescale_roundings * static_cast<double>(steps + merges) + fixed_roundings;
}

Problem with_lengths_from(const HostBuffers& buffers, const Problem& problem) {
    Problem live = problem;
    if (problem.device_lengths) {
        const Tensors tensors(problem, buffers);
        std::vector<u64>& lengths = live.kv_lens.emplace();
        for (u64 sequence = 0; sequence < problem.batch; ++sequence) {
            lengths.push_back(tensors.live_keys(sequence).end);
        }
    }
    return live;
}

/// A masked key adds zero times its value, and a score of +inf is taken from itself, so an infinity may come out as
/// NaN.
bool accepts(const Expected& expected, double result, const Codec<double>& codec, bool may_be_nan) {
    return expected.accepts(result, codec) || (may_be_nan && std::isnan(result));
}

class AttentionReference final : public Reference {
public:
    AttentionReference(const Problem& problem, const HostBuffers& buffers, Origin origin)
        : problem_(with_lengths_from(buffers, problem)), buffers_(buffers), tensors_(problem_, buffers),
          origin_(origin), solution_(problem_, tensors_, origin, false) {}

    [[nodiscard]] std::optional<std::string> find_error(const Plan& plan, const HostBuffers& buffers) const override {
        const Solution& solution = solution_for(plan);
        const double depth = rounding_depth(problem_, plan);
        const u64 rows = tensors_.rows();
        const u64 width = problem_.value_dim();
        const Codec<double>& codec = tensors_.q.codec;
        const std::byte* const outputs = buffers[tensors_.buffer_named("output")].data();
        for (u64 at = 0; at < rows * width; ++at) {
            const double result = codec.read(outputs + at * size_of(problem_.dtype));
            const Expected expected = solution.output(at, depth);
            if (!accepts(expected, result, codec, std::isinf(expected.value))) {
                return describe(fmt::format("output {}", at % width), at / width, result, expected);
            }
        }
        const Codec<double> floats(DType::f32);
        for (u64 row = 0; problem_.lse && row < rows; ++row) {
            const double result = floats.read(buffers[tensors_.buffer_named("lse")].data() + row * sizeof(float));
            const Expected expected = solution.lse(row, depth);
            if (!accepts(expected, result, floats, expected.value == HUGE_VAL)) {
                return describe("the lse", row, result, expected);
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::vector<Probe> probes(const Plan& plan, u64 most) const override {
        return make_probes(problem_, buffers_, plan, most);
    }

    [[nodiscard]] std::optional<Operation> problem_to_generate() const override { return problem_; }

private:
    [[nodiscard]] const Solution& solution_for(const Plan& plan) const {
        if (has_unknown_order(plan) || !flushes_subnormals(plan.device, plan.schedule.as<Schedule>().matrix)) {
            return solution_;
        }
        return flushed_ ? *flushed_ : flushed_.emplace(problem_, tensors_, origin_, true);
    }

    [[nodiscard]] std::string describe(std::string_view what, u64 row, double result, const Expected& expected) const {
        const auto [sequence, token, head] = tensors_.row_at(row);
        return fmt::format("{} of sequence {}, {}head {} is {}, not {}{}", what, sequence,
                           problem_.q_len ? fmt::format("token {}, ", token) : "", head, format_value(result),
                           format_value(expected.value), within(expected.tolerance()));
    }

    Problem problem_;
    const HostBuffers& buffers_;
    Tensors tensors_;
    Origin origin_;
    Solution solution_;
    mutable std::optional<Solution> flushed_; ///< Made when a plan first needs it.
};

} // namespace

std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin origin) {
    return std::make_unique<AttentionReference>(problem, buffers, origin);
}

Checker checker() { return Checker::of<Problem>(); }

} // namespace splitplan::attention
