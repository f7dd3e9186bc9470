#include "splitplan/verify/trial.hpp"

#include "splitplan/plan/planner.hpp"
#include "splitplan/verify/attention/reference.hpp"
#include "splitplan/verify/dispatch/reference.hpp"
#include "splitplan/verify/gemm/reference.hpp"
#include "splitplan/verify/reduce/reference.hpp"
#include "splitplan/verify/transfer/reference.hpp"

#include <algorithm>
#include <cstring>
#include <future>

namespace splitplan {

namespace {

// All ones is NaN in every float type. A second value shows an unwritten element even where NaN is the answer.
constexpr std::byte first_poison{0xff};
constexpr std::byte second_poison{0x7b};

} // namespace

u64 total_bytes(std::span<const Buffer> buffers) {
    u64 total = 0;
    for (const Buffer& buffer : buffers) {
        total = saturating_add(total, buffer.bytes);
    }
    return total;
}

Trial::Trial(const Session& session, const Problem& problem, HostBuffers inputs, const TrialOptions& options)
    : session_(session), buffers_(buffers_of(problem)) {
    session.require_memory(total_bytes(buffers_));
    const Origin origin = inputs.empty() ? Origin::generated : Origin::supplied;
    auto input = inputs.begin();
    for (const Buffer& buffer : buffers_) {
        const bool supplied = origin == Origin::supplied && buffer.access == Access::read;
        if (supplied && (input == inputs.end() || input->size() != buffer.bytes)) {
            refuse("input: the problem's {} takes {} bytes; give one array for each input", buffer.name, buffer.bytes);
        }
        host_.push_back(supplied ? std::move(*input++) : HostMemory(buffer.bytes));
    }
    if (origin == Origin::generated) {
        std::visit([&](const auto& operation) { generate_inputs(operation, host_, options.seed); }, problem.operation);
    }
    // The host works out the reference while the inputs go to the GPU.
    auto reference = std::async(std::launch::async, [&] {
        return std::visit([&](const auto& operation) { return make_reference(operation, host_, origin); },
                          problem.operation);
    });
    for (std::size_t at = 0; at < buffers_.size(); ++at) {
        // Each allocation ends where its tensor does, so that a memory checker sees any overrun.
        const u64 offset = options.offset * buffers_[at].alignment;
        pointers_.push_back(memory_.emplace_back(session, offset + buffers_[at].bytes).data() + offset);
        if (buffers_[at].access == Access::read && buffers_[at].bytes != 0) {
            session.gpu().copy(pointers_[at], host_[at].data(), buffers_[at].bytes);
        }
    }
    reference_ = reference.get();
}

void Trial::run_poisoned(const Program& program, std::byte poison, HostBuffers& outputs) {
    Gpu& gpu = session_.gpu();
    const auto for_each_output = [&](auto action) {
        for (std::size_t at = 0; at < buffers_.size(); ++at) {
            if (buffers_[at].access == Access::write && buffers_[at].bytes != 0) {
                action(at, buffers_[at].bytes);
            }
        }
    };
    for_each_output(
        [&](std::size_t at, u64 bytes) { gpu.fill(pointers_[at], buffers_[at].background.value_or(poison), bytes); });
    for (const WorkspaceRegion& region : program.workspace().regions) {
        if (!region.zeroed) {
            gpu.fill(program.workspace_memory() + region.offset, poison, region.bytes);
        }
    }
    program.enqueue(pointers_, gpu.stream());
    for_each_output([&](std::size_t at, u64 bytes) { gpu.copy(outputs[at].data(), pointers_[at], bytes); });
}

std::optional<std::string> Trial::find_dirty_region(const Program& program) const {
    for (const WorkspaceRegion& region : program.workspace().regions) {
        if (region.zeroed) {
            const HostMemory copy(region.bytes);
            session_.gpu().copy(copy.data(), program.workspace_memory() + region.offset, region.bytes);
            if (std::ranges::any_of(copy.span(), [](std::byte each) { return each != std::byte{0}; })) {
                return fmt::format("the workspace's {} were not left zero", region.name);
            }
        }
    }
    return std::nullopt;
}

bool Trial::passes(const Probe& probe, const Program& program) {
    Gpu& gpu = session_.gpu();
    const auto address = [&](const Probe::Place& place) {
        return static_cast<std::byte*>(pointers_[place.buffer]) + place.offset;
    };
    std::vector<std::byte> result(probe.accepted.front().size());
    gpu.copy(address(probe.input), probe.planted.data(), probe.planted.size());
    program.enqueue(pointers_, gpu.stream());
    gpu.copy(result.data(), address(probe.output), result.size());
    gpu.copy(address(probe.input), host_[probe.input.buffer].data() + probe.input.offset, probe.planted.size());
    return std::ranges::count(probe.accepted, result) != 0;
}

std::optional<std::string> Trial::find_error(const Plan& plan, const Program& program, u64 most_probes) {
    run_poisoned(program, first_poison, host_);
    if (auto error = reference_->find_error(plan, host_)) {
        return error;
    }
    HostBuffers again;
    for (const Buffer& buffer : buffers_) {
        again.emplace_back(buffer.access == Access::write ? buffer.bytes : 0);
    }
    run_poisoned(program, second_poison, again);
    for (std::size_t at = 0; at < again.size(); ++at) {
        if (std::memcmp(again[at].data(), host_[at].data(), again[at].size()) != 0) {
            return fmt::format("the {} differs between two runs on the same inputs", buffers_[at].name);
        }
    }
    for (const Probe& probe : reference_->probes(plan, most_probes)) {
        if (!passes(probe, program)) {
            return fmt::format("a value planted in split {} did not reach the output", probe.split);
        }
    }
    return find_dirty_region(program);
}

} // namespace splitplan
