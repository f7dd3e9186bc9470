#include "splitplan/store/chooser.hpp"

#include "splitplan/json/plan.hpp"
#include "splitplan/store/keys.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

bool timed_alike(const TimingKey& a, const TimingKey& b) {
    return a.gpu == b.gpu && a.compiler == b.compiler && a.method == b.method;
}

/// The latest timing of the kernel, so that tuning again after an upgrade, or by another method, takes over.
const StoredTiming* latest_of(const std::vector<StoredTiming>& times, std::string_view kernel) {
    const StoredTiming* latest = nullptr;
    for (const StoredTiming& timing : times) {
        if (timing.key.kernel == kernel && (latest == nullptr || timing.measured_at > latest->measured_at)) {
            latest = &timing;
        }
    }
    return latest;
}

} // namespace

Json choice_to_json(const Choice& choice) {
    Json json = plan_to_json(choice.plan);
    if (!choice.origin.empty()) {
        json.emplace("choice", parse_json(choice.origin));
    }
    return json;
}

Chooser::Chooser(const std::optional<std::string>& store_path) : path_(store_path.value_or("")) {
    if (store_path) {
        store_.emplace(path_, Store::Mode::read);
    }
}

Choice Chooser::choose(Plan untuned) const {
    if (!store_) {
        return {std::move(untuned), ""};
    }
    const auto from_model = [&](std::string_view reason) {
        return Choice{std::move(untuned), to_text({{"from", "model"}, {"store", path_}, {"reason", reason}})};
    };
    if (untuned.problem.constraints.for_own_kernel()) {
        return from_model("a store holds times of splitplan's kernels only");
    }
    const std::vector<StoredTiming> times = store_->times_of(problem_key(untuned.problem), device_key(untuned.device));
    if (times.empty()) {
        return from_model(fmt::format("the store has no GPU time of this problem on {}", untuned.device.name));
    }
    const StoredTiming* const baseline = latest_of(times, kernel_key(untuned));
    for (const StoredTiming& timing : times) {
        if (baseline == nullptr || !timed_alike(timing.key, baseline->key)) {
            continue;
        }
        Candidate candidate;
        Json method;
        store_->decode([&] {
            candidate = candidate_from_json(untuned.problem, parse_json(timing.record));
            method = parse_json(timing.key.method);
        });
        std::optional<Plan> plan = &timing == baseline ? untuned : with_candidate(untuned, candidate);
        if (plan && kernel_key(*plan) == timing.key.kernel) {
            return {std::move(*plan), to_text({{"from", "store"},
                                               {"store", path_},
                                               {"time_us", timing.time_us.value_or(0)},
                                               {"untuned_us", baseline->time_us.value_or(0)},
                                               {"gpu", timing.key.gpu},
                                               {"method", method},
                                               {"measured_at", timing.measured_at}})};
        }
    }
    return from_model("the store has not timed this plan of the cost model with these kernels; tune again");
}

} // namespace splitplan
