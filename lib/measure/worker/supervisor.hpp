#pragma once

#include "lib/measure/worker/worker.hpp"

#include <chrono>

namespace splitplan {

/// What the worker found when it opened the GPU.
struct Machine {
    BackendKind backend = BackendKind::automatic;
    std::string json; ///< For records.
    std::string gpu;
    std::string compiler;
    std::optional<Profile> profile; ///< None on the emulator.
};

/// Measures plans in a worker process, and starts another when one dies or hangs. It opens no GPU itself.
class Supervisor {
public:
    /// Throws `FatalError` if there is no usable GPU.
    explicit Supervisor(const WorkerSettings& settings);

    [[nodiscard]] const Machine& machine() const { return machine_; }

    /// Starts to compile a plan that will be measured.
    void expect(const Plan& plan) { compilers_.request(machine_.backend, plan); }
    void expect(const UserBuild& build, const Device& device) { compilers_.request(machine_.backend, build, device); }

    /// Waits for it to be compiled.
    UserResources inspect(const UserBuild& build, const Device& device);

    /// Those that a user's kernel gave in the last check. None if the worker did not survive that.
    std::vector<std::string> outputs();

    /// Races candidates of one problem and sets their timings; `untuned` is sampled in full. A fault or a hang is put
    /// down to the candidate that was running, and the others race again.
    void measure(std::vector<TimedCandidate*> candidates, const TimedCandidate* untuned, const RaceLimits& limits);

private:
    struct Link {
        Link(const WorkerSettings& settings, const Compilers& compilers);

        SocketPair sockets;
        Child process;
    };

    struct Reply;

    void start_worker();
    Reply run_job(const std::string& job);
    Reply await_reply();
    bool await_message(std::optional<double> limit_s);
    double time_awake_s();

    WorkerSettings settings_;
    Compilers compilers_;
    std::unique_ptr<Link> worker_;
    Machine machine_;
    std::chrono::steady_clock::time_point last_awake_;
    bool was_suspended_ = false;
};

} // namespace splitplan
