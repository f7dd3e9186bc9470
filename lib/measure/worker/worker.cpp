#include "lib/measure/worker/worker.hpp"

#include "lib/base/fatal_error.hpp"
#include "lib/measure/bench.hpp"
#include "lib/measure/user/user_fixture.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/profile.hpp"

#include <nlohmann/json.hpp>

#include <chrono>
#include <map>

namespace splitplan {

namespace {

using Clock = std::chrono::steady_clock;

/// Beside a sample this long the timer's own cost is nothing, so a slow plan needs fewer calls.
constexpr double long_sample_us = 2000;

constexpr std::size_t most_kept_binaries = 256;

class Worker {
public:
    Worker(const Descriptor& socket, const WorkerSettings& settings, const Compilers& compilers)
        : socket_(socket), settings_(settings), compilers_(compilers), session_(settings.backend, settings.gpu_index) {}

    void serve() {
        Profiles profiles(&session_);
        const Profile& profile = profiles.find("");
        send_message(socket_,
                     to_text({{"backend", name_of(session_.kind())},
                              {"machine", machine_to_json(session_)},
                              {"compiler", load_backend(name_of(session_.kind())).compiler().identity(profile.device)},
                              {"profile", session_.emulated() ? Json() : profile_to_json(profile)}}));
        if (settings_.user) {
            session_.gpu().wait(); // This starts the GPU's context, while the first configurations compile.
        }
        while (const auto text = receive_message(socket_)) {
            const Json job = Json::parse(*text);
            if (job.contains("build")) {
                send_message(socket_, to_text(inspect(job)));
            } else if (job.contains("outputs")) {
                send_outputs();
            } else {
                started_ = Clock::now();
                budget_s_ = job.value("budget_s", HUGE_VAL);
                to_beat_us_ = job.value("to_beat_us", HUGE_VAL);
                if (!sampler_) {
                    sampler_ = std::make_unique<Sampler>(session_, profile, settings_.method);
                }
                send_message(socket_, to_text({{"timings", measure(job["candidates"], profile)}}));
            }
        }
    }

private:
    /// One of the two, for a candidate that could be loaded.
    struct Loaded {
        std::unique_ptr<Program> ours;
        std::unique_ptr<UserProgram> users;
    };

    /// A build is inspected, and then loaded for each of its splits.
    const UserBinary& binary_of(const UserBuild& build, const Device& device) {
        const std::string key = encode(build) + to_text(device_to_json(device));
        if (const auto found = binaries_.find(key); found != binaries_.end()) {
            return found->second;
        }
        if (binaries_.size() == most_kept_binaries) {
            binaries_.clear();
        }
        return binaries_.emplace(key, compilers_.compile(session_.kind(), build, device)).first->second;
    }

    Json inspect(const Json& job) {
        Json answer;
        const auto refusal = refusal_of([&] {
            const CompiledKernel& first =
                binary_of(decode_build(job["build"].get<std::string>()), device_from_json(job["device"]))
                    .kernels.front();
            answer = {{"registers", first.registers}, {"shared_bytes", first.shared_bytes}};
        });
        return refusal ? Json{{"refusal", *refusal}} : answer;
    }

    void send_outputs() const {
        const HostBuffers outputs = user_fixture_ ? user_fixture_->outputs() : HostBuffers{};
        send_message(socket_, to_text({{"outputs", outputs.size()}}));
        for (const HostMemory& output : outputs) {
            send_message(socket_, {reinterpret_cast<const char*>(output.data()), output.size()});
        }
    }

    void announce(std::size_t candidate, bool running) const {
        send_message(socket_, fmt::format(R"({{"candidate": {}, "running": {}}})", candidate, running));
    }

    [[nodiscard]] bool out_of_time() const {
        return std::chrono::duration<double>(Clock::now() - started_).count() >= budget_s_;
    }

    /// A sweep's neighbouring cases often differ in their constraints alone.
    void set_up(const Plan& plan, const Profile& profile) {
        session_.require_device(plan.device);
        if (!fixture_ || plan.problem.operation != operation_) {
            fixture_.reset();
            user_fixture_.reset();
            baseline_.clear();
            if (settings_.user) {
                fixture_ = user_fixture_ =
                    std::make_shared<UserFixture>(session_, *sampler_, profile, plan.problem, *settings_.user);
            } else {
                fixture_ = std::make_shared<Fixture>(session_, *sampler_, plan.problem);
            }
            operation_ = plan.problem.operation;
        }
    }

    bool passes(std::size_t at, Fixture::Check check) {
        announce(at, true);
        const Plan& plan = candidates_[at].plan;
        const auto& [ours, users] = programs_[at];
        const auto error =
            users ? user_fixture_->find_user_error(plan, *users, check) : fixture_->find_error(plan, *ours, check);
        if (error) {
            candidates_[at].timing = {Outcome::wrong, *error};
        }
        return !error;
    }

    std::unique_ptr<UserProgram> load(const Plan& plan, const std::string& text) {
        const UserCall call = decode_call(text);
        return std::make_unique<UserProgram>(session_, plan, call, binary_of(call.build, plan.device));
    }

