#include "lib/reference/elements.hpp"

#include <cmath>

namespace splitplan {

namespace {

template <class To, class From>
To convert_any(From value) {
    if constexpr (kernels::is_complex<From> && !kernels::is_complex<To>) {
        return kernels::convert<To>(value.real);
    } else {
        return convert_on_host<To>(value);
    }
}

} // namespace

template <class Wide>
Codec<Wide>::Codec(DType type) : size_(size_of(type)) {
    with_element_type(type, [&]<class T>(T) {
        read_ = [](const std::byte* first, u64 stride, u64 count, Wide* values) {
            for (u64 at = 0; at < count; ++at) {
                T element;
                std::memcpy(&element, first + at * stride * sizeof(T), sizeof(T));
                values[at] = convert_any<Wide>(element);
            }
        };
        write_ = [](const Wide* values, u64 count, std::byte* first) {
            for (u64 at = 0; at < count; ++at) {
                const T element = convert_any<T>(values[at]);
                std::memcpy(first + at * sizeof(T), &element, sizeof(T));
            }
        };
    });
}

template class Codec<kernels::f64>;
template class Codec<kernels::c128>;
template class Codec<kernels::i128>;
template class Codec<kernels::u128>;

std::string format_element(DType type, const std::byte* element) {
    if (type == DType::boolean) {
        return *element != std::byte{0} ? "true" : "false";
    }
    if (kind_of(type) == Kind::signed_integer) {
        return fmt::format("{}", Codec<kernels::i128>(type).read(element));
    }
    if (kind_of(type) == Kind::unsigned_integer) {
        return fmt::format("{}", Codec<kernels::u128>(type).read(element));
    }
    const auto part = [&](double value) {
        const bool is_double = type == DType::f64 || type == DType::c128;
        if (std::isnan(value)) {
            return std::string("nan");
        }
        return is_double ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
    };
    const kernels::c128 value = Codec<kernels::c128>(type).read(element);
    if (kind_of(type) == Kind::real) {
        return part(value.real);
    }
    const bool negative = std::signbit(value.imag) && !std::isnan(value.imag);
    return fmt::format("{}{}{}j", part(value.real), negative ? '-' : '+', part(std::abs(value.imag)));
}

double unit_roundoff(DType type) {
    if (is_float8(type)) {
        return type == DType::f8e4m3 || type == DType::f8e4m3fnuz ? 0x1p-4 : 0x1p-3;
    }
    if (size_of(type) == 2) {
        return type == DType::f16 ? 0x1p-11 : 0x1p-8;
    }
    return type == DType::f32 || type == DType::c64 ? 0x1p-24 : 0x1p-53;
}

} // namespace splitplan
