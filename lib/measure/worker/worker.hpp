#pragma once

// The process that has the GPU open. A fault spoils a process and a hang never returns, so the supervisor keeps the
// results and replaces the worker. Their messages are JSON:
//
//     worker, once:       {"backend", "machine", "compiler", "profile"}; no profile on the emulator
//     supervisor, a job:  {"candidates": [{"plan", "eligible", "required", "stays"}, ...], "budget_s", "to_beat_us"}
//     worker, as it goes: {"candidate": N, "running": whether it is on the GPU, and so has a time limit}, or {}
//     worker, to finish:  {"timings": [...]}, each with its "samples_us"
//     worker, to give up: {"error", "status", "outcome"}
//
// The candidates of a user's kernel also have "call", and perhaps "baseline". Two more jobs serve such a kernel:
//
//     {"build", "device"}  is answered by {"registers", "shared_bytes", "refusal"}
//     {"outputs": true}    is answered by {"outputs": N}, and then by the bytes of each output of the last check

#include "lib/measure/worker/compilers.hpp"
#include "lib/measure/worker/race.hpp"

namespace splitplan {

struct WorkerSettings {
    BackendKind backend = BackendKind::automatic;
    std::optional<int> gpu_index;
    TuningMethod method;
    std::optional<double> budget_s; ///< For one job.
    double timeout_s = 0;           ///< For one check or one sample.
    std::shared_ptr<const UserKernel> user;
};

/// Serves jobs until the socket closes or something fails.
void run_worker(const Descriptor& socket, const WorkerSettings& settings, const Compilers& compilers);

} // namespace splitplan