    void load(std::size_t at, const Json& entry) {
        const Plan& plan = candidates_[at].plan;
        if (!entry.contains("call")) {
            compilers_.compile(session_.kind(), plan);
            programs_[at].ours = std::make_unique<Program>(session_, plan);
            return;
        }
        programs_[at].users = load(plan, entry["call"].get<std::string>());
        if (const std::string baseline = entry.value("baseline", ""); baseline != baseline_) {
            const auto program = load(plan, baseline);
            announce(at, true);
            user_fixture_->adopt_outputs(plan, *program);
            baseline_ = baseline;
        }
    }

    /// Compiles, loads and checks a candidate. None if it cannot run or is wrong.
    std::optional<Sample> admit(std::size_t at, const Json& entry) {
        Plan& plan = candidates_[at].plan;
        announce(at, false);
        if (const auto refusal = refusal_of([&] { load(at, entry); })) {
            candidates_[at].timing = {Outcome::refused, *refusal};
            return std::nullopt;
        }
        if (!passes(at, Fixture::Check::quick)) {
            return std::nullopt;
        }
        Calls calls = fixture_->calls();
        const auto& [ours, users] = programs_[at];
        const Sampler::Enqueue enqueue = [&gpu = session_.gpu(), subject = users ? users->subject() : Subject(*ours)](
                                             std::span<void* const> buffers) {
            subject.enqueue(buffers, gpu.stream());
        };
        if (users && !session_.emulated()) { // A user's kernel may be far slower than any estimate.
            plan.estimate.time_us = session_.gpu().time_us([&] { enqueue(calls.front()); });
        }
        calls.resize(std::min(calls.size(), 2 + runs_within(long_sample_us, plan.estimate.time_us)));
        return [this, at, sample = sampler_->prepare(enqueue, std::move(calls))] {
            announce(at, true);
            return candidates_[at].samples_us.emplace_back(sample());
        };
    }

    void run_race(const Json& job) {
        std::vector<Contender> contenders;
        std::vector<std::size_t> places;
        for (std::size_t at = 0; at < candidates_.size(); ++at) {
            if (job[at]["required"] == false && out_of_time()) {
                candidates_[at].timing.error = "the budget ran out";
            } else if (auto sample = admit(at, job[at])) {
                contenders.push_back({std::move(*sample), candidates_[at].eligible, job[at]["stays"] == true});
                places.push_back(at);
            }
        }
        const std::vector<Statistics> times =
            race(contenders, settings_.method, [&] { return out_of_time(); }, to_beat_us_);
        for (std::size_t contender = 0; contender < times.size(); ++contender) {
            candidates_[places[contender]].timing = {Outcome::ok, "", times[contender], fixture_->floor_us()};
        }
        for (const TimedCandidate* winner = winner_of(candidates_);
             winner != nullptr && winner->timing.time.median <= to_beat_us_ &&
             !passes(winner - candidates_.data(), Fixture::Check::thorough);) {
            winner = winner_of(candidates_);
        }
    }

    Json measure(const Json& job, const Profile& profile) {
        candidates_.clear();
        for (const Json& entry : job) {
            candidates_.push_back(
                {.plan = entry.contains("call") ? user_plan_from_json(entry["plan"]) : plan_from_json(entry["plan"]),
                 .eligible = entry["eligible"] == true});
        }
        programs_.resize(candidates_.size());
        const auto refusal = refusal_of([&] {
            set_up(candidates_.front().plan, profile);
            run_race(job);
        });
        programs_.clear();
        Json timings = Json::array();
        for (const TimedCandidate& each : candidates_) {
            timings.emplace_back(timing_to_json(refusal ? Timing{Outcome::refused, *refusal}
                                                        : each.timing))["samples_us"] = each.samples_us;
        }
        return timings;
    }

    const Descriptor& socket_;
    const WorkerSettings& settings_;
    const Compilers& compilers_;
    Session session_;
    std::unique_ptr<Sampler> sampler_;
    std::shared_ptr<Fixture> fixture_;
    std::shared_ptr<UserFixture> user_fixture_; ///< The same one, if there is a user's kernel.
    std::string baseline_;                      ///< The call whose outputs it has adopted.
    std::map<std::string, UserBinary> binaries_;
    Operation operation_;
    Clock::time_point started_;
    double budget_s_ = 0;
    double to_beat_us_ = 0;
    std::vector<TimedCandidate> candidates_;
    std::vector<Loaded> programs_;
};

} // namespace

void run_worker(const Descriptor& socket, const WorkerSettings& settings, const Compilers& compilers) {
    // It outlives the handlers: freeing memory on a GPU that has faulted can block, and the report must come first.
    std::optional<Worker> worker;
    try {
        worker.emplace(socket, settings, compilers).serve();
    } catch (const Overrun& error) {
        send_message(socket,
                     to_text({{"error", error.what()}, {"status", error.status()}, {"outcome", Outcome::wrong}}));
    } catch (const Error& error) {
        send_message(socket, to_text({{"error", error.what()}, {"status", error.status()}}));
    } catch (const std::exception& error) {
        // Such as a lack of host memory, which is no candidate's fault.
        send_message(socket, "{}");
        send_message(socket, to_text({{"error", error.what()}, {"status", Status::failed}}));
    }
}

} // namespace splitplan
