#pragma once

// Reductions, as the planner sees them.

#include "splitplan/plan/constraints.hpp"
#include "splitplan/plan/dtype.hpp"
#include "splitplan/plan/operation.hpp"

#include <optional>
#include <string>
#include <vector>

namespace splitplan::reduce {

enum class Op : std::uint8_t { sum, prod, mean, min, max, argmin, argmax, any, all, logsumexp, norm, var, std };
constexpr Names names_of(Op) {
    return name_list<"sum", "prod", "mean", "min", "max", "argmin", "argmax", "any", "all", "logsumexp", "norm", "var",
                     "std">;
}

inline bool is_arg(Op op) { return op == Op::argmin || op == Op::argmax; }
inline bool is_truth(Op op) { return op == Op::any || op == Op::all; }
inline bool is_arithmetic(Op op) { return op == Op::sum || op == Op::prod || op == Op::mean; }
inline bool is_spread(Op op) { return op == Op::var || op == Op::std; }
inline bool is_statistic(Op op) { return op == Op::logsumexp || op == Op::norm || is_spread(op); }
inline bool seeks_largest(Op op) { return op == Op::max || op == Op::argmax; }

/// How threads are laid over the tensor. docs/plan-format.md describes each.
enum class Pattern : std::uint8_t {
    rows,
    short_rows,
    columns,
    narrow_columns,
    skewed_columns,
    strided_rows,
    strided_columns
};
constexpr Names names_of(Pattern) {
    return name_list<"rows", "short_rows", "columns", "narrow_columns", "skewed_columns", "strided_rows",
                     "strided_columns">;
}

struct Schedule {
    Pattern pattern = Pattern::rows;
    u64 block_size = 0;
    u64 lanes = 0;  ///< Rows: threads that share an output. Columns: threads side by side in a row (narrow: 1).
    u64 unroll = 0; ///< Loads that a thread has in flight.
    Finish finish = Finish::none;

    bool operator==(const Schedule&) const = default;
};

/// A caller's own element type and operator. They take the place of `op` and the three types.
struct CustomOperator {
    std::string source;   ///< Device code that defines both.
    std::string element;  ///< A trivially copyable type.
    std::string function; ///< A type with an associative call operator and a static `identity()`.
    u64 element_bytes = 0;
    u64 element_alignment = 0;
    bool commutative = false;

    bool operator==(const CustomOperator&) const = default;
};

struct Problem {
    using Schedule = reduce::Schedule;
    static constexpr u64 revision = 3;

    Op op = Op::sum;
    std::vector<u64> shape;
    std::optional<std::vector<i64>> axes;    ///< Default: all. Negative ones count from the end.
    std::optional<std::vector<u64>> strides; ///< In elements. Default: C order.
    DType dtype = DType::f32;
    std::optional<DType> out_dtype;
    std::optional<DType> accumulator;
    std::optional<CustomOperator> custom;
    double correction = 0;          ///< `var` and `std` divide by the length less this.
    bool select_last_index = false; ///< Whether `argmin` and `argmax` give the last of equal values.

    bool operator==(const Problem&) const = default;
};

const OperationType& operation_type(std::type_identity<Problem>);

} // namespace splitplan::reduce
