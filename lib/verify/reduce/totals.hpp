#pragma once

// The host's running totals. Each takes elements in rising position with `add`, and a later range with `merge`.
// They share no logic with the kernels' reductions.

#include "splitplan/kernels/core/numbers.hpp"
#include "splitplan/plan/arithmetic.hpp"

#include <cmath>
#include <complex>

namespace splitplan::reduce {

/// A sum with about twice the precision of double, and what its rounding error in a kernel scales with.
struct RealSum {
    using Wide = double;
    double sum = 0;
    double magnitudes = 0;
    double squares = 0;
    double lost = 0; ///< Beside `sum`, the two would share a vector, and each addition would wait for the correction.

    void add(double value, u64 /*position*/) { merge({value, std::abs(value), value * value, 0}); }

    void merge(const RealSum& later) {
        const double total = sum + later.sum; // Knuth's two-sum.
        const double taken = total - sum;
        lost += (sum - (total - taken)) + (later.sum - taken) + later.lost;
        sum = total;
        magnitudes += later.magnitudes;
        squares += later.squares;
    }

    [[nodiscard]] double value() const { return std::isfinite(sum) ? sum + lost : sum; }
};

struct ComplexSum {
    using Wide = kernels::c128;
    RealSum real;
    RealSum imag;

    void add(Wide value, u64 position) {
        real.add(value.real, position);
        imag.add(value.imag, position);
    }

    void merge(const ComplexSum& later) {
        real.merge(later.real);
        imag.merge(later.imag);
    }
};

/// `Number` is `long double` or its complex.
template <class WideType, class Number>
struct Product {
    using Wide = WideType;
    Number product = 1;
    u64 roundings = 0; ///< Factors other than the units, which multiply exactly.

    void add(double value, u64 /*position*/) { merge({value, std::abs(value) == 1 ? 0U : 1U}); }

    void add(kernels::c128 value, u64 /*position*/) {
        const bool unit = value.real * value.imag == 0 && std::abs(value.real + value.imag) == 1;
        merge({{value.real, value.imag}, unit ? 0U : 1U});
    }

    void merge(const Product& later) {
        product *= later.product;
        roundings += later.roundings;
    }
};

using RealProduct = Product<double, long double>;
using ComplexProduct = Product<kernels::c128, std::complex<long double>>;

/// Modulo 2^128, which every narrower wrap follows from.
template <bool Multiplies>
struct IntegerTotal {
    using Wide = kernels::u128;
    Wide total = Multiplies ? 1 : 0;

    void add(Wide value, u64 /*position*/) { total = Multiplies ? total * value : total + value; }
    void merge(const IntegerTotal& later) { add(later.total, 0); }
};

/// The first of the best elements; a NaN is the best.
template <class WideType, bool Largest>
struct Selection {
    using Wide = WideType;
    static constexpr u64 nowhere = ~u64{0};
    Wide best{};
    u64 position = nowhere;

    void add(Wide value, u64 at) {
        const bool better = Largest ? value > best : value < best;
        if (position == nowhere || better || (kernels::is_nan(value) && !kernels::is_nan(best))) {
            best = value;
            position = at;
        }
    }

    void merge(const Selection& later) {
        if (later.position != nowhere) {
            add(later.best, later.position);
        }
    }
};

struct TrueCount {
    using Wide = double;
    u64 count = 0;

    void add(double value, u64 /*position*/) { count += value != 0 ? 1 : 0; }
    void merge(const TrueCount& later) { count += later.count; }
};

} // namespace splitplan::reduce
