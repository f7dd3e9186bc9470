#pragma once

// The best k elements along an axis, as the planner sees them.

#include "splitplan/plan/constraints.hpp"
#include "splitplan/plan/dtype.hpp"
#include "splitplan/plan/operation.hpp"

#include <optional>
#include <vector>

namespace splitplan::topk {

inline constexpr u64 max_k = 2048;

/// Who selects from a row: a thread, a wave or a block. docs/topk.md describes each.
enum class Method : std::uint8_t { network, tournament, radix };
constexpr Names names_of(Method) { return name_list<"network", "tournament", "radix">; }

/// Whether neighbouring threads read along a row or across neighbouring rows.
enum class Pattern : std::uint8_t { rows, columns };
constexpr Names names_of(Pattern) { return name_list<"rows", "columns">; }

/// How a block sorts its results: in few dependent steps, or in few instructions.
enum class Sort : std::uint8_t { merge, bitonic };
constexpr Names names_of(Sort) { return name_list<"merge", "bitonic">; }

struct Schedule {
    Method method = Method::radix;
    Pattern pattern = Pattern::rows;
    u64 block_size = 0;      ///< Of the launch that selects.
    u64 lanes = 1;           ///< Of a network: threads that share a row, each from another wave.
    u64 group = 0;           ///< Elements of which a split row's first launch leaves one maximum.
    u64 subgroup = 0;        ///< The same for a second, finer level of maxima.
    bool by_vectors = false; ///< Whether a block selects vectors before it selects elements.
    u64 slices = 1;          ///< Blocks that share a row's results.
    Sort sort = Sort::merge;
    Finish finish = Finish::none;

    bool operator==(const Schedule&) const = default;
};

struct Problem {
    using Schedule = topk::Schedule;
    static constexpr u64 revision = 1;

    std::vector<u64> shape;
    std::optional<std::vector<i64>> axes;    ///< Just one. Default: the last. A negative one counts from the end.
    std::optional<std::vector<u64>> strides; ///< The input's, in elements. Default: C order.
    DType dtype = DType::f32;
    u64 k = 1;
    bool smallest = false;

    bool operator==(const Problem&) const = default;
};

const OperationType& operation_type(std::type_identity<Problem>);

} // namespace splitplan::topk
