#pragma once

#include "cli/cli.hpp"

#include <sstream>

namespace splitplan::test {

struct Listing {
    std::vector<Json> all;
    std::string problems; ///< A line for each but the norms, of its name and its sizes.
    std::string notes;

    /// A line for each problem whose name holds `part`: its name, and its values for those of `keys` that it has.
    [[nodiscard]] std::string values(std::string_view part, std::initializer_list<const char*> keys) const {
        std::string text;
        for (const Json& problem : all) {
            text += contains(problem["name"].get<std::string>(), part) ? line_of(problem, keys) : "";
        }
        return text;
    }

    static std::string line_of(const Json& problem, std::initializer_list<const char*> keys) {
        std::string line = problem["name"];
        for (const char* const key : keys) {
            if (problem.contains(key)) {
                line += ' ' + (problem[key].is_string() ? problem[key].get<std::string>() : problem[key].dump());
            }
        }
        return line + '\n';
    }
};

/// What `shapes` lists, all of which `plan` must take. `prepare` is a command that may write files beside the model's.
inline Listing list(std::string_view config, std::string_view flags = "", std::string_view prepare = ":") {
    const Outcome outcome = shell(fmt::format("cat >config.json; {}; splitplan shapes . --name '' {} >p && cat p && "
                                              "splitplan plan --problems p >/dev/null",
                                              prepare, flags),
                                  config);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    Listing listing{.notes = outcome.err};
    std::istringstream lines(outcome.out);
    for (std::string line; std::getline(lines, line);) {
        const Json& problem = listing.all.emplace_back(Json::parse(line));
        if (!problem["op"].get<std::string>().ends_with("norm")) {
            listing.problems += Listing::line_of(
                problem, {"m", "n", "k", "heads", "kv_heads", "head_dim", "window", "softcap", "shape"});
        }
    }
    return listing;
}

/// A model of four small layers. `keys` add to it, or replace its sizes.
inline std::string small_model(std::string_view type, std::string_view keys = "") {
    Json config{{"model_type", type},     {"hidden_size", 512},       {"intermediate_size", 768},
                {"num_hidden_layers", 4}, {"num_attention_heads", 8}, {"num_key_value_heads", 2},
                {"head_dim", 32},         {"vocab_size", 1000},       {"dtype", "bfloat16"}};
    config.update(Json::parse(fmt::format("{{{}}}", keys)));
    return config.dump();
}

} // namespace splitplan::test
