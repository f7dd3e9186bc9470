#pragma once

#include "kernels/core/vector.hpp"
#include "kernels/reduce/arg_reductions.hpp"
#include "kernels/reduce/bfloat_products.hpp"
#include "kernels/reduce/log_sum_exp.hpp"
#include "kernels/reduce/moments.hpp"
#include "kernels/reduce/norm.hpp"
#include "kernels/reduce/unpacked.hpp"

namespace splitplan::kernels {

/// One thread's running reduction over vectors of neighbouring elements, which must come in rising position. Their
/// `Element` is the input's type, or the one that it is `unpacked` to.
template <class Reduction, int Width>
class VectorFolder {
public:
    using State = typename Reduction::State;

    template <class Element, class Index>
    SPLITPLAN_FN void add(const Vector<Element, Width>& packed, Index first) {
        const auto vector = unpacked(packed);
        if constexpr (Reduction::form == Form::statistic) {
            state_ = Reduction::absorb(state_, reals_of<typename Reduction::Real>(vector));
        } else if constexpr (Width == 1) {
            state_ = Reduction::merge(state_, Reduction::lift(vector[0], first));
        } else {
            const State whole = merge_pairwise<0, Width>([&](int at) { return Reduction::lift(vector[at], at); },
                                                         [](State a, State b) { return Reduction::merge(a, b); });
            state_ = Reduction::merge(state_, Reduction::relocate(whole, 1, first));
        }
    }

    [[nodiscard]] SPLITPLAN_FN State state() const { return state_; }

private:
    State state_ = Reduction::identity();
};

/// A lone element costs one exponential as a merge, and two if it is absorbed.
template <class In, class Real, class Out>
class VectorFolder<LogSumExp<In, Real, Out>, 1> {
    using Reduction = LogSumExp<In, Real, Out>;

public:
    template <class Index>
    SPLITPLAN_FN void add(const Vector<In, 1>& vector, Index /*first*/) {
        state_ = Reduction::merge(state_, {convert<Real>(vector[0]), 1});
    }

    [[nodiscard]] SPLITPLAN_FN typename Reduction::State state() const { return state_; }

private:
    typename Reduction::State state_ = Reduction::identity();
};

template <class In, class Real, class Out, u64 Scale, bool Root, int Width>
class VectorFolder<Variance<In, Real, Out, Scale, Root>, Width> {
    using Reduction = Moments<In, Real, Out>;

public:
    template <class Index>
    SPLITPLAN_FN void add(const Vector<In, Width>& vector, Index /*first*/) {
        state_ = Reduction::absorb(Reduction::started_at(state_, convert<Real>(vector[0])), reals_of<Real>(vector));
        loose_ = (loose_ + Width) % recentring_period;
        if (Width >= recentring_period || loose_ == 0) {
            state_ = Reduction::recentred(state_);
        }
    }

    [[nodiscard]] SPLITPLAN_FN typename Reduction::State state() const { return state_; }

private:
    typename Reduction::State state_ = Reduction::identity();
    u32 loose_ = 0; ///< Elements since the centre moved.
};

/// Tracks only which vector is best, by its plain value; it looks inside that one, and ranks it, at the end.
template <class In, bool Largest, class Index, class Out, bool Last, int Width>
class VectorFolder<ArgSelect<In, Largest, Index, Out, Last>, Width> {
    using Reduction = ArgSelect<In, Largest, Index, Out, Last>;
    using Value = Widened<In>;
    using Order = Extreme<Value, Largest>;

public:
    template <class Element>
    SPLITPLAN_FN void add(const Vector<Element, Width>& vector, Index first) {
        const auto elements = unpacked(vector);
        const auto value = merge_pairwise<0, Width>([&](int at) { return widen(elements[at]); },
                                                    [](Value a, Value b) { return better(a, b); });
        if (Last ? !Order::beats(best_, value) : Order::beats(value, best_)) {
            best_ = value;
            first_ = first;
            if constexpr (Width > 1) {
                holder_ = vector;
            }
        }
    }

    [[nodiscard]] SPLITPLAN_FN typename Reduction::State state() const {
        const auto elements = unpacked(holder_);
        const u32 within = merge_pairwise<0, Width>(
            [&](int at) {
                const auto value = widen(elements[at]);
                return value == best_ || is_nan(value) ? static_cast<u32>(at) : u32{Last ? 0 : Width - 1};
            },
            [](u32 a, u32 b) { return Last ? greater(a, b) : lesser(a, b); });
        return {first_ + within, rank_of<Largest>(best_)};
    }

private:
    /// Either zero will do, which is cheaper where `Order` is not one instruction.
    static SPLITPLAN_FN Widened<In> better(Widened<In> a, Widened<In> b) {
        return is_same<In, f64> ? (Order::beats(b, a) ? b : a) : Order{}(a, b);
    }

    Widened<In> best_ = widen(Reduction::neutral());
    Index first_ = 0;
    Vector<In, Width> holder_ = Vector<In, Width>::filled(Reduction::neutral());
};

/// Normalises once in several factors. Where loops are unrolled, the count of them is known at compile time.
template <class In, class Fraction, class Exponent, class Out, int Width>
class ProductFolder {
    using Reduction = Product<In, Fraction, Exponent, Out>;
    using Factor = Scaled<Fraction>;
    static constexpr int group = Width < Reduction::loose_factors ? Width : Reduction::loose_factors;

public:
    template <class Element, class Index>
    SPLITPLAN_FN void add(const Vector<Element, Width>& packed, Index /*first*/) {
        const auto vector = unpacked(packed);
        SPLITPLAN_UNROLL
        for (int first = 0; first < Width; first += group) {
            const Factor factor =
                merge_pairwise<0, group>([&](int at) { return Reduction::factor(vector[first + at]); },
                                         [](Factor a, Factor b) { return a * b; });
            value_ = value_ * with_exponent_type<Exponent>(factor);
            loose_ = (loose_ + group) % Reduction::loose_factors;
            if (loose_ == 0) {
                value_ = normalised(value_);
            }
        }
    }

    [[nodiscard]] SPLITPLAN_FN typename Reduction::State state() const {
        return Reduction::pack(loose_ == 0 ? value_ : normalised(value_));
    }

private:
    typename Reduction::Value value_ = Reduction::unpack(Reduction::identity());
    u32 loose_ = 0; ///< Factors since `value_` was normalised.
};

template <class In, class Fraction, class Exponent, class Out, int Width>
class VectorFolder<Product<In, Fraction, Exponent, Out>, Width>
    : public Conditional<Product<In, Fraction, Exponent, Out>::form == Form::bfloat_product && Width != 1,
                         BFloatProducts<Product<In, Fraction, Exponent, Out>, Width, false>,
                         ProductFolder<In, Fraction, Exponent, Out, Width>> {};

} // namespace splitplan::kernels
