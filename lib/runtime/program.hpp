#pragma once

#include "lib/runtime/session.hpp"

namespace splitplan {

/// Refuses a call that does not give one argument for each buffer.
void check_count(std::size_t given, std::span<const Buffer> buffers);

/// Launches made ready on one GPU: compiled, loaded, and with their workspace. That workspace serves one call at a
/// time; `SharedProgram` serves any threads and streams.
class Program {
public:
    static constexpr u64 workspace_alignment = 16;

    Program(const Session& session, const Plan& plan);
    Program(const Session& session, const Device& device, std::vector<Buffer> buffers, Lowered lowered);

    /// The same kernels and workspace on a smaller batch. It loads and allocates nothing on the GPU.
    [[nodiscard]] Program resized(std::vector<Buffer> buffers, std::vector<Launch> launches) const;

    /// Checks the buffers and enqueues exactly the plan's launches. It does not allocate, compile or wait.
    void enqueue(std::span<void* const> buffers, Stream stream) const;

    /// The same with a workspace of the caller's, which has been prepared. Calls with different ones may overlap.
    void enqueue(std::span<void* const> buffers, std::span<std::byte> workspace, Stream stream) const;

    /// Enqueues what new memory needs before it can be a workspace. Each call then leaves it ready for the next.
    void prepare(std::span<std::byte> workspace, Stream stream) const;

    /// A further workspace, ready for any stream.
    [[nodiscard]] DeviceMemory make_workspace(const Session& session) const;

    [[nodiscard]] const std::vector<Buffer>& buffers() const { return buffers_; }
    [[nodiscard]] const Workspace& workspace() const { return lowered_.workspace; }
    [[nodiscard]] std::byte* workspace_memory() const { return workspace_memory_.data(); }

private:
    void check(std::span<void* const> pointers) const;
    void check_workspace(std::span<std::byte> memory) const;
    void launch(std::span<void* const> buffers, const void* workspace, Stream stream) const;

    Gpu* gpu_;
    std::vector<Buffer> buffers_;
    Lowered lowered_;
    std::shared_ptr<Module> module_;
    DeviceMemory workspace_memory_;
};

} // namespace splitplan
