#pragma once

#include "splitplan/json/fields.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::model {

/// The language model's keys of a config.json. Model families name one thing differently, so a look-up takes a list.
class Config {
public:
    using Keys = std::initializer_list<std::string_view>;

    /// `notes` is told which keys were left to a model class's defaults.
    Config(std::string text, std::vector<std::string>& notes);

    /// The first that is there and neither null nor 0. Refuses a size past 2^31, so products of two do not overflow.
    [[nodiscard]] std::optional<u64> size(Keys keys) const;
    [[nodiscard]] u64 need(Keys keys) const;
    /// In canonical form; empty if none is there.
    [[nodiscard]] std::string word(Keys keys) const;

    [[nodiscard]] Fields fields() const { return {"model", keys_}; }

private:
    Json keys_;
};

} // namespace splitplan::model
