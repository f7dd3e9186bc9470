#include "lib/measure/worker/supervisor.hpp"

#include "lib/base/fatal_error.hpp"
#include "lib/measure/worker/stop_signals.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/profile.hpp"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>

namespace splitplan {

namespace {

/// A signal that comes just before `poll` does not wake it, so this bounds the delay of a stop.
constexpr int poll_ms = 100;

/// Each costs a new worker, and a hang its whole time limit too.
constexpr int most_failures_per_problem = 4;

/// A shorter delay may be a busy machine's.
constexpr double least_suspension_s = 0.5;

/// A scheduler that shares the machine in turns may never leave a job alone for long enough.
constexpr int most_repeats_per_job = 3;

Json job_entry(const TimedCandidate& candidate, bool untuned, bool required) {
    Json entry{{"plan", candidate.user ? user_plan_to_json(candidate.plan) : plan_to_json(candidate.plan)},
               {"eligible", candidate.eligible},
               {"required", required || untuned || !candidate.policies.empty()},
               {"stays", untuned}};
    if (candidate.user) {
        entry["call"] = encode(candidate.user->call);
        entry["baseline"] = candidate.user->baseline ? encode(*candidate.user->baseline) : "";
    }
    return entry;
}

} // namespace

/// The worker's answer, or how it failed; then it is gone.
struct Supervisor::Reply {
    Json answer;
    Timing failure;
    Status status = Status::failed;
    std::optional<std::size_t> candidate;
};

Supervisor::Link::Link(const WorkerSettings& settings, const Compilers& compilers)
    : sockets(SocketPair::open(SOCK_STREAM)), process([&] { run_worker(sockets.child, settings, compilers); }) {
    sockets.child.close();
}

Supervisor::Supervisor(const WorkerSettings& settings) : settings_(settings), compilers_(settings.user) {
    start_worker();
    if (machine_.profile) {
        compilers_.request_memory_kernels(machine_.backend, machine_.profile->device);
    }
}

void Supervisor::start_worker() {
    worker_ = std::make_unique<Link>(settings_, compilers_);
    const Reply reply = await_reply();
    if (reply.answer.is_null()) {
        throw FatalError(reply.status, reply.failure.error);
    }
    const Json& hello = reply.answer;
    machine_ = {.backend = parse_name<BackendKind>("backend", hello["backend"].get<std::string>()),
                .json = to_text(hello["machine"]),
                .gpu = hello["machine"].value("gpu", std::string(emulated_gpu)),
                .compiler = digest(hello["compiler"].get<std::string>())};
    if (!hello["profile"].is_null()) {
        machine_.profile = profile_from_json(hello["profile"]);
    }
}

/// Since the last call, which is at most one `poll` ago. Any longer, and this process was stopped or frozen meanwhile.
double Supervisor::time_awake_s() {
    const auto now = std::chrono::steady_clock::now();
    const double passed_s = std::chrono::duration<double>(now - std::exchange(last_awake_, now)).count();
    const double poll_s = poll_ms / 1000.0;
    was_suspended_ = was_suspended_ || passed_s > poll_s + least_suspension_s;
    return std::min(passed_s, poll_s);
}

bool Supervisor::await_message(std::optional<double> limit_s) {
    for (double waited_s = 0;; waited_s += time_awake_s()) {
        StopSignals::throw_if_asked();
        const bool late = waited_s >= limit_s.value_or(HUGE_VAL);
        std::array<pollfd, 2> sockets{
            {{worker_->sockets.parent.get(), POLLIN, 0}, {compilers_.waiting_on(), POLLOUT, 0}}};
        poll(sockets.data(), sockets.size(), late ? 0 : poll_ms);
        if (sockets[1].revents != 0) {
            compilers_.pass_on();
        }
        if (sockets[0].revents != 0 || late) {
            time_awake_s();
            return sockets[0].revents != 0;
        }
    }
}

Supervisor::Reply Supervisor::await_reply() {
    Reply reply;
    for (bool running = false;;) {
        if (!await_message(running ? std::optional(settings_.timeout_s) : std::nullopt)) {
            reply.failure = {.outcome = Outcome::hung,
                             .error = fmt::format("it did not end within the timeout of {} s", settings_.timeout_s),
                             .lasting = true};
            break;
        }
        const auto text = receive_message(worker_->sockets.parent);
        if (!text) {
            // SIGKILL comes from outside, as when memory runs short.
            const int signal = worker_->process.wait();
            reply.failure = {
                .outcome = Outcome::faulted,
                .error = fmt::format("the worker process died: {}", signal != 0 ? strsignal(signal) : "it exited"),
                .lasting = running && signal != SIGKILL};
            break;
        }
        Json message = Json::parse(*text);
        if (message.contains("error")) {
            reply.failure = {
                .outcome = message.value("outcome", Outcome::faulted), .error = message["error"], .lasting = running};
            reply.status = message["status"];
            break;
        }
        if (!message.empty() && !message.contains("candidate")) {
            reply.answer = std::move(message);
            return reply;
        }
        reply.candidate =
            message.empty() ? std::nullopt : std::optional<std::size_t>(message["candidate"].get<std::size_t>());
        running = message.value("running", false);
    }
    worker_.reset();
    return reply;
}

/// A suspension spoils the samples and the budget that it falls into, so the job is done again.
Supervisor::Reply Supervisor::run_job(const std::string& job) {
    for (int repeats = 0;; ++repeats) {
        if (!worker_) {
            start_worker();
        }
        last_awake_ = std::chrono::steady_clock::now();
        was_suspended_ = false;
        send_message(worker_->sockets.parent, job);
        Reply reply = await_reply();
        if (!was_suspended_ || repeats == most_repeats_per_job) {
            return reply;
        }
    }
}

UserResources Supervisor::inspect(const UserBuild& build, const Device& device) {
    const Reply reply = run_job(to_text({{"build", encode(build)}, {"device", device_to_json(device)}}));
    if (reply.status == Status::no_backend) {
        throw FatalError(reply.status, reply.failure.error);
    }
    if (reply.answer.is_null()) {
        return {.refusal = "while it was compiled, " + reply.failure.error};
    }
    const Json& answer = reply.answer;
    return {answer.value("registers", u64{0}), answer.value("shared_bytes", u64{0}), answer.value("refusal", "")};
}

std::vector<std::string> Supervisor::outputs() {
    std::vector<std::string> outputs;
    if (worker_) {
        send_message(worker_->sockets.parent, R"({"outputs": true})");
        const Json answer = await_reply().answer;
        outputs.resize(answer.is_null() ? 0 : answer["outputs"].get<std::size_t>());
    }
    for (std::string& output : outputs) {
        auto bytes = receive_message(worker_->sockets.parent);
        if (!bytes) {
            fail("the worker process died");
        }
        output = std::move(*bytes);
    }
    return outputs;
}

void Supervisor::measure(std::vector<TimedCandidate*> candidates, const TimedCandidate* untuned,
                         const RaceLimits& limits) {
    const auto start = std::chrono::steady_clock::now();
    // One failure of splitplan's own kernels foretells more. A user's are expected, and must cost no other result.
    for (int failures = 0; !candidates.empty() && (failures < most_failures_per_problem || settings_.user);
         ++failures) {
        Json job = Json::object();
        for (const TimedCandidate* const candidate : candidates) {
            const bool leads = candidate->user && failures == 0 && candidate == candidates.front();
            job["candidates"].push_back(job_entry(*candidate, candidate == untuned, leads));
        }
        if (limits.to_beat_us) {
            job["to_beat_us"] = *limits.to_beat_us;
        }
        if (limits.budget_s) {
            const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
            job["budget_s"] = *limits.budget_s - (settings_.user ? passed.count() : 0);
        }
        const Reply reply = run_job(to_text(job));
        if (reply.status == Status::no_backend) {
            throw FatalError(reply.status, reply.failure.error);
        }
        if (!reply.answer.is_null() || !reply.candidate) {
            for (std::size_t at = 0; at < candidates.size(); ++at) {
                if (reply.answer.is_null()) {
                    candidates[at]->timing = reply.failure;
                } else {
                    const Json& timing = reply.answer["timings"][at];
                    candidates[at]->timing = timing_from_json(timing);
                    timing["samples_us"].get_to(candidates[at]->samples_us);
                }
            }
            return;
        }
        candidates.at(*reply.candidate)->timing = reply.failure;
        candidates.erase(candidates.begin() + static_cast<i64>(*reply.candidate));
    }
    for (TimedCandidate* const candidate : candidates) {
        candidate->timing = {Outcome::skipped,
                             fmt::format("{} candidates before it failed", most_failures_per_problem)};
    }
}

} // namespace splitplan
