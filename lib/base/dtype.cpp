#include "splitplan/plan/dtype.hpp"

#include <algorithm>
#include <array>

namespace splitplan {

namespace {

struct TypeFacts {
    std::string_view name;
    std::string_view kernel_type;
    u64 bits;
    Kind kind;
    std::array<std::string_view, 4> spellings;
};

constexpr auto types = std::to_array<TypeFacts>({
    {"bool", "Bool", 8, Kind::boolean, {"boolean", "bool_"}},
    {"i8", "i8", 8, Kind::signed_integer, {"int8", "int8_t", "s8"}},
    {"i16", "i16", 16, Kind::signed_integer, {"int16", "int16_t", "s16", "short"}},
    {"i32", "i32", 32, Kind::signed_integer, {"int32", "int32_t", "s32", "int"}},
    {"i64", "i64", 64, Kind::signed_integer, {"int64", "int64_t", "s64", "long"}},
    {"i128", "i128", 128, Kind::signed_integer, {"int128", "int128_t"}},
    {"u8", "u8", 8, Kind::unsigned_integer, {"uint8", "uint8_t", "ubyte"}},
    {"u16", "u16", 16, Kind::unsigned_integer, {"uint16", "uint16_t", "ushort"}},
    {"u32", "u32", 32, Kind::unsigned_integer, {"uint32", "uint32_t", "uint"}},
    {"u64", "u64", 64, Kind::unsigned_integer, {"uint64", "uint64_t", "ulong"}},
    {"u128", "u128", 128, Kind::unsigned_integer, {"uint128", "uint128_t"}},
    {"f16", "f16", 16, Kind::real, {"float16", "fp16", "half"}},
    {"bf16", "bf16", 16, Kind::real, {"bfloat16"}},
    {"f32", "f32", 32, Kind::real, {"float32", "fp32", "float", "single"}},
    {"f64", "f64", 64, Kind::real, {"float64", "fp64", "double"}},
    {"complex64", "c64", 64, Kind::complex, {"c64", "cfloat"}},
    {"complex128", "c128", 128, Kind::complex, {"c128", "cdouble"}},
    {"f8e4m3", "f8e4m3", 8, Kind::real, {"float8_e4m3fn", "fp8_e4m3", "e4m3", "fp8"}},
    {"f8e4m3fnuz", "f8e4m3fnuz", 8, Kind::real, {"float8_e4m3fnuz", "fp8_e4m3fnuz", "e4m3fnuz"}},
    {"f8e5m2", "f8e5m2", 8, Kind::real, {"float8_e5m2", "fp8_e5m2", "e5m2"}},
    {"f8e5m2fnuz", "f8e5m2fnuz", 8, Kind::real, {"float8_e5m2fnuz", "fp8_e5m2fnuz", "e5m2fnuz"}},
});

constexpr auto type_names = [] {
    std::array<std::string_view, types.size()> names{};
    std::ranges::transform(types, names.begin(), &TypeFacts::name);
    return names;
}();

const TypeFacts& facts_of(DType type) { return types.at(static_cast<std::size_t>(type)); }

} // namespace

Names names_of(DType /*type*/) { return type_names; }

DType parse_dtype(std::string_view field, std::string_view text) {
    std::string name = canonical_name(text);
    for (const std::string_view prefix : {"torch.", "numpy.", "np.", "jnp.", "tl."}) {
        name.erase(0, name.starts_with(prefix) ? prefix.size() : 0);
    }
    const auto* const found = std::ranges::find_if(types, [&](const TypeFacts& type) {
        return type.name == name || (!name.empty() && std::ranges::count(type.spellings, name) != 0);
    });
    return found != types.end() ? static_cast<DType>(found - types.begin()) : parse_name<DType>(field, text);
}

u64 bits_of(DType type) { return facts_of(type).bits; }

u64 bytes_of(DType type, u64 count) {
    const u64 bits = bits_of(type);
    return bits < 8 ? ceil_div(count, 8 / bits) : saturating_multiply(count, bits / 8);
}

u64 size_of(DType type) { return (bits_of(type) + 7) / 8; }

Kind kind_of(DType type) { return facts_of(type).kind; }

std::string_view kernel_type_of(DType type) { return facts_of(type).kernel_type; }

DType widened(DType type) {
    if (size_of(type) >= 4) {
        return type;
    }
    if (kind_of(type) == Kind::real) {
        return DType::f32;
    }
    return kind_of(type) == Kind::signed_integer ? DType::i32 : DType::u32;
}

} // namespace splitplan
