#include "lib/tune/sweep.hpp"

#include "lib/base/fatal_error.hpp"
#include "lib/tune/case_json.hpp"

namespace splitplan {

namespace {

Status status_of(Outcome outcome) {
    if (outcome == Outcome::ok || outcome == Outcome::skipped) {
        return Status::ok;
    }
    return outcome == Outcome::refused ? Status::bad_input : Status::failed;
}

QueueSettings with_kernel(QueueSettings settings, const Measurement& measurement) {
    settings.worker.user = measurement.user;
    return settings;
}

} // namespace

Sweep::Sweep(QueueSettings settings, Measurement measurement, Listener listener)
    : measurement_(std::move(measurement)), listener_(std::move(listener)),
      queue_(with_kernel(std::move(settings), measurement_)) {}

Status Sweep::run(const Cases& cases) {
    pace_ = Pace(cases.count());
    lone_ = cases.lone();
    const auto idle = [&] {
        queue_.drain();
        // Nothing is at stake while it waits for input, and a read would not return for a signal.
        signals_.reset();
        StopSignals::throw_if_asked();
    };
    const Status read =
        cases.for_each_batch([&](const Batch& batch) { add(batch, cases.shard()); }, listener_.complain, idle);
    queue_.drain();
    return std::max(read, status_);
}

Status Sweep::run(const Refresh& refresh, const Shard& shard) {
    signals_.emplace();
    const std::vector<Problem> problems = refresh.problems(queue_.machine());
    pace_ = Pace(shard.share_of(problems.size()));
    for (u64 number = 0; number < problems.size(); ++number) {
        if (shard.holds(number)) {
            add({{"case", number}, {"parameters", Json::object()}}, fmt::format("case {}: ", number),
                [&] { return problems[number]; });
        }
    }
    queue_.drain();
    return status_;
}

void Sweep::add(const Batch& batch, const Shard& shard) {
    if (!signals_) {
        signals_.emplace();
    }
    for (u64 number = batch.first; number < batch.first + batch.size(); ++number) {
        if (shard.holds(number)) {
            add({{"case", number}, {"parameters", batch.parameters(number)}}, batch.describe(number),
                [&] { return batch.request(number); });
        }
    }
}

void Sweep::drive(const Json& labels, const std::string& place, const Request& request) {
    queue_.drain();
    listener_.progress(pace_.done() + pace_.time_left());
    const auto tell = [&](const std::string& message, Status status) { complain(place + message, status); };
    measurement_.drive(labels, request, queue_, {listener_.write, tell});
    pace_.count(true);
}

TimedCandidates Sweep::enter(const Request& request) {
    check_runnable(request, opened_);
    if (!opened_) {
        listener_.progress(pace_.done());
    }
    Profiles& profiles = queue_.profiles();
    opened_ = true;
    return measurement_.enter(request, profiles);
}

void Sweep::add(const Json& labels, const std::string& place, const std::function<Request()>& read) {
    std::optional<Problem> problem;
    TimedCandidates candidates;
    const auto refusal = refusal_of([&] {
        const Request request = read();
        problem = problem_of(request);
        if (measurement_.drive) {
            drive(labels, place, request);
        } else {
            candidates = enter(request);
        }
    });
    if (refusal && lone_) {
        refuse("{}", *refusal);
    }
    if (refusal) {
        queue_.add({}, [=, this, why = *refusal](std::span<const TimedCandidate> /*none*/) {
            complain(place + why, Status::bad_input);
            write(refusal_record(labels, problem, why), false);
        });
    } else if (!measurement_.drive) {
        queue_.add(std::move(candidates.list),
                   [=, this, considered = candidates.considered](std::span<const TimedCandidate> timed) {
                       complain_of(timed, place);
                       write(measurement_.record(labels, timed, considered, queue_),
                             !std::ranges::all_of(timed, &TimedCandidate::resumed));
                   });
    }
}

void Sweep::complain_of(std::span<const TimedCandidate> candidates, const std::string& place) {
    for (const TimedCandidate& candidate : candidates) {
        const Outcome outcome = candidate.timing.outcome;
        // A candidate that does not fit is no fault of the input; if the first does not, the problem is too large.
        if (status_of(outcome) == Status::failed || (outcome == Outcome::refused && &candidate == candidates.data())) {
            const std::string which =
                candidates.size() > 1 ? fmt::format("candidate {}: ", &candidate - candidates.data()) : "";
            complain(fmt::format("{}{}{}: {}", place, which, name_of(outcome), candidate.timing.error),
                     status_of(outcome));
        }
    }
}

void Sweep::complain(const std::string& message, Status status) {
    listener_.complain(message);
    status_ = std::max(status_, status);
}

void Sweep::write(const Json& record, bool measured) {
    listener_.write(record);
    pace_.count(measured);
    listener_.progress(pace_.done() + pace_.time_left());
}

} // namespace splitplan
