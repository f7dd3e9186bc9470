#include "lib/runtime/program.hpp"

#include "lib/runtime/source.hpp"

#include <algorithm>

namespace splitplan {

namespace {

bool overlap(std::uintptr_t a, u64 a_bytes, std::uintptr_t b, u64 b_bytes) {
    return a_bytes != 0 && b_bytes != 0 && a < b + b_bytes && b < a + a_bytes;
}

} // namespace

void check_count(std::size_t given, std::span<const Buffer> buffers) {
    if (given != buffers.size()) {
        std::vector<std::string_view> names;
        std::ranges::transform(buffers, std::back_inserter(names), &Buffer::name);
        refuse("buffers: {} given; pass {}: {}", given, buffers.size(), join(names));
    }
}

Program::Program(const Session& session, const Plan& plan)
    : Program(session, plan.device, buffers_of(plan.problem), {plan.workspace, plan.launches}) {}

Program::Program(const Session& session, const Device& device, std::vector<Buffer> buffers, Lowered lowered)
    : gpu_(&session.gpu()), buffers_(std::move(buffers)), lowered_(std::move(lowered)) {
    session.require_device(device);
    if (lowered_.launches.empty()) {
        return;
    }
    for (const Launch& launch : lowered_.launches) {
        check_limits(launch, session.facts() ? session.facts()->device : device);
        if ((buffers_.size() + 1) * sizeof(void*) + launch.arguments.size() > max_parameter_bytes) {
            fail("the parameter of {} is past {} bytes", launch.kernel.name, max_parameter_bytes);
        }
    }
    session.require_memory(workspace().bytes());
    const Source source = generate_source(lowered_.launches);
    module_ = session.gpu().load(compile_with(session.kind(), source.text, device), source.entries, device);
    workspace_memory_ = make_workspace(session);
}

Program Program::resized(std::vector<Buffer> buffers, std::vector<Launch> launches) const {
    Program other = *this;
    other.buffers_ = std::move(buffers);
    other.lowered_.launches = std::move(launches);
    return other;
}

DeviceMemory Program::make_workspace(const Session& session) const {
    DeviceMemory memory(session, workspace().bytes());
    if (std::ranges::any_of(workspace().regions, &WorkspaceRegion::zeroed)) {
        prepare({memory.data(), workspace().bytes()}, gpu_->stream());
        gpu_->wait();
    }
    return memory;
}

void Program::prepare(std::span<std::byte> workspace, Stream stream) const {
    check_workspace(workspace);
    for (const WorkspaceRegion& region : lowered_.workspace.regions) {
        if (region.zeroed) {
            gpu_->enqueue_zeroing(&workspace[region.offset], region.bytes, stream);
        }
    }
}

void Program::check_workspace(std::span<std::byte> memory) const {
    const u64 bytes = workspace().bytes();
    const auto address = reinterpret_cast<std::uintptr_t>(memory.data());
    if (bytes != 0 && (address == 0 || address % workspace_alignment != 0)) {
        refuse("workspace: it is {}; pass device memory aligned to {} bytes", address == 0 ? "null" : "misaligned",
               workspace_alignment);
    }
    if (memory.size() < bytes) {
        refuse("workspace: it has {} bytes; pass at least {}", memory.size(), bytes);
    }
}

void Program::check(std::span<void* const> pointers) const {
    check_count(pointers.size(), buffers_);
    const auto address = [&](std::size_t at) { return reinterpret_cast<std::uintptr_t>(pointers[at]); };
    for (std::size_t at = 0; at < buffers_.size(); ++at) {
        const Buffer& buffer = buffers_[at];
        if (buffer.bytes != 0 && (address(at) == 0 || address(at) % buffer.alignment != 0)) {
            refuse("buffers: {} is {}; pass device memory aligned to {} bytes", buffer.name,
                   address(at) == 0 ? "null" : "misaligned", buffer.alignment);
        }
        for (std::size_t other = 0; other < at; ++other) {
            const bool written = buffer.access == Access::write || buffers_[other].access == Access::write;
            if (written && overlap(address(at), buffer.bytes, address(other), buffers_[other].bytes)) {
                refuse("buffers: {} overlaps {}; give the output memory of its own", buffer.name, buffers_[other].name);
            }
        }
    }
}

void Program::enqueue(std::span<void* const> buffers, Stream stream) const {
    check(buffers);
    launch(buffers, workspace_memory(), stream);
}

void Program::enqueue(std::span<void* const> buffers, std::span<std::byte> workspace, Stream stream) const {
    check(buffers);
    check_workspace(workspace);
    const u64 bytes = lowered_.workspace.bytes();
    for (std::size_t at = 0; at < buffers_.size(); ++at) {
        if (overlap(reinterpret_cast<std::uintptr_t>(workspace.data()), bytes,
                    reinterpret_cast<std::uintptr_t>(buffers[at]), buffers_[at].bytes)) {
            refuse("workspace: it overlaps {}; give it memory of its own", buffers_[at].name);
        }
    }
    launch(buffers, workspace.data(), stream);
}

void Program::launch(std::span<void* const> buffers, const void* workspace, Stream stream) const {
    alignas(16) std::array<std::byte, max_parameter_bytes> parameter; // NOLINT(*-member-init): only the start is used.
    std::byte* arguments = std::ranges::copy(std::as_bytes(buffers), parameter.data()).out;
    arguments = std::ranges::copy(std::as_bytes(std::span(&workspace, 1)), arguments).out;
    for (std::size_t kernel = 0; kernel < lowered_.launches.size(); ++kernel) {
        const Launch& launch = lowered_.launches[kernel];
        const std::byte* const end = std::ranges::copy(launch.arguments, arguments).out;
        // A struct that starts with pointers is padded to a multiple of their size.
        const u64 bytes = ceil_multiple(static_cast<u64>(end - parameter.data()), sizeof(void*));
        module_->launch(kernel, launch, std::span(parameter).first(bytes), stream);
    }
}

} // namespace splitplan
