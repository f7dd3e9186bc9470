#include "lib/ops/attention/reference/weights.hpp"

#include "lib/reference/tolerance.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace splitplan::attention {

namespace {

/// In roundoffs of f32. A kernel's tanh is least exact where it changes from a series to a quotient.
constexpr double tanh_roundings = 48;
/// The approximate exp2, and the rounding of its argument once that holds the weights' scale.
constexpr double exp_roundings = 48;
/// The scale's own rounding, the multiplication by it, and the sum of a score's two chains.
constexpr double scale_roundings = 32;

struct Score {
    double value = 0;
    double error = 0;
};

double overflowed(double value) {
    return std::abs(value) > std::numeric_limits<float>::max() ? std::copysign(HUGE_VAL, value) : value;
}

/// Queries in bf16 meet an 8-bit cache in f16, scaled so that the largest element of each is at least 2^14.
double least_normal_query(const Problem& problem, std::span<const double> query) {
    if (problem.dtype == operand_dtype(problem)) {
        return least_normal(problem.dtype);
    }
    const double largest = std::abs(std::ranges::max(query, {}, [](double value) { return std::abs(value); }));
    return std::max(largest, 0x1p-110) * 0x1p-14 * least_normal(DType::f16);
}

class Scorer {
public:
    Scorer(const Problem& problem, std::span<const double> query, bool flushes)
        : query_(query), scale_(score_scale(problem)), cap_(problem.softcap.value_or(0)),
          normal_(least_normal(operand_dtype(problem))), query_normal_(least_normal_query(problem, query)),
          depth_(matrix_roundings(MatrixUnit::mma) / 16 * static_cast<double>(query.size()) + scale_roundings),
          flushes_(flushes), converts_(problem.dtype != operand_dtype(problem)) {}

    /// A score that f32 cannot hold is infinite, as in PyTorch. Unlike `inner_product`, `transform_reduce` may add in
    /// any order, and so several terms at once.
    [[nodiscard]] Score of(std::span<const double> key) const {
        const double dot = std::transform_reduce(key.begin(), key.end(), query_.begin(), 0.0);
        Score score{overflowed(scale_ * overflowed(dot)), 0};
        if (std::isfinite(score.value)) {
            score.error = std::abs(scale_) * dot_error(key);
        }
        return cap_ == 0 ? score : capped(score);
    }

private:
    /// A matrix unit aligns products by their operands' exponents, so it takes a subnormal to be as large as a normal.
    [[nodiscard]] double dot_error(std::span<const double> key) const {
        const auto sum = [&](auto term) {
            return std::transform_reduce(key.begin(), key.end(), query_.begin(), 0.0, std::plus{}, term);
        };
        const auto magnitude = [normal = normal_, query_normal = query_normal_](double k, double q) {
            return (std::abs(k) + normal) * (std::abs(q) + query_normal);
        };
        const auto flushed = [&](double k, double q) {
            return std::abs(k) < normal_ || std::abs(q) < query_normal_ ? std::abs(k * q) : 0;
        };
        return summing_error(depth_, sum(magnitude)) + (flushes_ || converts_ ? sum(flushed) : 0);
    }

    [[nodiscard]] Score capped(Score score) const {
        const double value = cap_ * std::tanh(score.value / cap_);
        const double nearest = std::max(std::abs(value) - score.error, 0.0) / cap_; // At most tanh anywhere in reach.
        return {value, score.error * (1 - nearest * nearest) + tanh_roundings * f32_roundoff * std::abs(value)};
    }

    std::span<const double> query_;
    double scale_;
    double cap_;
    double normal_;
    double query_normal_;
    double depth_;
    bool flushes_;
    bool converts_; ///< Whether q is rounded to another type, which is exact but for subnormals.
};

/// For finite `row_max`. The weights and errors are left relative to the row max's weight.
void exponentiate(std::span<const Score> scores, double row_max, Weights& weights) {
    weights.least_total = 0;
    for (std::size_t at = 0; at < scores.size(); ++at) {
        const double below = row_max - scores[at].value;
        if (std::isinf(below)) {
            continue;
        }
        const double drift = scores[at].error + f32_roundoff * (exp_roundings + 4 * below);
        const double weight = std::exp(-below);
        const bool slight = drift < 0.5; // Then 1 - x <= exp(-x), and exp(x) <= 1 + x + x^2.
        const double error = slight ? weight * drift * (1 + drift) : std::exp(std::min(drift - below, 200.0));
        weights.keys[at] = {weight, error};
        weights.least_total += weight * (slight ? 1 - drift : std::exp(-drift));
        weights.lse_error = std::max(weights.lse_error, drift);
    }
}

Weights softmax_of(std::span<const Score> scores) {
    double row_max = -HUGE_VAL;
    for (const Score& score : scores) {
        row_max = score.value > row_max || std::isnan(score.value) ? score.value : row_max;
    }
    Weights weights;
    weights.lse = row_max;
    weights.keys.assign(scores.size(), {row_max < HUGE_VAL ? 0.0 : NAN, 0});
    if (!std::isfinite(row_max)) {
        return weights;
    }
    exponentiate(scores, row_max, weights);
    const double total = std::transform_reduce(weights.keys.begin(), weights.keys.end(), 0.0, std::plus{},
                                               [](const Weights::Key& key) { return key.weight; });
    weights.largest = 1 / total;
    for (Weights::Key& key : weights.keys) {
        key = {key.weight * weights.largest, key.error * weights.largest};
        weights.total_error += key.error;
    }
    weights.least_total *= weights.largest;
    weights.lse += std::log(total);
    weights.lse_error =
        std::min(weights.lse_error, std::max(std::log1p(weights.total_error), -std::log(weights.least_total)));
    return weights;
}

} // namespace

Weights weigh(const Problem& problem, const Tensors& tensors, const QueryRow& row, bool flushes) {
    std::vector<double> query(problem.head_dim);
    std::vector<double> elements(problem.head_dim);
    tensors.read_row(tensors.q, tensors.query_offset(row), query);
    const Scorer scorer(problem, query, flushes);
    std::vector<Score> scores;
    const auto [first, end] = tensors.visible_keys(row);
    for (u64 key = first; key < end; ++key) {
        tensors.read_row(tensors.k, tensors.key_offset(tensors.k, row.sequence, row.head / problem.group(), key),
                         elements);
        scores.push_back(scorer.of(elements));
    }
    if (problem.sinks) {
        const double sink = tensors.sink(row.head);
        scores.push_back({sink, 4 * f32_roundoff * std::abs(sink)}); // It is multiplied into base 2.
    }
    Weights weights = softmax_of(scores);
    weights.keys.resize(end - first);
    weights.uniform = std::ranges::count(query, 0) == std::ssize(query);
    return weights;
}

} // namespace splitplan::attention
