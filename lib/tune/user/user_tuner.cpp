#include "lib/tune/user/user_tuner.hpp"

#include "lib/tune/store/ranking.hpp"
#include "lib/tune/user/grid_search.hpp"
#include "lib/tune/user/user_json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace splitplan {

namespace {

constexpr u64 least_searched = 256;
constexpr u64 searched_part = 10;

/// The sets that a sweep compiles ahead of the one that it times.
constexpr std::size_t sets_ahead = 64;

class Countdown {
public:
    explicit Countdown(std::optional<double> seconds) : seconds_(seconds) {}

    [[nodiscard]] std::optional<double> left_s() const {
        const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start_;
        return seconds_ ? std::optional(*seconds_ - passed.count()) : std::nullopt;
    }

    [[nodiscard]] bool over() const { return left_s().value_or(1) <= 0; }

private:
    std::optional<double> seconds_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

std::vector<u64> points_of(const Space& space) {
    std::vector<u64> points;
    for (const u64 set : space.sets()) {
        for (u64 slot = 0; slot < space.slots(); ++slot) {
            points.push_back(set * space.slots() + slot);
        }
    }
    return points;
}

} // namespace

UserTuner::UserTuner(const UserSetup& setup, Problem problem, CaseQueue& queue, Json labels, Listener listener)
    : setup_(setup), queue_(queue), labels_(std::move(labels)), listener_(std::move(listener)),
      configurations_(setup, std::move(problem), queue) {}

void UserTuner::write(const TimedCandidate& candidate, const Json& details) {
    listener_.write(user_record(labels_, candidate, ours_, details, *setup_.kernel, queue_));
}

void UserTuner::review(const TimedCandidate& candidate) {
    const Timing& timing = candidate.timing;
    const std::string message =
        fmt::format("{}: {}: {}", describe_configuration(candidate), name_of(timing.outcome), timing.error);
    if (timing.outcome == Outcome::refused) {
        first_refusal_ = first_refusal_.empty() ? message : first_refusal_;
    } else if (timing.outcome != Outcome::skipped) {
        any_ran_ = true;
        if (!timing.ok()) {
            listener_.complain(message, Status::failed);
        }
    }
}

// A configuration that does not compile or fit is no fault of the input, unless none does.
void UserTuner::conclude() const {
    if (!configurations_.bad_expression().empty()) {
        listener_.complain(configurations_.bad_expression(), Status::bad_input);
    } else if (!any_ran_ && !first_refusal_.empty()) {
        listener_.complain(first_refusal_, Status::bad_input);
    }
}

void UserTuner::write_only(TimedCandidate& candidate, const Json& details) {
    configurations_.measure({&candidate, 1});
    review(candidate);
    conclude();
    if (candidate.timing.outcome != Outcome::refused) {
        write(candidate, details);
    }
}

void UserTuner::write_winner(std::span<const TimedCandidate> timed, Json details) {
    conclude();
    ours_ = configurations_.time_splitplan();
    for (Json& listed = details["candidates"]; const TimedCandidate& candidate : timed) {
        listed.push_back(configuration_to_json(candidate));
        listed.back()["resumed"] = candidate.resumed;
        listed.back().erase("floor_us");
    }
    const TimedCandidate* const winner = winner_of(timed);
    write(winner != nullptr ? *winner : timed.front(), details);
}

void UserTuner::check() {
    TimedCandidate candidate = configurations_.first();
    write_only(candidate, Json::object());
}

std::optional<TimedCandidate> UserTuner::stored_best(const Store& store) {
    const Plan asked = configurations_.space().plan({});
    const std::vector<Record> records = user_records_of(store, asked.problem, asked.device, setup_.kernel->digest);
    Records all;
    std::ranges::transform(records, std::back_inserter(all), [](const Record& record) { return &record; });
    std::erase_if(all, [&](const Record* record) { return record->conditions.gpu != queue_.machine().gpu; });
    for (const Record* const record : rank(all).sound) {
        if (auto candidate = configurations_.of_record(*record)) {
            return candidate;
        }
    }
    return std::nullopt;
}

std::vector<TimedCandidate> UserTuner::bench(const Store* store) {
    const std::optional<TimedCandidate> stored = store != nullptr ? stored_best(*store) : std::nullopt;
    TimedCandidate candidate = stored ? *stored : configurations_.first();
    if (candidate.timing.outcome != Outcome::refused) {
        ours_ = configurations_.time_splitplan();
    }
    write_only(candidate, {{"choice", stored ? "store" : "first"}});
    return ours_ ? std::vector{candidate, *ours_} : std::vector{candidate};
}

void UserTuner::refresh(const Refresh& stored) {
    const Plan asked = configurations_.space().plan({});
    const auto is_allowed = [&](const Record& record) {
        return configurations_.space().find_set(record.parameters).has_value();
    };
    std::vector<TimedCandidate> timed;
    const Records allowed = stored.records_of(asked, is_allowed);
    for (const Record* const record : best_few(allowed)) {
        std::optional<TimedCandidate> candidate = configurations_.of_record(*record);
        const auto is_same = [&](const TimedCandidate& other) {
            return other.plan.split == candidate->plan.split &&
                   other.user->call.build.parameters == candidate->user->call.build.parameters;
        };
        if (candidate && std::ranges::none_of(timed, is_same)) {
            timed.push_back(std::move(*candidate));
        }
    }
    if (timed.empty()) {
        refuse("refresh: the kernel file no longer has the best stored configurations; tune the problem again");
    }
    configurations_.measure(timed);
    std::ranges::for_each(timed, [&](const TimedCandidate& each) { review(each); });
    write_winner(timed, {{"considered", allowed.size()}});
}

void UserTuner::tune(const SearchLimits& limits) {
    const Countdown budget(limits.budget_s);
    const Space& space = configurations_.space();
    const u64 size = space.sets().size() * space.slots();
    const u64 most =
        limits.candidates.value_or(limits.budget_s ? size : std::max(least_searched, size / searched_part));
    // A whole space is timed in the order in which it is compiled, so that the two overlap.
    const bool whole = most >= size && !limits.budget_s;
    GridSearch search(space.axes(), points_of(space), limits.seed);
    configurations_.expect_splitplan();
    if (whole) {
        std::ranges::for_each(space.sets(), [&](u64 set) { configurations_.expect(set); });
    }

    std::vector<TimedCandidate> timed;
    // However short the budget, one configuration gets its turn.
    const auto may_go_on = [&] { return timed.empty() || !budget.over(); };
    while (timed.size() < most && may_go_on()) {
        const std::vector<u64> points = whole ? search.next_in_order(GridSearch::batch)
                                              : search.propose(std::min(GridSearch::batch, most - timed.size()));
        if (points.empty()) {
            break;
        }
        std::ranges::for_each(points, [&](u64 point) { configurations_.expect(point / space.slots()); });
        std::vector<u64> taken;
        for (auto point = points.begin(); point != points.end() && may_go_on(); ++point) {
            if (auto candidate = configurations_.at(*point / space.slots(), *point % space.slots())) {
                timed.push_back(std::move(*candidate));
                taken.push_back(*point);
            }
        }
        const std::span batch = std::span(timed).last(taken.size());
        const TimedCandidate* const leader = winner_of(timed);
        configurations_.measure(
            batch, {budget.left_s(), leader != nullptr ? std::optional(leader->timing.time.median) : std::nullopt});
        for (std::size_t at = 0; at < batch.size(); ++at) {
            const Timing& timing = batch[at].timing;
            search.observe(taken[at], timing.ok() ? std::optional(timing.time.median) : std::nullopt);
            review(batch[at]);
        }
    }
    if (timed.empty()) {
        refuse("restrictions: no split keeps them all");
    }
    write_winner(timed, {{"considered", size}, {"seed", limits.seed}});
}

void UserTuner::sweep(const Shard& shard, u64 first_turn) {
    const Space& space = configurations_.space();
    const std::vector<u64> sets = space.sets_of(shard, first_turn);
    for (std::size_t at = 0, expected = 0; at < sets.size(); ++at) {
        for (; expected < std::min(at + sets_ahead, sets.size()); ++expected) {
            configurations_.expect(sets[expected]);
        }
        if (at == 0) {
            ours_ = configurations_.time_splitplan();
        }
        for (u64 slot = 0; slot < space.slots(); ++slot) {
            if (auto candidate = configurations_.at(sets[at], slot)) {
                configurations_.measure({&*candidate, 1});
                review(*candidate);
                write(*candidate, {{"resumed", candidate->resumed}});
            }
        }
    }
    conclude();
}

} // namespace splitplan
