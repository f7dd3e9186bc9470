#include "lib/tune/store/chooser.hpp"

#include "lib/tune/store/keys.hpp"
#include "lib/tune/store/ranking.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// How much the model must expect to gain before it overrules a time that says nothing about today's untuned plan.
constexpr double least_expected_gain = 0.1;

/// The untuned plan's record: today's choice of the model, or else the one that it made when the problem was tuned.
const Record* baseline_in(const Records& sound, const Plan& untuned) {
    const std::string schedule = to_text(schedule_to_json(untuned.problem, untuned.schedule));
    auto found = std::ranges::find_if(sound, [&](const Record* record) {
        return record->split.splits == untuned.split.splits && record->split.chunk == untuned.split.chunk &&
               record->schedule == schedule;
    });
    if (found == sound.end()) {
        found = std::ranges::find_if(sound, [&](const Record* record) {
            return record->untuned && record->problem.constraints == untuned.problem.constraints;
        });
    }
    return found != sound.end() ? *found : nullptr;
}

/// Why the fastest of `others` cannot run any more, if it would have beaten `winner`.
std::optional<std::string> passed_over(Records others, const Record* winner, const Device& device) {
    std::erase_if(others, [&](const Record* record) { return !why_obsolete(*record, device); });
    const Record* const best = rank(std::move(others)).winner();
    if (best == nullptr ||
        (winner != nullptr && (best->revision < winner->revision || best->time_us() >= winner->time_us()))) {
        return std::nullopt;
    }
    return why_obsolete(*best, device);
}

Choice finish(Plan plan, Json origin, std::string note) {
    origin["note"] = note;
    return {std::move(plan), to_text(origin), std::move(note)};
}

} // namespace

Plan plan_for(Request request, Profiles& profiles) {
    Problem* const problem = std::get_if<Problem>(&request);
    return problem != nullptr ? make_plan(*problem, profiles.resolve(*problem)) : std::get<Plan>(std::move(request));
}

Json choice_to_json(const Choice& choice) {
    Json json = plan_to_json(choice.plan);
    if (!choice.origin.empty()) {
        json.emplace("choice", parse_json(choice.origin));
    }
    return json;
}

Chooser::Chooser(const std::optional<std::string>& store_path) : path_(store_path.value_or("")) {
    if (store_path) {
        latest_compilers_ = store_.emplace(path_, Store::Mode::read).latest_compilers();
    }
}

std::string Chooser::age_of(const Record& record) const {
    if (const u64 revision = revision_of(record.problem); record.revision != revision) {
        return fmt::format("{} kernels (revision {}, now {})", record.revision < revision ? "older" : "newer",
                           record.revision, revision);
    }
    const auto latest = latest_compilers_.find(record.conditions.gpu);
    return latest != latest_compilers_.end() && latest->second != record.conditions.compiler ? "an older compiler" : "";
}

Choice Chooser::choose(const Request& request, Profiles& profiles) const {
    if (std::holds_alternative<Plan>(request) && store_) {
        refuse("store: a saved plan already fixes the choice; leave store out, or give the problem");
    }
    return choose(plan_for(request, profiles));
}

Choice Chooser::choose(Plan untuned) const {
    if (!store_) {
        return {std::move(untuned)};
    }
    Json origin{{"from", "model"}, {"store", path_}};
    const auto from_model = [&](std::string_view reason) {
        origin["reason"] = reason;
        return finish(std::move(untuned), origin, fmt::format("The plan is the cost model's: {}.", reason));
    };
    const std::vector<Record> records = records_of(*store_, untuned.problem, untuned.device);
    Records allowed;
    Records others;
    for (const Record& record : records) {
        if (!record.emulated()) {
            (with_record(untuned, record) ? allowed : others).push_back(&record);
        }
    }
    if (allowed.empty() && others.empty()) {
        return from_model(fmt::format("the store has no GPU time of this problem on {}", untuned.device.name));
    }
    const Ranking ranking = rank(allowed);
    const Record* const winner = ranking.winner();
    const auto obsolete = passed_over(others, winner, untuned.device);
    if (obsolete) {
        origin["passed_over"] = *obsolete;
    }
    if (winner == nullptr) {
        if (!allowed.empty()) {
            return from_model("the newest stored plans failed");
        }
        return from_model(obsolete ? fmt::format("today's kernel cannot run the stored plan ({})", *obsolete)
                                   : "no stored plan keeps the constraints");
    }

    const Record* const baseline = baseline_in(ranking.sound, untuned);
    const std::string age = age_of(*winner);
    const std::string taken = fmt::format("took {} us on {}{}{}", rounded(winner->time_us()),
                                          in_quotes(winner->conditions.gpu), age.empty() ? "" : " with ", age);
    if ((!age.empty() || baseline == nullptr) &&
        untuned.estimate.time_us < (1 - least_expected_gain) * winner->time_us()) {
        return from_model(
            fmt::format("it should take {} us, and the best stored plan {}", rounded(untuned.estimate.time_us), taken));
    }
    origin.update({{"from", "store"},
                   {"older", !age.empty() && winner->revision <= revision_of(untuned.problem)},
                   {"revision", winner->revision},
                   {"time_us", rounded(winner->time_us())}});
    std::string note = "The plan is tuned: it " + taken;
    if (baseline != nullptr) {
        const double untuned_us = rounded(baseline->time_us() - graph_shift_us(*winner, *baseline));
        origin["untuned_us"] = untuned_us;
        note += fmt::format(", where the cost model's took {}", untuned_us);
    }
    origin.update({{"gpu", winner->conditions.gpu},
                   {"method", parse_json(winner->method)},
                   {"measured_at", winner->measured_at}});
    return finish(with_record(untuned, *winner).value_or(untuned), origin,
                  note + (age.empty() ? "." : "; tune --refresh times it again."));
}

} // namespace splitplan
