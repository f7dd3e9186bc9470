#include "lib/ops/normalisation/reference/reference.hpp"

#include "lib/base/host/parallel.hpp"
#include "lib/ops/normalisation/reference/solved_row.hpp"
#include "lib/ops/normalisation/tiling.hpp"
#include "lib/ops/reduce/reference/axis_list.hpp"
#include "lib/ops/reduce/reference/reference.hpp"
#include "lib/reference/any_order.hpp"
#include "lib/reference/noise.hpp"

#include <map>
#include <mutex>

namespace splitplan::normalisation {

namespace {

constexpr u64 row_elements_per_task = u64{1} << 16;

Precision precision_of(const Problem& problem, const Plan& plan) {
    constexpr u64 tree_roundings = 32; // The shuffles, and the steps from the statistic to a result.
    const Setting setting(problem, plan.problem.constraints, plan.device);
    u64 chain = plan.split.length;
    if (!has_unknown_order(plan)) {
        const auto& schedule = plan.schedule.as<Schedule>();
        const Tiling tiling = tile(setting, plan.split, schedule);
        chain = tiling.loads * tiling.depth + tiling.parts + plan.split.splits * tiling.joined / tiling.merge_lanes;
    }
    const double depth = real(chain + tree_roundings);
    const DType type = setting.state.carrier;
    return {unit_roundoff(type), least_normal(type), depth,
            reduce::exponential_sum_roundoffs(depth, plan.split.length)};
}

/// Where the elements of the input, or of the output, lie.
class RowLayout {
public:
    explicit RowLayout(const reduce::Problem& statistic)
        : rows(statistic, false), positions(statistic, true), element_bytes_(size_of(statistic.dtype)) {}

    /// In bytes.
    [[nodiscard]] u64 offset(u64 row, u64 position) const {
        return (rows.offset(row) + positions.offset(position)) * element_bytes_;
    }

    reduce::AxisList rows;
    reduce::AxisList positions;

private:
    u64 element_bytes_;
};

class RowsReference final : public Reference {
public:
    RowsReference(const Problem& problem, const HostBuffers& buffers)
        : problem_(problem), buffers_(buffers), codec_(problem.dtype), input_(statistic_of(problem)),
          output_(statistic_of(problem, true)), length_(input_.positions.count()),
          rows_(length_ == 0 ? 0 : input_.rows.count()) {
        parallel_for(rows_.size(), ceil_div(row_elements_per_task, std::max<u64>(length_, 1)), [&](u64 first, u64 end) {
            for (u64 row = first; row < end; ++row) {
                rows_[row] = SolvedRow::of(problem, length_, [&](u64 position) { return element(row, position); });
            }
        });
    }

    [[nodiscard]] std::optional<std::string> find_error(const Plan& plan, const HostBuffers& buffers) const override {
        const Precision precision = precision_of(problem_, plan);
        std::mutex mutex;
        std::map<u64, std::string> errors;
        parallel_for(rows_.size() * length_, row_elements_per_task, [&](u64 first, u64 end) {
            for (u64 number = first; number < end; ++number) {
                const u64 row = number / length_;
                const u64 position = number % length_;
                const Expected expected =
                    rows_[row].expect(problem_.op, precision, element(row, position), factor(0, position).value_or(1),
                                      factor(1, position).value_or(0));
                const double result = codec_.read(buffers.back().data() + output_.offset(row, position));
                if (!expected.accepts(result, codec_)) {
                    const std::scoped_lock lock(mutex);
                    errors[number] =
                        fmt::format("element {} of row {} is {}, not {}{}", position, row, format_value(result),
                                    format_value(expected.value), within(expected.tolerance()));
                    return;
                }
            }
        });
        return errors.empty() ? std::nullopt : std::optional(errors.begin()->second);
    }

    /// A NaN at an end of a chunk must reach the element half a row away.
    [[nodiscard]] std::vector<Probe> probes(const Plan& plan, u64 most) const override {
        std::vector<Probe> probes;
        if (rows_.empty()) {
            return probes;
        }
        for (const auto& [position, split] : chunk_ends(plan.split, most)) {
            const u64 row = noise(0, probes.size()) % rows_.size();
            probes.push_back({.input = {0, input_.offset(row, position)},
                              .planted = codec_.bytes_of(NAN),
                              .output = {buffers_.size() - 1, output_.offset(row, (position + length_ / 2) % length_)},
                              .effect = Probe::Effect::not_a_number,
                              .split = split});
        }
        return probes;
    }

    [[nodiscard]] std::optional<Operation> problem_to_generate() const override { return problem_; }

private:
    [[nodiscard]] double element(u64 row, u64 position) const {
        return codec_.read(buffers_.front().data() + input_.offset(row, position));
    }

    [[nodiscard]] std::optional<double> factor(u64 number, u64 position) const {
        if (number >= factors_of(problem_.op)) {
            return std::nullopt;
        }
        return codec_.read(buffers_[1 + number].data() + position * size_of(problem_.dtype));
    }

    Problem problem_;
    const HostBuffers& buffers_;
    Codec<double> codec_;
    RowLayout input_;
    RowLayout output_;
    u64 length_;
    std::vector<SolvedRow> rows_;
};

} // namespace

void generate_inputs(const Problem& problem, HostBuffers& buffers, u64 seed) {
    for (u64 input = 0; input <= factors_of(problem.op); ++input) {
        reduce::fill_randomly(problem.dtype, buffers[input], noise(seed, input));
    }
}

std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin /*origin*/) {
    return std::make_unique<RowsReference>(problem, buffers);
}

Checker checker() { return Checker::of<Problem>(); }

} // namespace splitplan::normalisation
