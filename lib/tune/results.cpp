#include "splitplan/tune/results.hpp"

#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planner.hpp"
#include "splitplan/store/keys.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

namespace {

/// `choice` is a plan or a stored candidate. Its launches are not validated, so results of other releases open.
SavedResult start_result(const Json& problem, std::string device, const Fields& choice) {
    SavedResult result{.problem = problem_from_json(problem), .schedule = to_text(choice.need("schedule"))};
    result.problem.device = std::move(device);
    if (const Operation& operation = result.problem.operation; !result.problem.constraints.for_own_kernel()) {
        result.schedule = to_text(schedule_to_json(operation, schedule_from_json(operation, choice.need("schedule"))));
    }
    if (const auto length = length_to_split(result.problem)) {
        const Fields split("split", choice.need("split"));
        result.split = {*length, split.need("splits", &Fields::size), split.need("chunk", &Fields::size), *length};
        if (result.split.splits == 0 || saturating_multiply(result.split.splits, result.split.chunk) < *length) {
            refuse("split: {} chunks of {} do not cover a length of {}", result.split.splits, result.split.chunk,
                   *length);
        }
    }
    return result;
}

std::string method_of(const Json& json) {
    const Fields fields("method", json);
    return fmt::format("{} {}", fields.need("cache", &Fields::text), fields.need("launch", &Fields::text));
}

} // namespace

std::optional<SavedResult> result_from_json(const Json& document) {
    const Fields record("record", document);
    const bool is_record = !is_plan(document);
    if (is_record && record.find("plan") == nullptr) {
        if (record.choice<Outcome>("status") != Outcome::refused) {
            refuse("plan: missing; give the JSON output of bench, tune or sweep");
        }
        return std::nullopt;
    }
    const Fields plan("plan", is_record ? record.need("plan") : document);
    SavedResult result =
        start_result(plan.need("problem"), Fields("device", plan.need("device")).need("name", &Fields::text), plan);
    result.estimate_us = Fields("estimate", plan.need("estimate")).need("time_us", &Fields::real);
    if (is_record) {
        result.timing = timing_from_json(document);
        result.gpu = Fields("machine", record.need("machine")).text("gpu").value_or(std::string(emulated_gpu));
        result.method = method_of(record.need("method"));
    }
    return result;
}

void for_each_result(const Store& store, const std::function<void(SavedResult)>& visit) {
    store.for_each([&](const StoredTiming& stored) {
        const TimingKey& key = stored.key;
        SavedResult result;
        store.decode([&] {
            const Json record = parse_json(stored.record);
            result = start_result(parse_json(key.problem), device_name_in(key.device), Fields("record", record));
            result.timing = timing_from_json(record);
            result.method = method_of(parse_json(key.method));
        });
        result.gpu = key.gpu;
        result.compiler = key.compiler;
        visit(std::move(result));
    });
}

void BestResults::add(const std::string& key, SavedResult result) {
    std::vector<SavedResult>& ways = results_[key];
    if (ways.empty()) {
        keys_.push_back(key);
    }
    const auto alike = std::ranges::find_if(ways, [&](const SavedResult& other) {
        return other.gpu == result.gpu && other.method == result.method && other.compiler == result.compiler;
    });
    if (alike != ways.end()) {
        if (!result.usable() || (alike->usable() && alike->time_us() <= result.time_us())) {
            result = std::move(*alike);
        }
        ways.erase(alike);
    }
    ways.push_back(std::move(result));
}

const SavedResult* BestResults::find(const std::string& key) const {
    const auto found = results_.find(key);
    return found != results_.end() ? &found->second.back() : nullptr;
}

} // namespace splitplan
