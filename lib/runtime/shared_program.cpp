#include "lib/runtime/shared_program.hpp"

#include <atomic>

namespace splitplan {

namespace {

/// `cudaStreamPerThread` and `hipStreamPerThread`.
constexpr std::uintptr_t per_thread_stream = 2;

/// Unlike a thread's id it is never reused: a thread may end before its stream's work does.
u64 thread_number() {
    static std::atomic<u64> threads = 0;
    thread_local const u64 number = ++threads;
    return number;
}

} // namespace

SharedProgram::SharedProgram(const Session& session, const Plan& plan) : session_(session), program_(session, plan) {}

SharedProgram::StreamKey SharedProgram::key_of(Stream stream) {
    return {stream, reinterpret_cast<std::uintptr_t>(stream) == per_thread_stream ? thread_number() : 0};
}

void SharedProgram::enqueue(std::span<void* const> buffers, Stream stream, const Program* resized) {
    const Program& sized = resized != nullptr ? *resized : program_;
    const u64 bytes = program_.workspace().bytes();
    if (bytes == 0) {
        sized.enqueue(buffers, stream);
        return;
    }
    const StreamKey key = key_of(stream);
    const std::scoped_lock lock(mutex_);
    if (first_stream_.value_or(key) == key) {
        first_stream_ = key;
        sized.enqueue(buffers, stream);
        return;
    }
    DeviceMemory& workspace = workspaces_[key];
    if (workspace.data() == nullptr) {
        session_.gpu().despite_capture([&] { workspace = program_.make_workspace(session_); });
    }
    sized.enqueue(buffers, {workspace.data(), bytes}, stream);
}

} // namespace splitplan
