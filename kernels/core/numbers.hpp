#pragma once

// The element types that C++ lacks, and conversion between all element types.

#include "kernels/core/float8.hpp"

namespace splitplan::kernels {

struct Half {
    u16 bits;
};

struct BFloat16 {
    u16 bits;
};

/// Any byte but zero is true.
struct Bool {
    u8 byte;
};

template <class Part>
struct alignas(2 * sizeof(Part)) Complex {
    Part real, imag;
};

using f16 = Half;
using bf16 = BFloat16;
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class T>
inline constexpr bool is_half = is_one_of<T, f16, bf16>;
template <class T>
inline constexpr bool is_float = is_one_of<T, f16, bf16, f32, f64> || is_float8<T>;
template <class T>
inline constexpr bool is_complex = is_one_of<T, c64, c128>;

/// The same value in a type that the hardware computes in. A function whose deduced type is named elsewhere is
/// `constexpr`, since nvcc's pass for the host drops any other's body.
template <class T>
SPLITPLAN_FN constexpr auto widen(T value) {
    if constexpr (is_same<T, f16>) {
        return half_to_float(value.bits);
    } else if constexpr (is_same<T, bf16>) {
        return reinterpret_bits<f32>(u32{value.bits} << 16);
    } else if constexpr (is_float8<T>) {
        return float8_to_float(value);
    } else if constexpr (is_same<T, Bool>) {
        return u32{value.byte != 0};
    } else if constexpr (is_integer<T> && sizeof(T) < 4) {
        return Conditional<is_signed_integer<T>, i32, u32>{value};
    } else {
        return value;
    }
}

template <class T>
using Widened = decltype(widen(T{}));

template <class T>
SPLITPLAN_FN bool is_nan(T value) {
    if constexpr (is_float<T>) {
        const auto wide = widen(value);
        return wide != wide; // NOLINT(misc-redundant-expression)
    } else {
        return false;
    }
}

/// Rounds towards zero and sets the last bit if that lost anything. Rounding the result again, to a half type,
/// then gives what one rounding would have.
template <class From>
SPLITPLAN_FN f32 round_to_odd(From value) {
    if constexpr (is_same<From, f32>) {
        return value;
    } else if constexpr (is_same<From, f64>) {
        const auto nearest = static_cast<f32>(value);
        if (static_cast<f64>(nearest) == value || is_nan(value)) {
            return nearest;
        }
        const bool overshot = (static_cast<f64>(nearest) > value) == (value > 0);
        return reinterpret_bits<f32>((reinterpret_bits<u32>(nearest) - u32{overshot}) | 1U);
    } else {
        const bool negative = value < From{1} && value != 0;
        u128 magnitude = negative ? u128{0} - static_cast<u128>(value) : static_cast<u128>(value);
        f32 scale = negative ? -1.0F : 1.0F;
        for (; magnitude >> 24 != 0; scale *= 2) {
            magnitude = (magnitude >> 1) | (magnitude & 1);
        }
        return static_cast<f32>(static_cast<u32>(magnitude)) * scale;
    }
}

SPLITPLAN_FN u16 float_to_bfloat16(f32 value) {
    const auto bits = reinterpret_bits<u32>(value);
    return is_nan(value) ? u16{0x7fc0} : static_cast<u16>((bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16);
}

/// Converts as NumPy's `astype` does: floats round once to nearest even, and integers wrap.
template <class To, class From>
SPLITPLAN_FN To convert(From value) {
    if constexpr (is_same<To, From>) {
        return value;
    } else if constexpr (is_complex<From> && is_same<To, Bool>) {
        return {value.real != 0 || value.imag != 0};
    } else if constexpr (is_complex<From>) {
        using Part = decltype(To::real);
        return {static_cast<Part>(value.real), static_cast<Part>(value.imag)};
    } else if constexpr (is_complex<To>) {
        return {convert<decltype(To::real)>(value), 0};
    } else if constexpr (is_same<To, Bool>) {
        return {widen(value) != 0};
    } else if constexpr (is_same<To, f16>) {
        return {float_to_half(round_to_odd(widen(value)))};
    } else if constexpr (is_same<To, bf16>) {
        return {float_to_bfloat16(round_to_odd(widen(value)))};
    } else if constexpr (is_float8<To>) {
        return float_to_float8<To>(round_to_odd(widen(value)));
    } else if constexpr (is_one_of<From, i128, u128> && is_one_of<To, f32, f64>) {
        return real_of_128_bits<To>(value);
    } else {
        return static_cast<To>(widen(value));
    }
}

/// The value that nothing but NaN compares above: infinity for the floats that have it.
template <class T>
SPLITPLAN_FN T highest() {
    if constexpr (is_float8<T>) {
        return {T::largest_code + T::has_infinity};
    } else if constexpr (is_float<T>) {
        return convert<T>(reinterpret_bits<f32>(0x7f800000U));
    } else {
        return convert<T>(~u128{0} >> (128 - 8 * sizeof(T) + is_signed_integer<T>));
    }
}

template <class T>
SPLITPLAN_FN T lowest() {
    if constexpr (is_float<T>) {
        return convert<T>(-widen(highest<T>()));
    } else if constexpr (is_signed_integer<T>) {
        return static_cast<T>(-highest<T>() - 1);
    } else {
        return T{};
    }
}

} // namespace splitplan::kernels
