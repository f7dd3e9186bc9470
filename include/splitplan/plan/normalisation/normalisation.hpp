#pragma once

// Softmax and the norms, which reduce each row to a statistic and write the row back, as the planner sees them.

#include "splitplan/plan/constraints.hpp"
#include "splitplan/plan/dtype.hpp"
#include "splitplan/plan/operation.hpp"

#include <optional>
#include <vector>

namespace splitplan::normalisation {

enum class Op : std::uint8_t { softmax, log_softmax, rms_norm, layer_norm };
constexpr Names names_of(Op) { return name_list<"softmax", "log_softmax", "rms_norm", "layer_norm">; }

/// Whether a thread's vectors, and neighbouring threads, run along a row or across neighbouring rows. `short_rows`
/// runs along them too, in a copy of the block's tile in shared memory.
enum class Pattern : std::uint8_t { rows, columns, short_rows };
constexpr Names names_of(Pattern) { return name_list<"rows", "columns", "short_rows">; }

struct Schedule {
    Pattern pattern = Pattern::rows;
    u64 block_size = 0;
    u64 lanes = 0;  ///< Threads that share a row.
    u64 width = 0;  ///< Elements a vector.
    u64 unroll = 0; ///< Vectors that a thread holds at once, or copies to shared memory.
    Finish finish = Finish::none;
    u64 parked = 0; ///< Batches of `unroll` vectors that wait in shared memory until they are written.

    bool operator==(const Schedule&) const = default;
};

struct Problem {
    using Schedule = normalisation::Schedule;
    static constexpr u64 revision = 2;

    Op op = Op::softmax;
    std::vector<u64> shape;
    std::optional<std::vector<i64>> axes;    ///< Those of a row. Default: all. Negative ones count from the end.
    std::optional<std::vector<u64>> strides; ///< The input's, in elements. Default: C order.
    DType dtype = DType::f32;
    double eps = 1e-5; ///< What the norms add under the root.

    bool operator==(const Problem&) const = default;
};

const OperationType& operation_type(std::type_identity<Problem>);

} // namespace splitplan::normalisation
