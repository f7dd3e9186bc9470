#pragma once

#include "splitplan/runtime/session.hpp"

namespace splitplan {

/// Launches made ready on one GPU: compiled, loaded, and with their workspace. It serves one stream at a time.
class Program {
public:
    Program(const Session& session, const Plan& plan);
    Program(const Session& session, const Device& device, std::vector<Buffer> buffers, Lowered lowered);

    /// Checks the buffers and enqueues exactly the plan's launches. It does not allocate, compile or wait.
    void enqueue(std::span<void* const> buffers, Stream stream) const;

    [[nodiscard]] const std::vector<Buffer>& buffers() const { return buffers_; }
    [[nodiscard]] const Workspace& workspace() const { return lowered_.workspace; }
    [[nodiscard]] std::byte* workspace_memory() const { return workspace_memory_.data(); }

private:
    void check(std::span<void* const> pointers) const;

    std::vector<Buffer> buffers_;
    Lowered lowered_;
    std::unique_ptr<Module> module_;
    DeviceMemory workspace_memory_;
};

/// Compiles several lists of launches at once, so that making their programs finds them in the cache.
void precompile(const Session& session, const Device& device, std::span<const std::vector<Launch>> programs);

} // namespace splitplan
