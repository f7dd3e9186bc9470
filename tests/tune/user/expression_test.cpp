#include "lib/tune/user/expression.hpp"
#include "support/support.hpp"

namespace splitplan::test {

namespace {

std::string outcome_of(const std::string& text) {
    try {
        return fmt::format("{}", Expression("key", text).value({{"zero", 0}, {"big", 0x1p53 - 1}}));
    } catch (const Error& error) {
        return error.what();
    }
}

} // namespace

TEST_CASE("expressions are exact on whole numbers") {
    const auto cases = std::to_array<std::pair<const char*, const char*>>({
        {"2 + 3 * 4 - 6 / 4", "12.5"},
        {"10 - 3 - 2", "5"},
        {"-7 // 2", "-4"},
        {"-7 % 3", "2"},
        {"ceil_div(7, 2) + ceil_div(8,2)", "8"},
        {"ceil_div(big, 2)", "4503599627370496"},
        {"big // 3 * 3 + big % 3 == big", "1"},
        {"min(3, 4) * max(5, 6)", "18"},
        {"min(3, 4, 2) + ceil(7 / 2) + floor(7 / 2) + sqrt(16)", "13"},
        {"1 < 2 and 3 <= 2 or (1 < 2) == (2 != 3)", "1"},
        {"1 < 2 && 2 <= 1 || !zero", "1"},
        {"3*-2", "-6"},
        {"zero != 0 ? 1 / zero : 7", "7"},
    });
    for (const auto& each : cases) {
        CHECK(outcome_of(each.first) == each.second);
    }
}

TEST_CASE("an expression without an exact value is refused") {
    for (const char* const text : {"1 / zero", "1 // zero", "1 % zero", "ceil_div(1, zero)"}) {
        CHECK(contains(outcome_of(text), "with zero = 0 has no value, since it divides by zero"));
    }
    for (const char* const text : {"big + 1", "big * 2 // 4", "9007199254740993 - 2"}) {
        CHECK(contains(outcome_of(text), "it reaches 2^53"));
    }
    for (const char* const text : {"", "1 2", "(1", "zero = 1", "1, 2", "sin(1)", "2 ^ 3", "\"text\""}) {
        CHECK(outcome_of(text).starts_with("key: "));
    }
}

} // namespace splitplan::test
