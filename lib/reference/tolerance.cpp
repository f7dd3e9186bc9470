#include "lib/reference/tolerance.hpp"

namespace splitplan {

Expected Expected::around(long double value, long double tolerance) {
    if (!std::isfinite(value)) {
        tolerance = 0;
    }
    return {static_cast<double>(value), static_cast<double>(value - tolerance), static_cast<double>(value + tolerance)};
}

bool Expected::accepts(double result, const Codec<double>& output) const {
    if (std::isnan(value)) {
        return std::isnan(result);
    }
    if (std::isnan(result)) { // A type that has no infinity overflows to NaN.
        return std::isnan(output.stored(low)) || std::isnan(output.stored(high));
    }
    return (low <= result || output.stored(low) <= result) && (result <= high || result <= output.stored(high));
}

std::string format_value(double value) { return std::isnan(value) ? "nan" : fmt::format("{:.7g}", value); }

std::string within(double tolerance) {
    return std::isfinite(tolerance) && tolerance > 0 ? fmt::format(" within {:.2g}", tolerance) : "";
}

double least_normal(DType type) {
    if (type == DType::f64 || type == DType::c128) {
        return 0x1p-1022;
    }
    return type == DType::f16 ? 0x1p-14 : 0x1p-126;
}

bool flushes_subnormals(const Device& device, MatrixUnit unit) {
    return unit == MatrixUnit::mfma && device.architecture.starts_with("gfx90a");
}

} // namespace splitplan
