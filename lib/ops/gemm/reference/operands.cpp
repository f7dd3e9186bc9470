#include "lib/ops/gemm/reference/operands.hpp"

#include <cmath>
#include <cstring>

namespace splitplan::gemm {

namespace {

/// OCP Microscaling Formats, version 1.0, table 5: a sign, then these magnitudes.
constexpr auto e2m1_magnitudes = std::to_array<double>({0, 0.5, 1, 1.5, 2, 3, 4, 6});

std::vector<double> values_of_codes(WeightFormat format, const WeightLayout& layout) {
    std::vector<double> values;
    const Codec<double> codec(layout.type);
    for (u64 code = 0; layout.is_quantised() && code < (layout.packed == 1 ? 256 : 16); ++code) {
        const auto byte = static_cast<std::byte>(code);
        if (layout.packed == 1) {
            values.push_back(codec.read(&byte));
        } else if (format == WeightFormat::int4) {
            values.push_back(real(code) - 8);
        } else {
            values.push_back(e2m1_magnitudes.at(code % 8) * (code < 8 ? 1 : -1));
        }
    }
    return values;
}

} // namespace

Operands::Operands(const Problem& problem, const HostBuffers& buffers)
    : problem_(problem), layout_(problem), buffers_(buffers), codec_(problem.dtype),
      scale_codec_(layout_.scale_type.value_or(DType::f32)), codes_(values_of_codes(problem.weight_format, layout_)) {}

std::optional<u64> Operands::expert_of(u64 row) const {
    std::uint32_t id = 0; // A negative one is then past the experts too.
    if (problem_.experts) {
        std::memcpy(&id, buffers_.back().data() + row * sizeof id, sizeof id);
    }
    return id < problem_.experts.value_or(1) ? std::optional<u64>(id) : std::nullopt;
}

u64 Operands::x_offset(u64 row, u64 position) const {
    const u64 x_row = problem_.x_per_expert ? row : row / problem_.top_k.value_or(1);
    return (x_row * problem_.k + position) * size_of(problem_.dtype);
}

void Operands::read_x(u64 row, u64 position, std::span<double> values) const {
    codec_.read(buffers_[x_buffer].data() + x_offset(row, position), 1, values.size(), values.data());
}

double Operands::scale_at(u64 expert, u64 row, u64 position) const {
    const u64 scale_row = expert * ceil_div(problem_.n, layout_.group_rows) + row / layout_.group_rows;
    const u64 number =
        scale_row * layout_.scales(problem_.k) + (layout_.has_groups() ? position / layout_.group_size : 0);
    const double stored =
        scale_codec_.read(buffers_[scales_buffer].data() + number * size_of(layout_.scale_type.value_or(DType::f32)));
    if (problem_.weight_format == WeightFormat::mxfp4) {
        return stored == 255 ? std::nan("") : std::exp2(stored - 127);
    }
    return stored * static_cast<float>(problem_.weight_scale);
}

void Operands::read_w(u64 expert, u64 row, u64 position, std::span<double> values) const {
    const std::byte* const start = buffers_[w_buffer].data() + (expert * problem_.n + row) * layout_.bytes(problem_.k);
    if (!layout_.is_quantised()) {
        codec_.read(start + layout_.bytes(position), 1, values.size(), values.data());
        return;
    }
    const u64 end = position + values.size();
    const u64 halves = layout_.packed - 1;
    const u64 mask = codes_.size() - 1;
    auto value = values.begin();
    while (position < end) {
        const double scale = scale_at(expert, row, position);
        const u64 stop = layout_.has_groups() ? std::min(ceil_multiple(position + 1, layout_.group_size), end) : end;
        for (; position < stop; ++position) {
            *value++ = scale * codes_[static_cast<u64>(start[position >> halves]) >> (4 * (position & halves)) & mask];
        }
    }
}

} // namespace splitplan::gemm
