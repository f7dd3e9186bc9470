#include "splitplan/verify/reduce/judge.hpp"

#include "splitplan/plan/reduce/cost.hpp"

#include <algorithm>

namespace splitplan::reduce {

namespace {

/// Rounding errors over zero-mean values add up like a random walk; this many times its scale is never reached.
constexpr double walk_margin = 8;

/// Covers the trees over a packet, a team and the merging lanes, conversion to the accumulator and a mean's division.
constexpr double fixed_roundings = 32;

double rounding_depth(const Problem& problem, const Plan& plan) {
    const Setting setting(problem, plan.problem.constraints, plan.device);
    const auto& schedule = std::get<Schedule>(plan.schedule);
    const Tiling tiling = tile(setting, plan.split, schedule);
    const u64 chain = loads_per_thread(setting, plan.split, schedule, tiling) +
                      (schedule.pattern == Pattern::short_rows ? plan.split.length : 0) +
                      tiling.rows_per_pass * tiling.run / tiling.lanes + plan.split.splits / tiling.merge_lanes;
    return static_cast<double>(chain) + fixed_roundings;
}

/// The gap between the smallest values of a float type, where relative error has no meaning.
double smallest_step(DType type) {
    if (size_of(type) == 2) {
        return type == DType::f16 ? 0x1p-24 : 0x1p-133;
    }
    return type == DType::f32 || type == DType::c64 ? 0x1p-149 : 0x1p-1074;
}

template <class Wide>
Judge::Verdict compare_bytes(const Codec<Wide>& codec, DType type, Wide value, const std::byte* result) {
    std::array<std::byte, 16> expected{};
    codec.write(&value, 1, expected.data());
    if (std::memcmp(expected.data(), result, size_of(type)) == 0) {
        return std::nullopt;
    }
    return format_element(type, expected.data());
}

} // namespace

Judge::Judge(const Problem& problem, const Plan& plan, Origin origin)
    : op_(problem.op), output_(output_type(problem)), accumulator_(accumulator_type(problem)),
      length_(split_length(problem)), depth_(rounding_depth(problem, plan)),
      // A broadcast axis repeats values, so their errors no longer cancel.
      zero_mean_(origin == Origin::generated && is_inexact(problem.dtype) &&
                 distinct_elements(problem) == length_ * output_count(problem)),
      complex_(output_), signed_(output_), unsigned_(output_), wrap_(accumulator_) {}

Judge::Expected Judge::expect(const RealSum& total) const {
    const double worst_case = depth_ * total.magnitudes;
    const double likely = walk_margin * std::sqrt(depth_ * total.squares);
    const double tolerance = unit_roundoff(accumulator_) * (zero_mean_ ? std::min(likely, worst_case) : worst_case);
    const double divisor = op_ == Op::mean ? static_cast<double>(length_) : 1;
    return {total.value() / divisor, tolerance / divisor + smallest_step(accumulator_)};
}

double Judge::product_tolerance(long double magnitude, u64 roundings) const {
    // A complex multiplication errs by up to twice as much as a real one, and each factor may be converted first.
    const double relative = std::expm1(4 * static_cast<double>(roundings) * unit_roundoff(accumulator_));
    return static_cast<double>(magnitude * relative) + static_cast<double>(roundings) * smallest_step(accumulator_);
}

// Rounding is monotonic, so a right result lies between the rounded ends of the allowed range.
Judge::Verdict Judge::near(Expected real, Expected imag, const std::byte* result) const {
    const auto within = [&](Expected expected, double got) {
        if (std::isnan(expected.value)) {
            return std::isnan(got);
        }
        const double tolerance = std::isfinite(expected.value) ? expected.tolerance : 0;
        return complex_.stored({expected.value - tolerance, 0}).real <= got &&
               got <= complex_.stored({expected.value + tolerance, 0}).real;
    };
    const kernels::c128 got = complex_.read(result);
    if (within(real, got.real) && (kind_of(output_) == Kind::real || within(imag, got.imag))) {
        return std::nullopt;
    }
    const bool overflowed = !zero_mean_ && is_arithmetic(op_) && std::isfinite(real.value) && !std::isfinite(got.real);
    return fmt::format("{} within {:.2g}{}",
                       format_element(output_, complex_.bytes_of({real.value, imag.value}).data()),
                       std::max(real.tolerance, imag.tolerance),
                       overflowed ? "; if a partial result overflowed, name a wider accumulator" : "");
}

Judge::Verdict Judge::operator()(const RealSum& total, const std::byte* result) const {
    return near(expect(total), {}, result);
}

Judge::Verdict Judge::operator()(const ComplexSum& total, const std::byte* result) const {
    return near(expect(total.real), expect(total.imag), result);
}

Judge::Verdict Judge::operator()(const RealProduct& total, const std::byte* result) const {
    return near({static_cast<double>(total.product), product_tolerance(std::abs(total.product), total.roundings)}, {},
                result);
}

Judge::Verdict Judge::operator()(const ComplexProduct& total, const std::byte* result) const {
    const double tolerance = product_tolerance(std::abs(total.product), total.roundings);
    return near({static_cast<double>(total.product.real()), tolerance},
                {static_cast<double>(total.product.imag()), tolerance}, result);
}

Judge::Verdict Judge::operator()(const TrueCount& total, const std::byte* result) const {
    const bool truth = op_ == Op::any ? total.count != 0 : total.count == length_;
    return exactly(kernels::u128{truth ? 1U : 0U}, result);
}

Judge::Verdict Judge::wrapped(kernels::u128 total, const std::byte* result) const {
    const kernels::u128 bits = wrap_.stored(total);
    const bool is_signed = kind_of(accumulator_) == Kind::signed_integer;
    if (op_ == Op::mean) {
        const double sum =
            is_signed ? static_cast<double>(static_cast<kernels::i128>(bits)) : static_cast<double>(bits);
        return exactly(sum / static_cast<double>(length_), result);
    }
    return is_signed ? exactly(static_cast<kernels::i128>(bits), result) : exactly(bits, result);
}

Judge::Verdict Judge::exactly(double value, const std::byte* result) const { return near({value, 0}, {}, result); }

Judge::Verdict Judge::exactly(kernels::i128 value, const std::byte* result) const {
    return compare_bytes(signed_, output_, value, result);
}

Judge::Verdict Judge::exactly(kernels::u128 value, const std::byte* result) const {
    return compare_bytes(unsigned_, output_, value, result);
}

} // namespace splitplan::reduce
