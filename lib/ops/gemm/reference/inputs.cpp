#include "lib/base/host/parallel.hpp"
#include "lib/ops/gemm/reference/operands.hpp"
#include "lib/ops/gemm/reference/reference.hpp"
#include "lib/reference/noise.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace splitplan::gemm {

namespace {

constexpr u64 elements_per_task = 1 << 14;

/// Sets each element to `value` of its own random bits.
template <class Value>
void fill_elements(std::span<std::byte> bytes, DType type, u64 seed, Value value) {
    const Codec<double> codec(type);
    const u64 size = size_of(type);
    parallel_for(bytes.size() / size, elements_per_task, [&](u64 first, u64 end) {
        std::vector<double> values(end - first);
        for (u64 at = first; at < end; ++at) {
            values[at - first] = value(noise(seed, at));
        }
        codec.write(values.data(), values.size(), bytes.data() + first * size);
    });
}

/// None is zero.
void fill_values(std::span<std::byte> bytes, DType type, u64 seed) {
    fill_elements(bytes, type, seed, [](u64 bits) {
        const double value = bell(bits);
        return value + std::copysign(0x1p-10, value);
    });
}

/// Any code, but of e4m3 only those from 1/8 to 2, so that no few products outweigh the rest.
void fill_codes(std::span<std::byte> bytes, DType type, u64 seed) {
    constexpr u64 each_byte = 0x0101010101010101;
    parallel_for(ceil_div(bytes.size(), sizeof(u64)), elements_per_task, [&](u64 first, u64 end) {
        for (u64 at = first; at < end; ++at) {
            const u64 bits = noise(seed, at);
            const u64 codes = type == DType::f8e4m3 ? (bits & 0x9f * each_byte) | 0x20 * each_byte : bits;
            const u64 offset = at * sizeof codes;
            std::memcpy(bytes.data() + offset, &codes, std::min<u64>(sizeof codes, bytes.size() - offset));
        }
    });
}

/// They differ by a factor of up to four, and bring the weights to about 1 at most.
void fill_scales(std::span<std::byte> bytes, WeightFormat format, DType type, u64 seed) {
    const double typical = format == WeightFormat::int8 ? 0x1p-7 : 0x1p-3;
    fill_elements(bytes, type, seed, [&](u64 bits) {
        return format == WeightFormat::mxfp4 ? real(123 + bits % 3) : typical * (0.5 + real(bits % 4096) / 4096);
    });
}

/// The tokens choose just `chosen_experts` between them, so that `bytes_moved` is exact. No token chooses one twice,
/// and if it has more choices than there are experts, the rest are -1.
std::vector<std::int32_t> route(const Problem& problem, u64 seed) {
    u64 draws = 0;
    std::vector<std::int32_t> experts(problem.experts.value_or(0));
    std::iota(experts.begin(), experts.end(), 0);
    for (u64 left = experts.size(); left > 1; --left) {
        std::swap(experts[left - 1], experts[noise(seed, draws++) % left]);
    }
    experts.resize(chosen_experts(problem));

    const u64 top_k = problem.top_k.value_or(0);
    std::vector<std::int32_t> ids;
    while (ids.size() < rows_of_y(problem)) {
        const auto token = ids.end() - static_cast<std::ptrdiff_t>(ids.size() % top_k);
        if (ids.size() % top_k >= experts.size()) {
            ids.push_back(-1);
        } else if (ids.size() < experts.size()) {
            ids.push_back(experts[ids.size()]);
        } else if (const std::int32_t id = experts[noise(seed, draws++) % experts.size()];
                   std::find(token, ids.end(), id) == ids.end()) {
            ids.push_back(id);
        }
    }
    return ids;
}

} // namespace

void generate_inputs(const Problem& problem, HostBuffers& buffers, u64 seed) {
    const WeightLayout layout(problem);
    const u64 experts = problem.experts.value_or(1);
    std::vector<std::int32_t> ids{0};
    if (problem.experts) {
        ids = route(problem, seed);
        std::ranges::copy(std::as_bytes(std::span(ids)), buffers.back().data());
    }
    fill_values(buffers[x_buffer].span(), problem.dtype, 2 * seed);
    for (u64 expert = 0; expert < experts; ++expert) {
        const auto part_of = [&](std::size_t buffer) {
            const u64 bytes = buffers[buffer].size() / experts;
            return buffers[buffer].span().subspan(expert * bytes, bytes);
        };
        const u64 own_seed = 2 * seed + 1 + (expert << 32);
        if (std::ranges::count(ids, static_cast<std::int32_t>(expert)) == 0) {
            std::ranges::fill(part_of(w_buffer), std::byte{0xff}); // NaN, if the format has one.
        } else {
            (layout.is_quantised() ? fill_codes : fill_values)(part_of(w_buffer), layout.type, own_seed);
        }
        if (layout.scale_type) {
            fill_scales(part_of(scales_buffer), problem.weight_format, *layout.scale_type, ~own_seed);
        }
    }
}

} // namespace splitplan::gemm
