#include "splitplan/plan/reduce/geometry.hpp"
#include "splitplan/plan/reduce/types.hpp"
#include "splitplan/verify/elements.hpp"
#include "splitplan/verify/noise.hpp"
#include "splitplan/verify/reduce/reference.hpp"

#include <algorithm>
#include <cmath>

namespace splitplan::reduce {

namespace {

struct Location {
    u64 input = 0;
    u64 result = 0;
};

Location locate(const std::vector<Axis>& axes, u64 flat) {
    Location location;
    for (std::size_t left = axes.size(); left > 0; --left) {
        const Axis& axis = axes[left - 1];
        location.input += flat % axis.size * axis.input_stride;
        location.result += flat % axis.size * axis.result_stride;
        flat /= axis.size;
    }
    return location;
}

/// Whether each axis steps past all that the tighter ones span, so that no element stands in two places.
bool is_free_of_overlap(const Geometry& geometry) {
    std::vector<Axis> axes = geometry.kept;
    axes.insert(axes.end(), geometry.reduced.begin(), geometry.reduced.end());
    std::ranges::sort(axes, {}, &Axis::input_stride);
    u64 span = 1;
    for (const Axis& axis : axes) {
        if (axis.size > 1 && axis.input_stride < span) {
            return false;
        }
        span += (axis.size - 1) * axis.input_stride;
    }
    return true;
}

/// An element that decides its output whatever the others are. Empty for exact and complex arithmetic, which has
/// none and where the comparison with the reference misses nothing.
Bytes dominant_element(const Problem& problem) {
    const Codec<double> real(problem.dtype);
    if (is_settled_by_one(problem)) {
        return real.bytes_of(settling_value(problem) ? 1 : 0);
    }
    if (is_arithmetic(problem.op)) {
        return kind_of(problem.dtype) == Kind::real ? real.bytes_of(problem.op == Op::prod ? 0 : HUGE_VAL) : Bytes{};
    }
    Bytes bytes(size_of(problem.dtype));
    with_element_type(problem.dtype, [&]<class T>(T) {
        if constexpr (!kernels::is_complex<T>) {
            const T extreme = seeks_largest(problem.op) ? kernels::highest<T>() : kernels::lowest<T>();
            std::memcpy(bytes.data(), &extreme, sizeof(T));
        }
    });
    return bytes;
}

std::vector<Bytes> results_of(const Problem& problem, const Bytes& planted, u64 position) {
    const DType output = output_type(problem);
    if (is_arg(problem.op)) {
        return {Codec<kernels::u128>(output).bytes_of(position)};
    }
    if (is_truth(problem.op)) {
        return {Codec<kernels::u128>(output).bytes_of(settling_value(problem) ? 1 : 0)};
    }
    if (kind_of(problem.dtype) == Kind::real) {
        const double value = Codec<double>(problem.dtype).read(planted.data());
        return {Codec<double>(output).bytes_of(value), Codec<double>(output).bytes_of(value == 0 ? -value : value)};
    }
    if (kind_of(problem.dtype) == Kind::signed_integer) {
        return {Codec<kernels::i128>(output).bytes_of(Codec<kernels::i128>(problem.dtype).read(planted.data()))};
    }
    return {Codec<kernels::u128>(output).bytes_of(Codec<kernels::u128>(problem.dtype).read(planted.data()))};
}

} // namespace

std::vector<Probe> make_probes(const Problem& problem, const Plan& plan, u64 most) {
    const Geometry geometry = normalise(problem, needs_fixed_order(problem, plan.problem.constraints));
    const Bytes planted = dominant_element(problem);
    // A half accumulator can overflow by itself, and infinities of both signs make NaN.
    const bool may_overflow = is_arithmetic(problem.op) && size_of(accumulator_type(problem)) == 2;
    if (planted.empty() || may_overflow || geometry.span == 0 || !is_free_of_overlap(geometry)) {
        return {};
    }
    // Ends of chunks are where faults hide: probe the first and the last element of as many as `most` allows.
    const u64 splits = ceil_div(plan.split.length, plan.split.chunk);
    const u64 count = std::min(2 * splits, most);
    std::vector<Probe> probes;
    for (u64 number = 0; number < count; ++number) {
        const u64 end_number = count == 1 ? 0 : number * (2 * splits - 1) / (count - 1);
        const u64 split = end_number / 2;
        const u64 position = end_number % 2 == 0 ? plan.split.begin(split) : plan.split.end(split) - 1;
        const Location element = locate(geometry.reduced, position);
        Location output = locate(geometry.kept, noise(0, number) % geometry.outputs);
        if (output.result % 2 != 0 && is_settled_by_one(problem)) {
            output = {};
        }
        probes.push_back({{0, (output.input + element.input) * size_of(problem.dtype)},
                          planted,
                          {1, output.result * output_bytes(problem)},
                          results_of(problem, planted, element.result),
                          split});
    }
    return probes;
}

} // namespace splitplan::reduce
