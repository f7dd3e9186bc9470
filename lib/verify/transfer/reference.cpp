#include "splitplan/verify/transfer/reference.hpp"

#include "splitplan/runtime/parallel.hpp"
#include "splitplan/verify/noise.hpp"

#include <algorithm>

namespace splitplan::transfer {

namespace {

constexpr u64 bytes_a_task = u64{1} << 20;

std::byte background_of(const Problem& problem) { return buffers_of(problem).back().background.value_or(std::byte{}); }

/// Works from the problem as it was stated, not from the merged rows that the kernels are given.
class BytesReference final : public Reference {
public:
    BytesReference(const Problem& problem, const HostBuffers& buffers) : expected_(buffers.back().size()) {
        std::ranges::fill(expected_.span(), background_of(problem));
        const auto [width, rows, slices] = problem.region;
        for (u64 line = 0; width != 0 && line < rows * slices; ++line) {
            const auto start = [row = line % rows, slice = line / rows](const Layout& layout) {
                return layout.offset + row * layout.row_pitch.value_or(0) + slice * layout.slice_pitch.value_or(0);
            };
            std::byte* const row = expected_.data() + start(problem.destination);
            if (problem.op == Op::copy) {
                std::copy_n(buffers.front().data() + start(problem.source), width, row);
            } else {
                std::fill_n(row, width, std::byte{problem.value});
            }
        }
    }

    [[nodiscard]] std::optional<std::string> find_error(const Plan& /*plan*/,
                                                        const HostBuffers& buffers) const override {
        const std::span<const std::byte> actual = buffers.back().span();
        if (std::memcmp(actual.data(), expected_.data(), actual.size()) == 0) {
            return std::nullopt;
        }
        const auto [found, expected] = std::ranges::mismatch(actual, expected_.span());
        return fmt::format("byte {} of the destination is {}, not {}", found - actual.begin(),
                           std::to_integer<int>(*found), std::to_integer<int>(*expected));
    }

    [[nodiscard]] std::vector<Probe> probes(const Plan& /*plan*/, u64 /*most*/) const override { return {}; }

private:
    HostMemory expected_;
};

} // namespace

void generate_inputs(const Problem& problem, HostBuffers& buffers, u64 seed) {
    const std::byte background = background_of(problem);
    const std::span<std::byte> source = buffers.front().span();
    parallel_for(problem.op == Op::copy ? source.size() : 0, bytes_a_task, [&](u64 first, u64 end) {
        for (u64 at = first; at < end; at += sizeof(u64)) {
            const u64 bits = noise(seed, at);
            std::memcpy(&source[at], &bits, std::min<u64>(sizeof bits, end - at));
        }
        std::ranges::replace(source.subspan(first, end - first), background, ~background);
    });
}

std::unique_ptr<Reference> make_reference(const Problem& problem, const HostBuffers& buffers, Origin /*origin*/) {
    return std::make_unique<BytesReference>(problem, buffers);
}

} // namespace splitplan::transfer
