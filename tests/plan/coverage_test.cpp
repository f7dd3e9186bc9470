#include "splitplan/plan/coverage.hpp"
#include "support/support.hpp"

#include <random>

namespace splitplan::test {

namespace {

void cover(const Box& whole, const std::vector<Box>& pieces) {
    require_exact_cover(whole, pieces, {"field", "piece", "points", "the fix"});
}

bool is_exact_by_counting(const Box& whole, const std::vector<Box>& pieces, u64 side) {
    for (u64 number = 0; number < side * side * side; ++number) {
        const Dim3 point{number % side, number / side % side, number / side / side};
        const auto holds = [&](const Box& box) {
            return std::ranges::equal(box.begin, point, std::less_equal{}) &&
                   std::ranges::equal(point, box.end, std::less{});
        };
        if (std::ranges::count_if(pieces, holds) != (holds(whole) ? 1 : 0)) {
            return false;
        }
    }
    return true;
}

} // namespace

TEST_CASE("coverage: a refusal names the gap, the overlap or the overrun") {
    const Box whole = Box::interval(0, 10);
    CHECK_NOTHROW(cover(whole, {Box::interval(4, 10), Box{}, Box::interval(0, 4)}));
    CHECK_REFUSED(cover(whole, {Box::interval(0, 4), Box::interval(7, 10)}),
                  "field: gap: no piece covers points [4, 7); the fix");
    CHECK_REFUSED(cover(whole, {Box::interval(0, 6), Box::interval(4, 10)}),
                  "overlap: piece 0 and piece 1 both cover points [4, 6)");
    CHECK_REFUSED(cover(whole, {Box::interval(0, 11)}), "overrun: piece 0 covers points [0, 11), outside [0, 10)");
    CHECK_REFUSED(cover(whole, {}), "gap: no piece covers points [0, 10)");
    CHECK_REFUSED(cover(Box{}, {whole}), "overrun");
    CHECK_REFUSED(cover({{0, 0, 0}, {4, 4, 1}}, {{{0, 0, 0}, {4, 2, 1}}, {{0, 2, 0}, {1, 4, 1}}}),
                  "gap: no piece covers points [1, 4) x [2, 4)");
}

TEST_CASE("coverage: an overlap is found even where a gap of its size balances it") {
    CHECK_REFUSED(cover(Box::interval(0, 8), {Box::interval(0, 4), Box::interval(2, 6)}), "overlap");
}

TEST_CASE("coverage: the proof agrees with counting each point") {
    constexpr u64 side = 8;
    std::mt19937_64 random(1); // NOLINT(*-random-generator-seed)
    std::array<int, 2> verdicts{};
    for (int round = 0; round < 1000; ++round) {
        const Box whole{{1, 1, 1}, {side - 1, side - 1, side - 1}};
        std::vector<Box> pieces{whole};
        for (int cut = 0; cut < 8; ++cut) {
            const std::size_t at = random() % pieces.size();
            const std::size_t axis = random() % 3;
            Box rest = pieces[at];
            rest.begin[axis] = pieces[at].end[axis] = std::clamp(random() % side, rest.begin[axis], rest.end[axis]);
            pieces.push_back(rest);
        }
        Box& edited = pieces[random() % pieces.size()];
        (random() % 2 == 0 ? edited.begin : edited.end)[random() % 3] += random() % 3 - 1;
        bool proved = true;
        try {
            cover(whole, pieces);
        } catch (const Error&) {
            proved = false;
        }
        REQUIRE(proved == is_exact_by_counting(whole, pieces, side));
        ++verdicts.at(proved ? 1 : 0);
    }
    CHECK(std::ranges::min(verdicts) > 100);
}

} // namespace splitplan::test
