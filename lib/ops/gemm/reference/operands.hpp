#pragma once

#include "lib/ops/gemm/problem.hpp"
#include "lib/ops/gemm/weight_layout.hpp"
#include "lib/reference/elements.hpp"
#include "lib/reference/reference.hpp"

namespace splitplan::gemm {

inline constexpr std::size_t x_buffer = 0;
inline constexpr std::size_t w_buffer = 1;
inline constexpr std::size_t y_buffer = 2;
inline constexpr std::size_t scales_buffer = 3; ///< The ids are the last.

/// The values that a problem's input buffers stand for. The buffers must outlive it.
class Operands {
public:
    Operands(const Problem& problem, const HostBuffers& buffers);

    /// The expert of a row of y, if its id names one. Without experts it is 0.
    [[nodiscard]] std::optional<u64> expert_of(u64 row) const;

    /// In bytes, of the element that a row of y takes at this position of K.
    [[nodiscard]] u64 x_offset(u64 row, u64 position) const;

    void read_x(u64 row, u64 position, std::span<double> values) const;
    void read_w(u64 expert, u64 row, u64 position, std::span<double> values) const;

private:
    [[nodiscard]] double scale_at(u64 expert, u64 row, u64 position) const;

    Problem problem_;
    WeightLayout layout_;
    const HostBuffers& buffers_;
    Codec<double> codec_;
    Codec<double> scale_codec_;
    std::vector<double> codes_; ///< The value of each, before its scale.
};

} // namespace splitplan::gemm
