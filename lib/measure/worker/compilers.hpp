#pragma once

#include "lib/measure/user/call.hpp"
#include "lib/measure/worker/process.hpp"
#include "lib/runtime/user_module.hpp"

#include <deque>
#include <list>

namespace splitplan {

/// Processes that fill the compile cache ahead of its user. Threads would not do: hiprtc compiles under one lock, and
/// NVRTC parses under one. They only ever save time, since a program compiles whatever they have not.
class Compilers {
public:
    explicit Compilers(std::shared_ptr<const UserKernel> user = nullptr);
    Compilers(const Compilers&) = delete;
    Compilers& operator=(const Compilers&) = delete;
    ~Compilers();

    /// Requests start the processes as they are needed. A process that will open a GPU must start them all before.
    void start_all();

    void request(BackendKind backend, const Plan& plan);
    void request(BackendKind backend, const UserBuild& build, const Device& device);

    /// Those that every timing needs, which the worker would otherwise compile one after another.
    void request_memory_kernels(BackendKind backend, const Device& device);

    /// The socket that must be writable for `pass_on` to get further, or -1 if no request is waiting.
    [[nodiscard]] int waiting_on() const { return waiting_.empty() ? -1 : queue_.parent.get(); }
    void pass_on();

    /// Compiles the plan into the cache, or waits for the process that is doing so. For this process and its forks.
    void compile(BackendKind backend, const Plan& plan) const;
    [[nodiscard]] UserBinary compile(BackendKind backend, const UserBuild& build, const Device& device) const;

    /// Returns once all the plans are in the cache.
    void compile_all(BackendKind backend, std::span<const Plan> plans);

private:
    void enqueue(BackendKind backend, const Json& request);
    bool start_one();
    void serve() const;

    std::shared_ptr<const UserKernel> user_;
    SocketPair queue_;
    Descriptor locks_;
    u64 most_;
    std::deque<std::string> waiting_;
    std::list<Child> children_;
};

} // namespace splitplan
