#pragma once

// One row's statistic on the host, and what each of its results may be. docs/check.md argues the bounds.

#include "lib/ops/normalisation/problem.hpp"
#include "lib/ops/reduce/reference/statistics.hpp"
#include "lib/reference/tolerance.hpp"

namespace splitplan::normalisation {

/// The arithmetic that a plan does.
struct Precision {
    double roundoff = 0;
    double least_normal = 0;
    double depth = 0;                 ///< The most roundings between an element and its row's statistic.
    double exponential_roundoffs = 0; ///< Of a row's sum of exponentials.
};

class SolvedRow {
public:
    /// `element(position)` gives the row's values.
    template <class Element>
    static SolvedRow of(const Problem& problem, u64 length, Element element) {
        const auto total = [&](auto running) {
            for (u64 position = 0; position < length; ++position) {
                running.add(element(position), position);
            }
            return running;
        };
        const auto count = static_cast<long double>(length);
        const double eps = problem.dtype == DType::f64 ? problem.eps : static_cast<float>(problem.eps);
        SolvedRow row;
        if (problem.op == Op::rms_norm) {
            row.scale_ = 1 / std::sqrt(total(reduce::SquareSum{}).sum / count + eps);
        } else if (problem.op == Op::layer_norm) {
            const reduce::Deviations deviations = total(reduce::Deviations{});
            row.shift_ = deviations.first;
            row.rest_ = deviations.mean;
            row.scale_ = 1 / std::sqrt(deviations.squares / count + eps);
        } else {
            const reduce::ExponentialSum exponentials = total(reduce::ExponentialSum{});
            row.shift_ = exponentials.max;
            row.rest_ = std::isfinite(exponentials.max) ? std::log(exponentials.sum) : NAN;
        }
        return row;
    }

    [[nodiscard]] Expected expect(Op op, const Precision& precision, long double element, double weight,
                                  double bias) const {
        const long double shifted = element - shift_ - rest_;
        const long double normalised = shifted * scale_ * weight;
        const double tiny = 4 * precision.least_normal;
        const auto around = [&](long double value, long double roundoffs) {
            return Expected::around(value, precision.roundoff * roundoffs + tiny);
        };
        switch (op) {
        case Op::softmax: {
            const long double value = std::exp(shifted);
            return around(value, value == 0 ? 0 : value * (precision.exponential_roundoffs - 4 * shifted));
        }
        case Op::log_softmax:
            return around(shifted, precision.exponential_roundoffs - 4 * shifted);
        case Op::rms_norm:
            return around(normalised, precision.depth * std::abs(normalised));
        case Op::layer_norm:
            break;
        }
        // The mean errs by a share of the deviation, which the scale turns into at most that share of 1.
        return around(normalised + bias,
                      reduce::deviation_roundoffs(precision.depth) / 2 * (std::abs(normalised) + std::abs(weight)) +
                          2 * std::abs(bias));
    }

private:
    long double shift_ = 0;
    long double rest_ = 0; ///< Of the shift, which is too small to add to the first part.
    long double scale_ = 1;
};

} // namespace splitplan::normalisation
