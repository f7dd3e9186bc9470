#include "lib/models/scheme.hpp"

#include "splitplan/plan/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace splitplan::model {

namespace {

constexpr u64 least_int4_group = 32;

std::string in_words(const Scheme& scheme) {
    constexpr Names codings = name_list<"integers", "floats", "codes of a table">;
    std::string text = fmt::format("{}-bit {}", scheme.bits, codings[static_cast<std::size_t>(scheme.coding)]);
    if (scheme.group != 0) {
        text += scheme.group_rows > 1 ? fmt::format(" in blocks of {}x{}", scheme.group_rows, scheme.group)
                                      : fmt::format(" in groups of {}", scheme.group);
    }
    return text + (scheme.has_zero_points ? " with zero points" : "");
}

WeightFormat nearest_format(const Scheme& scheme) {
    if (scheme.coding != Coding::floating) {
        return scheme.bits <= 4 ? WeightFormat::int4 : WeightFormat::int8;
    }
    if (scheme.bits <= 4) {
        return scheme.group == nvfp4_scheme.group ? WeightFormat::nvfp4 : WeightFormat::mxfp4;
    }
    return scheme.group == 0 ? WeightFormat::fp8 : WeightFormat::fp8_block;
}

} // namespace

Scheme scheme_of(WeightFormat format) {
    switch (format) {
    case WeightFormat::fp8:
        return fp8_scheme;
    case WeightFormat::int8:
        return int8_scheme;
    case WeightFormat::fp8_block:
        return fp8_block_scheme;
    case WeightFormat::int4:
        return int4_scheme;
    case WeightFormat::mxfp4:
        return mxfp4_scheme;
    case WeightFormat::nvfp4:
        return nvfp4_scheme;
    case WeightFormat::none:
        break;
    }
    return {};
}

Storage storage_for(const Scheme& scheme, Notes& notes) {
    if (!scheme.is_quantised()) {
        return {};
    }
    const WeightFormat format = nearest_format(scheme);
    Scheme listed = scheme_of(format);
    if (format == WeightFormat::int4 && scheme.group != 0) {
        listed.group = std::clamp(std::bit_floor(scheme.group), least_int4_group, int4_scheme.group);
    }
    if (listed != scheme) {
        notes.add(fmt::format("assumed {} for the weights that are {}, which gemm has no format for", name_of(format),
                              in_words(scheme)));
    }
    return {format, listed.bits == 4 ? listed.group : 1};
}

std::optional<DType> cache_dtype_for(const Scheme& scheme, Notes& notes) {
    if (!scheme.is_quantised()) {
        return std::nullopt;
    }
    if (scheme != fp8_scheme) {
        notes.add(fmt::format("assumed f8e4m3 for a cache of {}, which attention has no type for", in_words(scheme)));
    }
    return DType::f8e4m3;
}

} // namespace splitplan::model
