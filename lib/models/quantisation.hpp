#pragma once

// Which scheme each of a checkpoint's weights is stored in.

#include "lib/models/config.hpp"
#include "lib/models/module_patterns.hpp"
#include "lib/models/scheme.hpp"

#include <filesystem>

namespace splitplan::model {

/// What a weight is stored as if no pattern names it.
enum class Role : std::uint8_t {
    usual,
    expert,
    head, ///< Unquantised, as engines take it.
};

class Quantisation {
public:
    Scheme usual;
    std::optional<Scheme> experts; ///< If routed experts have their own.
    Scheme cache;

    void exclude(std::string_view key, std::string_view pattern) { excluded_.add(key, pattern, 0); }
    void assign(std::string_view key, std::string_view pattern, const Scheme& scheme);

    [[nodiscard]] bool quantises() const {
        return usual.is_quantised() || experts || cache.is_quantised() || !schemes_.empty();
    }

    /// `names` are one module's spellings. An exclusion beats an assignment, which beats the role.
    [[nodiscard]] Scheme scheme_of(std::span<const std::string> names, Role role) const;

private:
    ModulePatterns excluded_;
    ModulePatterns assigned_;
    std::vector<Scheme> schemes_;
};

/// From the configuration, or else from the files in `folder`. A method that is not known gets a note.
Quantisation read_quantisation(const Config& config, const std::optional<std::filesystem::path>& folder, Notes& notes);

} // namespace splitplan::model
