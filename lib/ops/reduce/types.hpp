#pragma once

// The types of a reduction: its defaults, what may be asked for, and what the kernels hold while they work.

#include "lib/ops/reduce/problem.hpp"

namespace splitplan::reduce {

/// Fills in `out_dtype` and `accumulator`, or refuses them. The axes must be canonical.
void complete_types(Problem& problem);

inline DType output_type(const Problem& problem) { return problem.out_dtype.value_or(problem.dtype); }
inline DType accumulator_type(const Problem& problem) { return problem.accumulator.value_or(problem.dtype); }

inline u64 input_bytes(const Problem& problem) {
    return problem.custom ? problem.custom->element_bytes : size_of(problem.dtype);
}

inline u64 output_bytes(const Problem& problem) {
    return problem.custom ? problem.custom->element_bytes : size_of(output_type(problem));
}

/// What `var` and `std` divide by.
double degrees_of_freedom(const Problem& problem);

/// A kernel's running state.
struct State {
    enum class Form : std::uint8_t { value, position_and_value, packed_position, scaled, statistic };

    Form form = Form::value;
    /// The accumulator, or a cheaper type that gives the same result at this length: 2^24 bytes sum exactly in 32 bits.
    DType carrier = DType::f32;
    u64 value_bytes = 0;
    bool pairs_bytes = false; ///< Whether the columns kernel can fold two bytes an instruction.
    u64 exponent_bytes = 0;   ///< Of a `scaled` value, which is a product with its exponent apart.
    double scalings = 0;      ///< How often, for each element, its kernel takes an exponent apart.
    double operations = 0;    ///< That a `statistic` spends on each element.
    bool decodes = false;     ///< Whether the elements are 8-bit floats that take arithmetic to decode.

    [[nodiscard]] u64 bytes(u64 index_bytes) const {
        return form == Form::position_and_value ? 2 * std::max(index_bytes, value_bytes) : value_bytes + exponent_bytes;
    }
};

State state_of(const Problem& problem);

/// The reduction's type in the `kernels` namespace.
std::string kernel_reduction(const Problem& problem, const State& state);

/// The state in words, for the plan's workspace layout.
std::string describe(const Problem& problem, const State& state, u64 index_bytes);

} // namespace splitplan::reduce
