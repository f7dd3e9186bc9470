#include "lib/measure/check.hpp"

#include "lib/measure/checkers.hpp"
#include "lib/measure/probe.hpp"
#include "splitplan/plan/planning.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>

namespace splitplan {

namespace {

// All ones is NaN in every float type. A second value shows an unwritten element even where NaN is the answer.
constexpr std::byte first_poison{0xff};
constexpr std::byte second_poison{0x7b};

/// A probe runs the plan once and makes three small copies; these bound the time that all of them take.
constexpr double probing_us = 200'000;
constexpr double emulated_probing_us = 500'000;
constexpr double probe_copies_us = 30;

/// The plan's estimate says nothing of the emulator, so there the time of a run is measured.
u64 affordable_probes(const Session& session, const Plan& plan, double measured_us) {
    const double count = session.emulated() ? emulated_probing_us / (measured_us + probe_copies_us)
                                            : probing_us / (plan.estimate.time_us + probe_copies_us);
    return std::max(static_cast<u64>(count), Testbed::least_probes);
}

} // namespace

u64 total_bytes(std::span<const Buffer> buffers) {
    u64 total = 0;
    for (const Buffer& buffer : buffers) {
        total = saturating_add(total, buffer.bytes);
    }
    return total;
}

Subject::Subject(const Program& program)
    : enqueue([&program](std::span<void* const> buffers, Stream stream) { program.enqueue(buffers, stream); }),
      workspace(program.workspace()), workspace_memory(program.workspace_memory()) {}

Testbed::Testbed(const Session& session, const Problem& problem, HostBuffers inputs, const TestbedOptions& options)
    : session_(session), buffers_(buffers_of(problem)), seed_(options.seed),
      origin_(inputs.empty() ? Origin::generated : Origin::supplied) {
    session.require_memory(total_bytes(buffers_));
    auto input = inputs.begin();
    for (const Buffer& buffer : buffers_) {
        const bool supplied = origin_ == Origin::supplied && buffer.access == Access::read;
        if (supplied && (input == inputs.end() || input->size() != buffer.bytes)) {
            refuse("input: the problem's {} takes {} bytes; give one array for each input", buffer.name, buffer.bytes);
        }
        own_.host.push_back(supplied ? std::move(*input++) : HostMemory(buffer.bytes));
        // Each allocation ends where its tensor does, so that a memory checker sees any overrun.
        const u64 offset = options.margin + options.offset * buffer.alignment;
        pointers_.push_back(memory_.emplace_back(session, offset + buffer.bytes + options.margin).data() + offset);
    }
    if (origin_ == Origin::generated) {
        generate(problem.operation, own_.host);
    }
    solve_and_upload(problem.operation, origin_, own_);
}

void Testbed::generate(const Operation& operation, HostBuffers& host) const {
    checker_for(operation).generate(operation, host, seed_);
}

// The host works out the reference while the inputs go to the GPU.
void Testbed::solve_and_upload(const Operation& operation, Origin origin, Inputs& inputs) {
    auto reference =
        std::async(std::launch::async, [&] { return checker_for(operation).solve(operation, inputs.host, origin); });
    upload(inputs.host);
    inputs.reference = reference.get();
}

void Testbed::upload(const HostBuffers& host) {
    for (std::size_t at = 0; at < buffers_.size(); ++at) {
        if (buffers_[at].access == Access::read && buffers_[at].bytes != 0) {
            session_.gpu().copy(pointers_[at], host[at].data(), buffers_[at].bytes);
        }
    }
}

void Testbed::run_poisoned(const Subject& program, std::byte poison, HostBuffers& outputs) {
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
    for (const WorkspaceRegion& region : program.workspace.regions) {
        if (!region.zeroed) {
            gpu.fill(program.workspace_memory + region.offset, poison, region.bytes);
        }
    }
    program.enqueue(pointers_, gpu.stream());
    for_each_output([&](std::size_t at, u64 bytes) { gpu.copy(outputs[at].data(), pointers_[at], bytes); });
}

std::optional<std::string> Testbed::find_dirty_region(const Subject& program) const {
    for (const WorkspaceRegion& region : program.workspace.regions) {
        if (region.zeroed && !region.stamped) {
            const HostMemory copy(region.bytes);
            session_.gpu().copy(copy.data(), program.workspace_memory + region.offset, region.bytes);
            if (std::ranges::any_of(copy.span(), [](std::byte each) { return each != std::byte{0}; })) {
                return fmt::format("the workspace's {} were not left zero", region.name);
            }
        }
    }
    return std::nullopt;
}

std::optional<std::string> Testbed::find_change(const Subject& program) {
    HostBuffers again;
    for (const Buffer& buffer : buffers_) {
        again.emplace_back(buffer.access == Access::write ? buffer.bytes : 0);
    }
    run_poisoned(program, second_poison, again);
    for (std::size_t at = 0; at < again.size(); ++at) {
        if (std::memcmp(again[at].data(), own_.host[at].data(), again[at].size()) != 0) {
            return fmt::format("the {} differs between two runs on the same inputs", buffers_[at].name);
        }
    }
    return std::nullopt;
}

std::optional<std::string> Testbed::find_error_again(const Plan& plan, const Subject& program) {
    run_poisoned(program, second_poison, own_.host);
    return own_.reference->find_error(plan, own_.host);
}

std::optional<std::string> Testbed::find_error_on_generated(const Plan& plan, const Subject& program, u64 most_probes) {
    const std::optional<Operation> operation = own_.reference->problem_to_generate();
    if (!operation || most_probes == 0) {
        return std::nullopt;
    }
    if (generated_.reference) {
        upload(generated_.host);
    } else {
        generated_.host.clear();
        for (const Buffer& buffer : buffers_) {
            generated_.host.emplace_back(buffer.bytes);
        }
        generate(*operation, generated_.host);
        solve_and_upload(*operation, Origin::generated, generated_);
    }
    run_poisoned(program, first_poison, generated_.host);
    auto error = generated_.reference->find_error(plan, generated_.host);
    if (!error) {
        error = find_failed_probe(generated_.reference->probes(plan, most_probes), session_.gpu(), program, buffers_,
                                  pointers_, generated_.host);
    }
    upload(own_.host);
    return error ? std::optional(fmt::format("on generated inputs, {}", *error)) : std::nullopt;
}

std::optional<std::string> Testbed::find_error(const Plan& plan, const Subject& program,
                                               std::optional<u64> most_probes) {
    const auto start = std::chrono::steady_clock::now();
    run_poisoned(program, first_poison, own_.host);
    const std::chrono::duration<double, std::micro> run_time = std::chrono::steady_clock::now() - start;
    const u64 probes = most_probes.value_or(affordable_probes(session_, plan, run_time.count()));

    auto error = own_.reference->find_error(plan, own_.host);
    if (!error) {
        error = program.repeats ? find_change(program) : find_error_again(plan, program);
    }
    if (!error) {
        program.before_probes();
        error = origin_ == Origin::supplied ? find_error_on_generated(plan, program, probes)
                                            : find_failed_probe(own_.reference->probes(plan, probes), session_.gpu(),
                                                                program, buffers_, pointers_, own_.host);
    }
    return error ? error : find_dirty_region(program);
}

} // namespace splitplan
