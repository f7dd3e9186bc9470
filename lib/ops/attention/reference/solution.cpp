#include "lib/ops/attention/reference/solution.hpp"

#include "lib/base/host/parallel.hpp"
#include "lib/ops/attention/reference/weights.hpp"

namespace splitplan::attention {

namespace {

/// Independent errors, each within its bound, add up to less than this many times the bounds' root sum of squares.
constexpr double deviations = 4;

/// A kernel must scale its weights by at least this before it rounds them to f16, so that faint ones count.
constexpr double f16_weight_scale = 0x1p14;

/// The approximate log2 of a total, in roundoffs of f32.
constexpr double log_roundings = 128;

/// The most that rounding a weight to the element type changes it by.
class WeightRounding {
public:
    WeightRounding(DType type, const Weights& weights, bool flushes)
        : roundoff_(weights.uniform ? 0 : unit_roundoff(type)),
          faint_(weights.largest * least_normal(type) / (type == DType::f16 ? f16_weight_scale : 1)),
          // The approximate exp2 flushes where the wider types end.
          step_(flushes || type != DType::f16 ? faint_ : 2 * unit_roundoff(type) * faint_) {}

    [[nodiscard]] double of(double weight) const {
        return weight < 2 * faint_ ? std::min(step_, 2 * weight) + roundoff_ * weight : roundoff_ * weight;
    }

private:
    double roundoff_;
    double faint_; ///< Weights below this are subnormal.
    double step_;
};

/// Sums over the keys, for each element of a head.
struct Terms {
    explicit Terms(u64 dims)
        : sums(dims), magnitudes(dims), squares(dims), errors(dims), squared_errors(dims), flushed(dims),
          largest(dims) {}

    void add(std::span<const double> values, double weight, double error) {
        for (std::size_t dim = 0; dim < values.size(); ++dim) {
            const double size = std::abs(values[dim]);
            sums[dim] += weight * values[dim];
            magnitudes[dim] += weight * size;
            errors[dim] += error * size;
        }
    }

    void add_squares(std::span<const double> values, double weight, double error) {
        for (std::size_t dim = 0; dim < values.size(); ++dim) {
            const double square = values[dim] * values[dim];
            squares[dim] += weight * weight * square;
            squared_errors[dim] += error * error * square;
        }
    }

    void add_extremes(std::span<const double> values, double weight, double flushed_below) {
        for (std::size_t dim = 0; dim < values.size(); ++dim) {
            const double size = std::abs(values[dim]);
            flushed[dim] += size < flushed_below ? weight * size : 0;
            largest[dim] = std::max(largest[dim], size);
        }
    }

    std::vector<double> sums, magnitudes, squares, errors, squared_errors, flushed, largest;
};

} // namespace

Solution::Solution(const Problem& problem, const Tensors& tensors, Origin origin, bool flushes)
    : origin_(origin), flushes_(flushes), v_scale_(problem.v_scale), outputs_(tensors.rows() * problem.value_dim()),
      lses_(tensors.rows()) {
    parallel_for(lses_.size(), 1, [&](u64 row, u64 /*end*/) { solve(problem, tensors, row); });
}

void Solution::solve(const Problem& problem, const Tensors& tensors, u64 row) {
    const QueryRow query = tensors.row_at(row);
    const Weights weights = weigh(problem, tensors, query, flushes_);
    const WeightRounding rounding(operand_dtype(problem), weights, flushes_);
    const bool random = origin_ == Origin::generated && !tensors.repeats_keys(query.sequence);
    // Scores so large that f32 cannot rank them leave only the bound that an output is a mean of values.
    const bool unranked = weights.total_error > 0.5;
    const double normal = least_normal(operand_dtype(problem));

    std::vector<double> values(problem.value_dim());
    Terms terms(values.size());
    const u64 kv_head = query.head / problem.group();
    u64 key = tensors.visible_keys(query).first;
    for (const auto& [weight, score_error] : weights.keys) {
        tensors.read_row(tensors.v, tensors.key_offset(tensors.v, query.sequence, kv_head, key++), values);
        const double error = score_error + rounding.of(weight + score_error);
        terms.add(values, weight, error);
        if (random) {
            terms.add_squares(values, weight, error);
        }
        if (flushes_ || unranked) {
            terms.add_extremes(values, weight + error, flushes_ ? normal : 0);
        }
    }

    // A matrix unit takes a subnormal value to be as large as a normal one, and may flush a product below f32's range.
    const double underflow = weights.largest == 0 ? 0
                                                  : summing_error(matrix_roundings(MatrixUnit::mma), 16 * normal) +
                                                        static_cast<double>(weights.keys.size()) * weights.largest *
                                                            least_normal(DType::f32);
    for (u64 dim = 0; dim < values.size(); ++dim) {
        Output& output = outputs_[row * values.size() + dim];
        output.value = terms.sums[dim];
        output.magnitudes = terms.magnitudes[dim];
        double error = terms.errors[dim];
        if (random) {
            error = std::min(error, deviations * std::sqrt(terms.squared_errors[dim]));
            output.norm = std::sqrt(terms.squares[dim]);
        }
        error = (error + terms.flushed[dim] + weights.total_error * std::abs(output.value)) / weights.least_total;
        const double widest =
            std::abs(output.value) + (1 + 2 * unit_roundoff(operand_dtype(problem))) * terms.largest[dim];
        output.error = (unranked ? std::fmin(error, widest) : error) + underflow;
    }
    lses_[row] = {weights.lse, weights.lse_error};
}

Expected Solution::output(u64 number, double depth) const {
    const Output& output = outputs_[number];
    const double of_sum = std::isinf(output.norm) ? summing_error(depth, output.magnitudes)
                                                  : random_summing_error(depth, output.magnitudes, output.norm);
    const double of_total = summing_error(depth, std::abs(output.value));
    return Expected::around(v_scale_ * output.value, std::abs(v_scale_) * (output.error + of_sum + of_total));
}

Expected Solution::lse(u64 row, double depth) const {
    const auto [value, error] = lses_[row];
    return Expected::around(value, error + f32_roundoff * (depth + log_roundings + 4 * std::abs(value)));
}

} // namespace splitplan::attention
