#pragma once

#include "lib/runtime/program.hpp"

#include <map>
#include <mutex>

namespace splitplan {

/// A program that any threads may enqueue on any streams. Each stream has a workspace of its own, so calls on different
/// streams need no order between them, and a stream may be destroyed at any time.
class SharedProgram {
public:
    SharedProgram(const Session& session, const Plan& plan);

    /// As `Program::enqueue`, but the first call on each stream after the first stream allocates a workspace.
    /// A program that was `resized` from `program()` runs in its place.
    void enqueue(std::span<void* const> buffers, Stream stream, const Program* resized = nullptr);

    [[nodiscard]] const Program& program() const { return program_; }

private:
    /// A stream's handle, with the number of the thread if the handle means another stream on each thread.
    using StreamKey = std::pair<Stream, u64>;
    static StreamKey key_of(Stream stream);

    const Session& session_;
    Program program_;
    std::mutex mutex_;                      ///< Also keeps a call's launches together, where threads share a stream.
    std::optional<StreamKey> first_stream_; ///< It has the program's own workspace.
    std::map<StreamKey, DeviceMemory> workspaces_;
};

} // namespace splitplan
