#pragma once

#include "splitplan/plan/arithmetic.hpp"
#include "splitplan/plan/names.hpp"

namespace splitplan {

enum class DType : std::uint8_t {
    boolean,
    i8,
    i16,
    i32,
    i64,
    i128,
    u8,
    u16,
    u32,
    u64,
    u128,
    f16,
    bf16,
    f32,
    f64,
    c64,
    c128,
    f8e4m3,
    f8e4m3fnuz,
    f8e5m2,
    f8e5m2fnuz
};

enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, real, complex };

Names names_of(DType);

/// Takes the spellings of NumPy, PyTorch and C as well as the canonical names.
DType parse_dtype(std::string_view field, std::string_view text);

/// A multiple of 8, or a divisor of it.
u64 bits_of(DType type);

/// The bytes that hold `count` packed elements; saturates.
u64 bytes_of(DType type, u64 count);

/// The bytes that hold one element, and so the least that a pointer to it can move by.
u64 size_of(DType type);

Kind kind_of(DType type);

/// The type's name in the `kernels` namespace.
std::string_view kernel_type_of(DType type);

inline bool is_integer(DType type) {
    return kind_of(type) == Kind::signed_integer || kind_of(type) == Kind::unsigned_integer;
}

inline bool is_float8(DType type) { return type >= DType::f8e4m3; }

inline bool is_inexact(DType type) { return kind_of(type) == Kind::real || kind_of(type) == Kind::complex; }

/// The type that `kernels::widen` gives: the same values in at least 32 bits.
DType widened(DType type);

} // namespace splitplan
