#include "lib/reference/elements.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>

using namespace splitplan;

namespace {

/// The figures of ONNX's table of 8-bit floats.
struct Float8Facts {
    DType type;
    int fraction_bits;
    int bias;
    double largest;
    int nans;
};

constexpr auto float8_types = std::to_array<Float8Facts>({{DType::f8e4m3, 3, 7, 448, 2},
                                                          {DType::f8e4m3fnuz, 3, 8, 240, 1},
                                                          {DType::f8e5m2, 2, 15, 57344, 6},
                                                          {DType::f8e5m2fnuz, 2, 16, 57344, 1}});

double float8_value(DType type, int code) {
    const auto byte = static_cast<std::byte>(code);
    return Codec<double>(type).read(&byte);
}

} // namespace

TEST_CASE("every 8-bit float code decodes to the value of its fields") {
    for (const Float8Facts& facts : float8_types) {
        CAPTURE(name_of(facts.type));
        int nans = 0;
        double largest = 0;
        for (int code = 0; code < 256; ++code) {
            const double value = float8_value(facts.type, code);
            nans += std::isnan(value) ? 1 : 0;
            if (std::isfinite(value)) {
                const int exponent = (code & 0x7f) >> facts.fraction_bits;
                const int significand =
                    (code % (1 << facts.fraction_bits)) + (exponent > 0 ? 1 << facts.fraction_bits : 0);
                const double size = std::ldexp(significand, std::max(exponent, 1) - facts.bias - facts.fraction_bits);
                REQUIRE(value == (code < 128 ? size : -size));
                largest = std::max(largest, value);
            }
        }
        CHECK(nans == facts.nans);
        CHECK(largest == facts.largest);
    }
}

TEST_CASE("8-bit floats round to nearest even, and overflow to infinity or NaN") {
    for (const Float8Facts& facts : float8_types) {
        CAPTURE(name_of(facts.type));
        const Codec<double> codec(facts.type);
        for (int code = 0; float8_value(facts.type, code) < facts.largest; ++code) {
            const double below = float8_value(facts.type, code);
            const double above = float8_value(facts.type, code + 1);
            const double middle = (below + above) / 2;
            REQUIRE(codec.stored(-above) == -above);
            REQUIRE(codec.stored(middle) == (code % 2 == 0 ? below : above));
            REQUIRE(codec.stored(std::nextafter(middle, 0)) == below);
            REQUIRE(codec.stored(std::nextafter(middle, above)) == above);
        }
        CHECK(codec.stored(-1e-30) == 0);
        CHECK(std::isnan(codec.stored(std::numeric_limits<double>::quiet_NaN())));
        const double too_large = codec.stored(2 * facts.largest);
        CHECK((facts.type == DType::f8e5m2 ? std::isinf(too_large) : std::isnan(too_large)));
    }
}
