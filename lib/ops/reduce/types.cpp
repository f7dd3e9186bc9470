#include "lib/ops/reduce/types.hpp"

#include <algorithm>
#include <bit>

namespace splitplan::reduce {

namespace {

/// Masked positions reach past the length by less than a block's batch of loads: 4096 threads x 16 x 16 bytes.
constexpr u64 packed_position_limit = (u64{1} << 24) - (u64{1} << 20);

DType integer_total(DType input) {
    if (size_of(input) == 16) {
        return input;
    }
    return kind_of(input) == Kind::unsigned_integer ? DType::u64 : DType::i64;
}

/// How many bits the magnitude of an integer or a bool can take.
u64 value_bits(DType type) {
    return type == DType::boolean ? 1 : 8 * size_of(type) - (kind_of(type) == Kind::signed_integer ? 1 : 0);
}

DType default_output(const Problem& problem) {
    if (is_arg(problem.op)) {
        return DType::i64;
    }
    if (is_truth(problem.op)) {
        return DType::boolean;
    }
    if (!is_arithmetic(problem.op) || is_inexact(problem.dtype)) {
        return problem.dtype;
    }
    return problem.op == Op::mean ? DType::f64 : integer_total(problem.dtype);
}

/// Never narrower than the output, so that asking for a wide result gets a wide computation.
DType default_accumulator(const Problem& problem, DType output) {
    if (is_truth(problem.op)) {
        return DType::boolean;
    }
    if (!is_arithmetic(problem.op) && !is_statistic(problem.op)) {
        return kind_of(problem.dtype) == Kind::real ? widened(problem.dtype) : problem.dtype;
    }
    if (is_inexact(problem.dtype)) {
        const bool same_kind = kind_of(output) == kind_of(problem.dtype);
        return same_kind && size_of(output) > size_of(widened(problem.dtype)) ? output : widened(problem.dtype);
    }
    if (problem.op == Op::mean || is_inexact(output)) {
        return DType::f64;
    }
    return size_of(output) == 16 && size_of(problem.dtype) < 16 ? output : integer_total(problem.dtype);
}

/// Conversions that keep a number's kind or widen it: a float never becomes an integer, nor a complex a real.
bool converts(DType from, DType to) {
    if (is_inexact(from)) {
        return kind_of(to) == kind_of(from);
    }
    return from == to || is_integer(to) || kind_of(to) == Kind::real;
}

void check_output(const Problem& problem, DType output) {
    const std::string_view op = name_of(problem.op);
    if (is_arg(problem.op)) {
        const u64 last = split_length(problem) - 1;
        if (!is_integer(output) || (value_bits(output) < 64 && last >> value_bits(output) != 0)) {
            refuse("out_dtype: {} cannot hold positions up to {}; use i64", name_of(output), last);
        }
        return;
    }
    const DType natural = default_output(problem);
    if (!converts(natural, output)) {
        refuse("out_dtype: {} cannot hold the {} of {}; use {} or another type of its kind", name_of(output), op,
               name_of(problem.dtype), name_of(natural));
    }
}

void check_accumulator(const Problem& problem, DType accumulator, DType output) {
    const DType usual = default_accumulator(problem, output);
    const bool exact = is_statistic(problem.op)
                           ? accumulator == DType::f64
                           : accumulator == problem.dtype || (kind_of(accumulator) == kind_of(problem.dtype) &&
                                                              size_of(accumulator) > size_of(problem.dtype));
    const bool arithmetic = accumulator != DType::boolean && !is_float8(accumulator) &&
                            converts(problem.dtype, accumulator) &&
                            (problem.op == Op::mean || converts(accumulator, output));
    if (accumulator != usual && (is_truth(problem.op) || !(is_arithmetic(problem.op) ? arithmetic : exact))) {
        refuse("accumulator: {} cannot accumulate the {} of {} into {}; use {}", name_of(accumulator),
               name_of(problem.op), name_of(problem.dtype), name_of(output), name_of(usual));
    }
}

/// The narrowest integer that a sum cannot overflow, if the accumulator would hold the same sum.
DType carrier_of_sum(const Problem& problem) {
    const DType accumulator = accumulator_type(problem);
    const bool is_signed = kind_of(problem.dtype) == Kind::signed_integer;
    if (is_inexact(problem.dtype) || size_of(problem.dtype) > 4 || size_of(accumulator) < 8) {
        return accumulator;
    }
    const u64 largest = (u64{1} << value_bits(problem.dtype)) - (is_signed ? 0 : 1);
    const u64 bound = saturating_multiply(largest, split_length(problem));
    // Conversion from the carrier must give what conversion from the accumulator would.
    const bool keeps_sign = !is_signed || kind_of(accumulator) != Kind::unsigned_integer;
    if (keeps_sign && bound >> (is_signed ? 31 : 32) == 0) {
        return is_signed ? DType::i32 : DType::u32;
    }
    if (keeps_sign && bound >> 53 == 0) {
        return is_signed ? DType::i64 : DType::u64;
    }
    return accumulator;
}

/// The most that one factor of a type, other than zero, can move the exponent of a product.
u64 exponent_reach(DType type) {
    if (is_float8(type)) {
        return 17;
    }
    switch (type) {
    case DType::f16:
        return 24;
    case DType::bf16:
    case DType::f32:
    case DType::c64:
        return 149;
    default:
        return is_inexact(type) ? 1074 : 8 * size_of(type);
    }
}

/// The running product is scaled once in several elements, and so is each element whose range calls for it.
double scalings_of(DType input, DType carrier) {
    if (input == DType::bf16 && carrier == DType::f32) {
        return 1.0 / 2 + 1.0 / 8;
    }
    const bool narrow = input == DType::f16 || is_float8(input) || (carrier == DType::f64 && input != DType::f64);
    return (narrow ? 0 : 1) + 1.0 / 4;
}

/// A product of floats keeps its exponent apart, unless it is too short for a partial result to leave the range.
State state_of_float_product(const Problem& problem) {
    const DType carrier = widened(accumulator_type(problem));
    const u64 length = split_length(problem);
    const u64 reach = saturating_multiply(length, exponent_reach(problem.dtype));
    const u64 normal_range = carrier == DType::f32 || carrier == DType::c64 ? 126 : 1022;
    const bool one_step = length <= 2 && kind_of(carrier) == Kind::real && widened(problem.dtype) == carrier &&
                          size_of(output_type(problem)) <= size_of(carrier);
    if (reach <= normal_range || one_step) {
        return {State::Form::value, carrier, size_of(carrier)};
    }
    constexpr u64 narrow_reach = (u64{1} << 31) - (u64{1} << 16); // Rounding and the fraction's range add a little.
    return {.form = State::Form::scaled,
            .carrier = carrier,
            .value_bytes = size_of(carrier),
            .exponent_bytes = reach < narrow_reach ? u64{4} : u64{8},
            .scalings = scalings_of(problem.dtype, carrier)};
}

/// A norm sums at three scales if the squares of its input can leave the accumulator's range.
State state_of_statistic(const Problem& problem) {
    const DType carrier = accumulator_type(problem);
    const u64 words = size_of(carrier) / 4;
    const auto state = [&](u64 values, u64 operations) {
        return State{.form = State::Form::statistic,
                     .carrier = carrier,
                     .value_bytes = values * size_of(carrier),
                     .operations = static_cast<double>(operations * words)};
    };
    if (problem.op == Op::logsumexp) {
        return state(2, carrier == DType::f64 ? 24 : 11); // An exponential takes as long as about eight operations.
    }
    if (problem.op == Op::norm) {
        return problem.dtype != DType::f16 && widened(problem.dtype) == carrier ? state(3, 5) : state(1, 1);
    }
    return state(4, 5);
}

State running_state_of(const Problem& problem) {
    if (problem.custom) {
        return {State::Form::value, problem.dtype, problem.custom->element_bytes};
    }
    if (is_statistic(problem.op)) {
        return state_of_statistic(problem);
    }
    if (is_arg(problem.op) && !problem.select_last_index && size_of(problem.dtype) == 1 && !is_float8(problem.dtype) &&
        split_length(problem) <= packed_position_limit) {
        return {State::Form::packed_position, DType::u32, 4, is_integer(problem.dtype)};
    }
    if (problem.op == Op::prod && is_inexact(accumulator_type(problem))) {
        return state_of_float_product(problem);
    }
    DType carrier = widened(problem.dtype); // A selection is exact in any type that holds the input.
    if (is_truth(problem.op)) {
        carrier = DType::u32;
    } else if (is_arithmetic(problem.op)) {
        carrier = problem.op == Op::prod ? accumulator_type(problem) : carrier_of_sum(problem);
    }
    const bool adds_bytes = (problem.op == Op::sum || problem.op == Op::mean) && is_integer(problem.dtype) &&
                            size_of(problem.dtype) == 1 && is_integer(carrier);
    return {is_arg(problem.op) ? State::Form::position_and_value : State::Form::value, carrier, size_of(carrier),
            adds_bytes};
}

std::string describe_statistic(const Problem& problem, const State& state) {
    const std::string_view type = name_of(state.carrier);
    if (problem.op == Op::logsumexp) {
        return fmt::format("{{{0} max, {0} sum of exp(x - max)}}", type);
    }
    if (is_spread(problem.op)) {
        return fmt::format("{{{0} count, {0} centre, {0} sum of x - centre, {0} sum of its squares}}", type);
    }
    if (state.value_bytes == size_of(state.carrier)) {
        return fmt::format("{} sum of squares", type);
    }
    return fmt::format("{{{0} sums of the squares of x, x / 2^{1} and x * 2^{1}}}", type,
                       state.carrier == DType::f64 ? 600 : 90);
}

} // namespace

void complete_types(Problem& problem) {
    if (is_statistic(problem.op) && (kind_of(problem.dtype) != Kind::real || is_float8(problem.dtype))) {
        refuse("dtype: {} does not take {}; use f16, bf16, f32 or f64", name_of(problem.op), name_of(problem.dtype));
    }
    if (kind_of(problem.dtype) == Kind::complex && !is_arithmetic(problem.op)) {
        refuse("dtype: {} does not take {}; complex types have sum, prod and mean", name_of(problem.op),
               name_of(problem.dtype));
    }
    const DType output = problem.out_dtype.value_or(default_output(problem));
    check_output(problem, output);
    const DType accumulator = problem.accumulator.value_or(default_accumulator(problem, output));
    check_accumulator(problem, accumulator, output);
    problem.out_dtype = output;
    problem.accumulator = accumulator;
}

double degrees_of_freedom(const Problem& problem) {
    return std::max(0.0, static_cast<double>(split_length(problem)) - problem.correction);
}

State state_of(const Problem& problem) {
    State state = running_state_of(problem);
    state.decodes = problem.dtype == DType::f8e4m3fnuz || problem.dtype == DType::f8e5m2fnuz;
    return state;
}

std::string kernel_reduction(const Problem& problem, const State& state) {
    if (const auto& custom = problem.custom) {
        return fmt::format("Fold<{0}, {1}, {0}, {2}>", custom->element, custom->function, custom->commutative);
    }
    const std::string_view input = kernel_type_of(problem.dtype);
    const std::string_view carrier = kernel_type_of(state.carrier);
    const std::string_view output = kernel_type_of(output_type(problem));
    const bool largest = seeks_largest(problem.op);
    switch (problem.op) {
    case Op::sum:
        return fmt::format("Fold<{}, Plus<{}>, {}>", input, carrier, output);
    case Op::prod:
        if (state.form == State::Form::scaled) {
            return fmt::format("Product<{}, {}, u{}, {}>", input, carrier, 8 * state.exponent_bytes, output);
        }
        return fmt::format("Fold<{}, Multiplies<{}>, {}>", input, carrier, output);
    case Op::mean:
        return fmt::format("Mean<{}, {}, {}>", input, carrier, output);
    case Op::min:
    case Op::max:
        return fmt::format("Fold<{}, {}<{}>, {}>", input, largest ? "Maximum" : "Minimum", carrier, output);
    case Op::any:
    case Op::all:
        return fmt::format("Truth<{}, {}, {}>", input, problem.op == Op::all, output);
    case Op::logsumexp:
        return fmt::format("LogSumExp<{}, {}, {}>", input, carrier, output);
    case Op::norm:
        return fmt::format("Norm<{}, {}, {}>", input, carrier, output);
    case Op::var:
    case Op::std:
        return fmt::format("Variance<{}, {}, {}, {:#x}, {}>", input, carrier, output,
                           std::bit_cast<u64>(1 / degrees_of_freedom(problem)), problem.op == Op::std);
    case Op::argmin:
    case Op::argmax:
        break;
    }
    return state.form == State::Form::packed_position
               ? fmt::format("PackedArgSelect<{}, {}, {}>", input, largest, output)
               : fmt::format("ArgSelect<{}, {}, Index, {}{}>", input, largest, output,
                             problem.select_last_index ? ", true" : "");
}

std::string describe(const Problem& problem, const State& state, u64 index_bytes) {
    if (problem.custom) {
        return problem.custom->element;
    }
    if (state.form == State::Form::statistic) {
        return describe_statistic(problem, state);
    }
    if (state.form == State::Form::packed_position) {
        return "u32 (the value's rank << 24 | ~position & 0xffffff)";
    }
    if (state.form == State::Form::position_and_value) {
        return fmt::format("{{u{} position, u{} rank of the value}}", 8 * index_bytes, 8 * state.value_bytes);
    }
    if (state.form == State::Form::scaled) {
        return fmt::format("{{{} fraction, i{} exponent}} for fraction / 2^exponent", name_of(state.carrier),
                           8 * state.exponent_bytes);
    }
    return std::string(name_of(state.carrier));
}

} // namespace splitplan::reduce
