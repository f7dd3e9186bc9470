#pragma once

// y = x times w transposed, as the planner sees it. docs/gemm.md is the manual.

#include "splitplan/plan/constraints.hpp"
#include "splitplan/plan/matrix_unit.hpp"
#include "splitplan/plan/operation.hpp"

#include <optional>

namespace splitplan::gemm {

/// Where chunks are counted from: the start of each tile's K, or the start of one line that holds every tile's.
enum class Sharing : std::uint8_t { per_tile, across_tiles };
constexpr Names names_of(Sharing) { return name_list<"per_tile", "across_tiles">; }

/// How operands reach the thread groups that multiply them: through shared memory, or straight from device memory.
enum class Mainloop : std::uint8_t { staged, direct };
constexpr Names names_of(Mainloop) { return name_list<"staged", "direct">; }

/// How w is stored, if not as `dtype`. docs/weight-formats.md gives each layout.
enum class WeightFormat : std::uint8_t { none, fp8, int8, fp8_block, int4, mxfp4, nvfp4 };
constexpr Names names_of(WeightFormat) {
    return name_list<"none", "fp8", "int8", "fp8_block", "int4", "mxfp4", "nvfp4">;
}

struct Schedule {
    Sharing sharing = Sharing::per_tile;
    MatrixUnit matrix = MatrixUnit::portable;
    u64 tile_m = 0;
    u64 tile_n = 0;
    u64 block_size = 0;
    u64 slices = 0; ///< Thread groups of a block that split K between them.
    u64 step = 0;   ///< Elements of K that a block takes at once.
    u64 unroll = 0; ///< Steps in flight.
    Finish finish = Finish::none;
    Mainloop mainloop = Mainloop::staged;
    u64 blocks = 0;     ///< With experts: the most that are launched. They take the tiles in turn.
    u64 passes = 1;     ///< In which a thread group of a direct mainloop takes its rows of w.
    bool quads = false; ///< With no matrix unit: whether a thread group is 32 lanes, and not 8.

    bool operator==(const Schedule&) const = default;
};

struct Problem {
    using Schedule = gemm::Schedule;
    static constexpr u64 revision = 5;

    u64 m = 0;
    u64 n = 0;
    u64 k = 0;
    DType dtype = DType::f16;
    std::optional<DType> out_dtype; ///< Of y, if it is not `dtype`.

    WeightFormat weight_format = WeightFormat::none;
    std::optional<u64> group_size; ///< Of `int4`; every other format has just one.
    double weight_scale = 1;       ///< Of `nvfp4`.

    std::optional<u64> experts; ///< With these, `m` counts tokens, and each is multiplied by `top_k` of them.
    std::optional<u64> top_k;
    bool x_per_expert = false;

    bool operator==(const Problem&) const = default;
};

const OperationType& operation_type(std::type_identity<Problem>);

} // namespace splitplan::gemm
