#pragma once

#include "lib/models/section.hpp"

#include <functional>
#include <map>
#include <span>

namespace splitplan::model {

/// The ways in which quantised checkpoints name modules, each with a number:
/// - a name, or whole dotted parts of one: `lm_head`, `mlp.gate`, `model.layers.0`;
/// - the same with wildcards: `model.layers.*.self_attn`. A last `*` means all that is inside;
/// - a regular expression that matches from the start, after `re:`.
class ModulePatterns {
public:
    /// `key` names the pattern in a refusal.
    void add(std::string_view key, std::string_view pattern, std::size_t number);

    /// The number of the longest name that fits, or else of the first pattern. `names` are one module's spellings.
    [[nodiscard]] std::optional<std::size_t> find(std::span<const std::string> names) const;

private:
    [[nodiscard]] std::optional<std::size_t> find_by_parts(std::string_view name) const;

    /// A checkpoint may list every weight of every expert, so these are looked up and not tried in turn.
    std::map<std::string, std::size_t, std::less<>> names_;
    std::vector<std::pair<std::function<bool(const std::string&)>, std::size_t>> matchers_;
    std::size_t matcher_characters_ = 0;
};

} // namespace splitplan::model
