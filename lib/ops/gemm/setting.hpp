#pragma once

#include "kernels/gemm/config.hpp"
#include "lib/ops/gemm/problem.hpp"
#include "lib/ops/gemm/weight_layout.hpp"

namespace splitplan::gemm {

/// A problem on a device, with what all its candidates share.
struct Setting {
    Setting(const Problem& planned, const Constraints& asked, const Device& target);

    /// Whether the constraints let a chunk run from one tile into the next.
    [[nodiscard]] bool may_share() const;

    [[nodiscard]] bool has_aligned_rows() const { return problem.k % vector_weights == 0; }

    /// The largest of 16, 8 and 4 bytes in which to read rows that start at multiples of `positions`, or else 0.
    [[nodiscard]] u64 piece_of(u64 positions, const Schedule& schedule) const;

    /// Whether lanes multiply for themselves. With quantised weights, shuffles stand in for a matrix unit.
    [[nodiscard]] bool by_lanes(const Schedule& schedule) const {
        return schedule.matrix == MatrixUnit::portable && !weights.is_quantised();
    }

    /// Whether `wgmma` reads both operands where they are staged. Quantised weights it takes decoded, from registers.
    [[nodiscard]] bool multiplies_in_place(const Schedule& schedule) const {
        return schedule.matrix == MatrixUnit::wgmma && !weights.is_quantised();
    }

    /// Whether scales go on the weights, and not on the sums of their groups; see kernels/gemm/decoder.hpp.
    [[nodiscard]] bool scales_weights() const {
        return problem.weight_format == WeightFormat::nvfp4 ||
               (problem.weight_format == WeightFormat::mxfp4 && problem.dtype == DType::bf16);
    }

    /// Of x and w, for so many rows of each and positions of K.
    [[nodiscard]] u64 bytes_of_rows(u64 x_rows, u64 w_rows, u64 positions) const {
        return x_rows * positions * element_bytes + w_rows * weights.bytes(positions);
    }

    [[nodiscard]] kernels::StageLayout stage_layout(const Schedule& schedule) const;

    [[nodiscard]] kernels::RoutingLayout routing_layout(const Schedule& schedule) const;

    /// The tiles along m, if tokens choose their experts at random.
    [[nodiscard]] u64 usual_bands(u64 tile_m) const;

    const Problem& problem;
    const Constraints& constraints;
    const Device& device;
    WeightLayout weights;
    u64 element_bytes;  ///< Of x.
    u64 vector_weights; ///< That a vector of w holds.
    u64 k_tile;         ///< Those of 128 bytes.
    u64 staged_turn;    ///< Those that a thread group takes of a stage at a time.
    u64 chosen;         ///< Experts, usually.
};

} // namespace splitplan::gemm
