#pragma once

#include "splitplan/plan/arithmetic.hpp"
#include "splitplan/plan/names.hpp"

#include <array>
#include <optional>
#include <vector>

namespace splitplan {

enum class Policy : std::uint8_t { automatic, factor, padded, none, flash_attention };
constexpr Names names_of(Policy) { return name_list<"auto", "factor", "padded", "none", "flash-attention">; }

/// Who merges the splits of an output.
enum class Finish : std::uint8_t { none, single_launch, second_launch };
constexpr Names names_of(Finish) { return name_list<"none", "single_launch", "second_launch">; }

/// What the user asks of a plan. Under `factor`, `min_size` and `max_splits` are stopping thresholds; all else is hard.
struct Constraints {
    Policy policy = Policy::automatic;
    std::optional<u64> splits;
    std::optional<u64> chunk;
    std::optional<u64> min_size;
    std::optional<u64> max_splits; ///< 0 is no limit.
    std::optional<u64> align;
    std::optional<u64> block_size;
    std::optional<u64> max_workspace;
    std::optional<Finish> finish; ///< Applies where there are several splits.
    bool batch_invariant = false;
    bool variable_batch = false; ///< The kernels also serve smaller leading sizes.

    // Either of these asks for a plan for the user's own kernel: see docs/own-kernel-plan.md.
    std::vector<u64> tile;
    std::optional<u64> blocks_per_cu;

    bool operator==(const Constraints&) const = default;
};

} // namespace splitplan
