#pragma once

// Elements of any type on the host, through four wide types that between them hold every value exactly.

#include "kernels/core/numbers.hpp"
#include "splitplan/plan/dtype.hpp"
#include "splitplan/plan/specialise.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <tuple>
#include <vector>

namespace splitplan {

using Bytes = std::vector<std::byte>;

/// In the order of `DType`.
using ElementTypes = std::tuple<kernels::Bool, kernels::i8, kernels::i16, kernels::i32, kernels::i64, kernels::i128,
                                kernels::u8, kernels::u16, kernels::u32, kernels::u64, kernels::u128, kernels::f16,
                                kernels::bf16, kernels::f32, kernels::f64, kernels::c64, kernels::c128, kernels::f8e4m3,
                                kernels::f8e4m3fnuz, kernels::f8e5m2, kernels::f8e5m2fnuz>;

/// Calls `function(T{})` with the C++ type of `type`.
template <class Function>
decltype(auto) with_element_type(DType type, Function function) {
    return [&]<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
        return specialise<static_cast<DType>(Numbers)...>(type, [&](auto chosen) {
            return function(std::tuple_element_t<static_cast<std::size_t>(chosen.value), ElementTypes>{});
        });
    }(std::make_index_sequence<std::tuple_size_v<ElementTypes>>{});
}

/// `kernels::convert`, but quick for the normal values of f16, which a host compiler converts by a library call.
template <class To, class From>
To convert_on_host(From value) {
    using kernels::f16;
    constexpr unsigned extra_fraction_bits = 13;
    constexpr unsigned extra_bias = (127U - 15U) << 23;
    if constexpr (kernels::is_same<From, f16> && !kernels::is_same<To, f16>) {
        if (const unsigned size = value.bits & 0x7fffU; size >= 0x0400U && size < 0x7c00U) {
            const unsigned sign = (value.bits & 0x8000U) << 16;
            return kernels::convert<To>(std::bit_cast<float>(sign | ((size << extra_fraction_bits) + extra_bias)));
        }
    } else if constexpr (kernels::is_same<To, f16> && kernels::is_one_of<From, float, double>) {
        if (const From size = std::abs(value); size >= 0x1p-14F && size <= 65504) {
            // Adding just under half a step, and one more if the result would be odd, rounds to nearest even.
            constexpr int dropped = 52 - 10;
            const u64 bits = std::bit_cast<u64>(double{size}) - (u64{1023 - 15} << 52);
            const u64 nearest = (bits + (u64{1} << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
            return {static_cast<kernels::u16>(nearest | (std::bit_cast<u64>(double{value}) >> 63 << 15))};
        }
    }
    return kernels::convert<To>(value);
}

/// `Wide` is `f64`, `c128`, `i128` or `u128`. Conversions are those of `kernels::convert`; a complex value read as a
/// real one loses its imaginary part.
template <class Wide>
class Codec {
public:
    explicit Codec(DType type);

    /// `stride` counts elements.
    void read(const std::byte* first, u64 stride, u64 count, Wide* values) const {
        read_(first, stride, count, values);
    }
    void write(const Wide* values, u64 count, std::byte* first) const { write_(values, count, first); }

    [[nodiscard]] Wide read(const std::byte* element) const {
        Wide value{};
        read_(element, 0, 1, &value);
        return value;
    }

    [[nodiscard]] Bytes bytes_of(Wide value) const {
        Bytes bytes(size_);
        write_(&value, 1, bytes.data());
        return bytes;
    }

    /// What `value` becomes when it is stored in the type.
    [[nodiscard]] Wide stored(Wide value) const {
        std::array<std::byte, 16> element{};
        write_(&value, 1, element.data());
        return read(element.data());
    }

private:
    void (*read_)(const std::byte*, u64, u64, Wide*) = nullptr;
    void (*write_)(const Wide*, u64, std::byte*) = nullptr;
    u64 size_;
};

extern template class Codec<kernels::f64>;
extern template class Codec<kernels::c128>;
extern template class Codec<kernels::i128>;
extern template class Codec<kernels::u128>;

/// The shortest text that reads back as the element.
std::string format_element(DType type, const std::byte* element);

/// Half the gap between 1 and the next value of a float type, or of a complex type's parts.
double unit_roundoff(DType type);

} // namespace splitplan
