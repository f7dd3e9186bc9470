#pragma once

#include "splitplan/plan/plan.hpp"
#include "splitplan/verify/elements.hpp"
#include "splitplan/verify/reduce/totals.hpp"
#include "splitplan/verify/reference.hpp"

namespace splitplan::reduce {

/// Decides whether an output element is what a plan may give for a total. Each call returns the value that was
/// expected, as text, if it is not.
class Judge {
public:
    using Verdict = std::optional<std::string>;

    Judge(const Problem& problem, const Plan& plan, Origin origin);

    [[nodiscard]] Verdict operator()(const RealSum& total, const std::byte* result) const;
    [[nodiscard]] Verdict operator()(const ComplexSum& total, const std::byte* result) const;
    [[nodiscard]] Verdict operator()(const RealProduct& total, const std::byte* result) const;
    [[nodiscard]] Verdict operator()(const ComplexProduct& total, const std::byte* result) const;
    [[nodiscard]] Verdict operator()(const TrueCount& total, const std::byte* result) const;

    template <bool Multiplies>
    [[nodiscard]] Verdict operator()(const IntegerTotal<Multiplies>& total, const std::byte* result) const {
        return wrapped(total.total, result);
    }

    template <class Wide, bool Largest>
    [[nodiscard]] Verdict operator()(const Selection<Wide, Largest>& total, const std::byte* result) const {
        return is_arg(op_) ? exactly(kernels::u128{total.position}, result) : exactly(total.best, result);
    }

private:
    /// A float and how far from it a result may be before its last rounding.
    struct Expected {
        double value = 0;
        double tolerance = 0;
    };

    [[nodiscard]] Expected expect(const RealSum& total) const;
    [[nodiscard]] double product_tolerance(long double magnitude, u64 roundings) const;
    [[nodiscard]] Verdict near(Expected real, Expected imag, const std::byte* result) const;
    [[nodiscard]] Verdict wrapped(kernels::u128 total, const std::byte* result) const;
    [[nodiscard]] Verdict exactly(double value, const std::byte* result) const;
    [[nodiscard]] Verdict exactly(kernels::i128 value, const std::byte* result) const;
    [[nodiscard]] Verdict exactly(kernels::u128 value, const std::byte* result) const;

    Op op_;
    DType output_;
    DType accumulator_;
    u64 length_;
    double depth_; ///< The most roundings between an element and the result.
    bool zero_mean_;
    Codec<kernels::c128> complex_;
    Codec<kernels::i128> signed_;
    Codec<kernels::u128> unsigned_;
    Codec<kernels::u128> wrap_;
};

} // namespace splitplan::reduce
