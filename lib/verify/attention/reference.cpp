#include "splitplan/verify/attention/reference.hpp"

#include "splitplan/runtime/parallel.hpp"
#include "splitplan/verify/attention/tensors.hpp"

#include <cmath>

namespace splitplan::attention {

namespace {

constexpr double f32_roundoff = 0x1p-24;
constexpr double least_f16_step = 0x1p-24;

/// Independent errors, each within its bound, add up to less than this many times the bounds' root sum of squares.
constexpr double deviations = 4;

struct Expected {
    double value = 0;
    double tolerance = 0;

    [[nodiscard]] bool accepts(double result) const {
        // A masked key adds zero times its value, so an infinite value may come out as NaN.
        return std::isfinite(value) ? std::abs(result - value) <= tolerance : result == value || std::isnan(result);
    }
};

/// One head's weights, which add up to 1.
struct Weights {
    std::vector<double> of_key;
    double largest = 0;
    double score_error = 0; ///< The most by which f32 arithmetic can miss a score.
    double lse = -HUGE_VAL;
};

/// Unlike `inner_product`, this may add in any order, and so several terms at once.
double dot(std::span<const double> a, std::span<const double> b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

double norm(std::span<const double> row) { return std::sqrt(dot(row, row)); }

class AttentionReference final : public Reference {
public:
    AttentionReference(Problem problem, const HostBuffers& buffers, Origin origin)
        : problem_(std::move(problem)), buffers_(buffers), tensors_(problem_, buffers), origin_(origin),
          outputs_(problem_.batch * problem_.heads * problem_.head_dim), lses_(problem_.batch * problem_.heads) {
        parallel_for(lses_.size(), 1, [&](u64 row, u64 /*end*/) { solve(row / problem_.heads, row % problem_.heads); });
    }

    [[nodiscard]] std::optional<std::string> find_error(const Plan& /*plan*/,
                                                        const HostBuffers& buffers) const override {
        for (u64 at = 0; at < outputs_.size(); ++at) {
            const double result = tensors_.codec().read(buffers[Tensors::output].data() + at * size_of(problem_.dtype));
            if (!outputs_[at].accepts(result)) {
                return describe(fmt::format("output {}", at % problem_.head_dim), at / problem_.head_dim, result,
                                outputs_[at]);
            }
        }
        const Codec<double> floats(DType::f32);
        for (u64 row = 0; problem_.lse && row < lses_.size(); ++row) {
            const double result = floats.read(buffers.back().data() + row * sizeof(float));
            if (lses_[row].value == -HUGE_VAL ? result != -HUGE_VAL : !lses_[row].accepts(result)) {
                return describe("the lse", row, result, lses_[row]);
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::vector<Probe> probes(const Plan& plan, u64 most) const override {
        return origin_ == Origin::generated ? make_probes(problem_, buffers_, plan, most) : std::vector<Probe>{};
    }

private:
    [[nodiscard]] std::string describe(std::string_view what, u64 row, double result, const Expected& expected) const {
        return fmt::format("{} of sequence {}, head {} is {:.7g}, not {:.7g} within {:.2g}", what, row / problem_.heads,
                           row % problem_.heads, result, expected.value, expected.tolerance);
    }

    /// The error of adding `count` terms in f32, relative to their magnitudes. Matrix units truncate, hence the 2.
    [[nodiscard]] double summing_error(u64 count) const {
        const auto terms = static_cast<double>(count);
        return 2 * f32_roundoff * (8 + (origin_ == Origin::generated ? std::sqrt(terms) : terms));
    }

    [[nodiscard]] Weights weigh(u64 sequence, u64 head) const {
        std::vector<double> query(problem_.head_dim);
        std::vector<double> row(problem_.head_dim);
        tensors_.read_row(Tensors::q, tensors_.head_offset(sequence, head), query);
        const double scale = problem_.scale.value_or(1);
        Weights weights;
        double peak = -HUGE_VAL;
        double longest_key = 0;
        for (u64 key = tensors_.first_key(sequence); key < tensors_.end_key(sequence); ++key) {
            tensors_.read_row(Tensors::k, tensors_.key_offset(sequence, head / problem_.group(), key), row);
            const double score = scale * dot(row, query);
            const double cap = problem_.softcap.value_or(0);
            peak = std::max(peak, weights.of_key.emplace_back(cap != 0 ? cap * std::tanh(score / cap) : score));
            longest_key = std::max(longest_key, norm(row));
        }
        double total = 0;
        for (double& weight : weights.of_key) {
            weight = weight == -HUGE_VAL ? 0 : std::exp(weight - peak);
            total += weight;
        }
        weights.largest = total == 0 ? 0 : 1 / total;
        std::ranges::for_each(weights.of_key, [&](double& weight) { weight *= weights.largest; });
        weights.lse = peak + std::log(total);
        const double largest_score = std::abs(scale) * norm(query) * longest_key;
        weights.score_error = summing_error(problem_.head_dim) * (1 + (largest_score > 0 ? largest_score : 0));
        return weights;
    }

    /// Kernels round each weight to the element type before they multiply, and that is most of their error.
    void solve(u64 sequence, u64 head) {
        const Weights weights = weigh(sequence, head);
        const double roundoff = unit_roundoff(problem_.dtype);
        const double least_step = problem_.dtype == DType::f16 ? least_f16_step : 0x1p-126;
        const double arithmetic_error = 2 * weights.score_error + summing_error(weights.of_key.size());
        const u64 dims = problem_.head_dim;
        std::vector<double> row(dims);
        std::vector<double> sums(dims);
        std::vector<double> magnitudes(dims);
        std::vector<double> bounds(dims);
        std::vector<double> squared_bounds(dims);
        u64 key = tensors_.first_key(sequence);
        for (const double weight : weights.of_key) {
            tensors_.read_row(Tensors::v, tensors_.key_offset(sequence, head / problem_.group(), key++), row);
            const double rounding = std::max(roundoff * weight, least_step * weights.largest);
            for (u64 dim = 0; dim < dims; ++dim) {
                const double size = std::abs(row[dim]);
                sums[dim] += weight * row[dim];
                magnitudes[dim] += weight * size;
                bounds[dim] += rounding * size;
                squared_bounds[dim] += rounding * size * rounding * size;
            }
        }
        const u64 number = sequence * problem_.heads + head;
        for (u64 dim = 0; dim < dims; ++dim) {
            const double likely = origin_ == Origin::generated ? deviations * std::sqrt(squared_bounds[dim]) : HUGE_VAL;
            const double error = std::min(bounds[dim], likely) + arithmetic_error * magnitudes[dim];
            const double last_rounding = std::max(roundoff * (std::abs(sums[dim]) + error), least_step);
            outputs_[number * dims + dim] = {sums[dim], weights.of_key.empty() ? 0 : error + last_rounding};
        }
        lses_[number] = {weights.lse, arithmetic_error};
    }

    Problem problem_;
    const HostBuffers& buffers_;
    Tensors tensors_;
    Origin origin_;
    std::vector<Expected> outputs_;
    std::vector<Expected> lses_;
};

} // namespace

std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin origin) {
    return std::make_unique<AttentionReference>(problem, buffers, origin);
}

} // namespace splitplan::attention
