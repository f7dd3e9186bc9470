#include "lib/measure/user/guards.hpp"

#include "lib/measure/memory_programs.hpp"

#include <algorithm>

namespace splitplan {

namespace {

/// NaN in every float type, so that a read out of bounds spoils the result.
constexpr std::byte input_pattern{0xff};
constexpr std::byte output_pattern{0xa5};

} // namespace

GuardZones::GuardZones(Gpu& gpu, std::string_view name, std::span<std::byte> memory, std::byte pattern)
    : gpu_(&gpu), name_(name), memory_(memory), pattern_(pattern) {
    gpu.fill(memory.data() - bytes, pattern, bytes);
    gpu.fill(memory.data() + memory.size(), pattern, bytes);
}

void GuardZones::require_intact() const {
    const std::string intact(bytes, static_cast<char>(pattern_));
    std::string zone = intact;
    for (const i64 start : {static_cast<i64>(memory_.size()), -static_cast<i64>(bytes)}) {
        gpu_->copy(zone.data(), memory_.data() + start, bytes);
        if (zone != intact) {
            const i64 first = start + (std::ranges::mismatch(zone, intact).in1 - zone.begin());
            throw Overrun(fmt::format("it wrote byte {} of {}, which has {} bytes", first, name_, memory_.size()));
        }
    }
}

Guards::Guards(const Session& session, const Profile& profile, std::span<const Buffer> buffers,
               std::span<void* const> pointers)
    : gpu_(session.gpu()) {
    for (std::size_t at = 0; at < buffers.size(); ++at) {
        const Buffer& buffer = buffers[at];
        const bool is_input = buffer.access == Access::read;
        zones_.emplace_back(gpu_, buffer.name, std::span(static_cast<std::byte*>(pointers[at]), buffer.bytes),
                            is_input ? input_pattern : output_pattern);
        if (is_input) {
            Input& input = inputs_.emplace_back(
                Input{std::string(buffer.name), pointers[at], make_checksummer(session, profile, buffer.bytes), {}});
            input.sums = sums_of(input);
        }
    }
}

std::string Guards::sums_of(const Input& input) const {
    std::string sums(input.summer.workspace().bytes(), '\0');
    input.summer.enqueue(std::span(&input.memory, 1), gpu_.stream());
    gpu_.copy(sums.data(), input.summer.workspace_memory(), sums.size());
    return sums;
}

void Guards::require_intact() const {
    std::ranges::for_each(zones_, &GuardZones::require_intact);
    require_inputs_unchanged();
}

void Guards::require_inputs_unchanged() const {
    for (const Input& input : inputs_) {
        if (sums_of(input) != input.sums) {
            throw Overrun(fmt::format("it wrote to {}, which it may only read", input.name));
        }
    }
}

} // namespace splitplan
