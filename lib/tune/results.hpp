#pragma once

// Results read back, for `compare` and `export`.

#include "splitplan/store/store.hpp"
#include "splitplan/tune/timing.hpp"

#include <map>

namespace splitplan {

struct SavedResult {
    Problem problem; ///< Its `device` is the profile's name.
    Split split;
    std::string schedule; ///< JSON.
    double estimate_us = 0;
    std::optional<Timing> timing; ///< None for a plain plan.
    std::string gpu;
    std::string method; ///< The cache's state and the launch mode.
    std::string compiler;

    [[nodiscard]] bool emulated() const { return gpu == emulated_gpu; }
    [[nodiscard]] bool usable() const { return !timing || timing->ok(); }
    [[nodiscard]] double time_us() const { return timing ? timing->time.median : estimate_us; }
};

/// From a plan, or a record of `bench`, `tune` or `sweep`. None for a case that was refused before it had a plan.
std::optional<SavedResult> result_from_json(const Json& document);

void for_each_result(const Store& store, const std::function<void(SavedResult)>& visit);

/// The fastest result for each key. Times that were taken in different ways do not compete: the last way counts.
class BestResults {
public:
    void add(const std::string& key, SavedResult result);

    /// In the order in which they first came.
    [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
    [[nodiscard]] const SavedResult* find(const std::string& key) const;

private:
    std::vector<std::string> keys_;
    std::map<std::string, std::vector<SavedResult>> results_;
};

} // namespace splitplan
