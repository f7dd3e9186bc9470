#pragma once

#include "splitplan/json/document.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::test {

/// The one JSON document that a command prints; it must succeed, and say nothing on standard error.
inline Json json_from(std::string_view command, std::string_view input = "") {
    const Outcome outcome = shell(command, input);
    INFO(command, ": ", outcome.err);
    REQUIRE(outcome.status == 0);
    CHECK(outcome.err.empty());
    return Json::parse(outcome.out);
}

inline i64 lines_in(std::string_view text) { return std::ranges::count(text, '\n'); }

/// Checks for status 2, no output, and one line of error that holds `part`.
inline void check_bad_input(std::string_view command, std::string_view part) {
    const Outcome outcome = shell(command);
    INFO(command, ": ", outcome.err);
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK(lines_in(outcome.err) == 1);
    CHECK(contains(outcome.err, part));
}

} // namespace splitplan::test
