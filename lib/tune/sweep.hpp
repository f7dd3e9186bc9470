#pragma once

#include "lib/measure/worker/stop_signals.hpp"
#include "lib/tune/case_queue.hpp"
#include "lib/tune/cases.hpp"
#include "lib/tune/pace.hpp"
#include "lib/tune/refresh.hpp"
#include "lib/tune/user/user_tuner.hpp"

namespace splitplan {

/// What a command makes of a case.
struct Measurement {
    std::function<TimedCandidates(const Request&, Profiles&)> enter;
    std::function<Json(const Json& labels, std::span<const TimedCandidate>, u64 considered, CaseQueue&)> record;

    /// In the place of those two, for a user's kernel, whose candidates depend on what is measured.
    std::function<void(const Json& labels, const Request&, CaseQueue&, const UserTuner::Listener&)> drive;
    std::shared_ptr<const UserKernel> user;
};

/// Takes the cases of `tune` or `sweep` to their records, in order. SIGINT or SIGTERM makes it throw `Stopped`.
class Sweep {
public:
    struct Listener {
        std::function<void(const Json& record)> write;
        Complain complain;
        std::function<void(std::string_view text)> progress;
    };

    Sweep(QueueSettings settings, Measurement measurement, Listener listener);

    Status run(const Cases& cases);
    Status run(const Refresh& refresh, const Shard& shard);

    [[nodiscard]] const Pace& pace() const { return pace_; }

private:
    void add(const Batch& batch, const Shard& shard);
    void add(const Json& labels, const std::string& place, const std::function<Request()>& read);
    void drive(const Json& labels, const std::string& place, const Request& request);
    TimedCandidates enter(const Request& request);
    void complain_of(std::span<const TimedCandidate> candidates, const std::string& place);
    void complain(const std::string& message, Status status);
    void write(const Json& record, bool measured);

    Measurement measurement_;
    Listener listener_;
    CaseQueue queue_;
    Pace pace_{std::nullopt};
    std::optional<StopSignals> signals_;
    bool lone_ = false;
    bool opened_ = false;
    Status status_ = Status::ok;
};

} // namespace splitplan
