#pragma once

#include "splitplan/json/document.hpp"
#include "splitplan/plan/plan.hpp"
#include "splitplan/store/store.hpp"

namespace splitplan {

/// A plan, and where it came from.
struct Choice {
    Plan plan;
    std::string origin; ///< JSON; empty if no store was named.
};

/// The plan's JSON, with its origin as `choice`.
Json choice_to_json(const Choice& choice);

/// Puts tuned plans in the place of the cost model's, if a store is named.
class Chooser {
public:
    explicit Chooser(const std::optional<std::string>& store_path);

    [[nodiscard]] bool has_store() const { return store_.has_value(); }

    /// The fastest stored plan that keeps the constraints. It must have been timed with today's kernels and in the
    /// same way as `untuned`, so a store never gives a plan that is not known to be at least as fast.
    [[nodiscard]] Choice choose(Plan untuned) const;

private:
    std::string path_;
    std::optional<Store> store_;
};

} // namespace splitplan
