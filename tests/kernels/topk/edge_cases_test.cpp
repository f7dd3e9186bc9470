// Answers that are known without the reference, by every method.

#include "splitplan/plan/topk/topk.hpp"
#include "support/target.hpp"

#include <cmath>

namespace splitplan::test {

namespace {

using TopKSchedule = topk::Schedule;
using Positions = std::vector<i64>;

constexpr u64 row_length = 301;

Plan topk_plan(std::string_view keys, u64 length, const TopKSchedule& schedule) {
    const u64 splits = schedule.finish == Finish::none ? 1 : 3;
    return make_plan(problem_from(fmt::format(R"({{"op": "topk", "dim": {}, {}}})", length, keys)),
                     target().profile.device, {{length, splits, ceil_div(length, splits), length}, schedule});
}

} // namespace

TEST_CASE("NaN is largest, the zeros are equal, and the lowest index wins a tie") {
    std::vector<float> row(row_length, -1);
    row[300] = -NAN;
    row[7] = NAN;
    row[0] = INFINITY;
    row[20] = row[299] = 0.0F;
    row[10] = row[30] = -0.0F;
    row[150] = -INFINITY;
    constexpr TopKSchedule split{.block_size = 64, .group = 8, .by_vectors = true, .finish = Finish::second_launch};
    for (const TopKSchedule& schedule :
         {TopKSchedule{topk::Method::network, topk::Pattern::columns, 256, 256 / target().profile.device.wave_size},
          TopKSchedule{topk::Method::tournament, topk::Pattern::rows, 64}, split}) {
        CHECK(run_on<i64>(topk_plan(R"("k": 8)", row_length, schedule), row, 1) ==
              Positions{7, 300, 0, 10, 20, 30, 299, 1});
    }

    std::vector<float> mostly_nan(row_length, NAN);
    mostly_nan[300] = INFINITY;
    mostly_nan[9] = 2;
    CHECK(run_on<i64>(topk_plan(R"("k": 4, "smallest": true)", row_length, split), mostly_nan) ==
          Positions{9, 300, 0, 1});
}

TEST_CASE("a long row gives its end if it rises, and its start if it is equal") {
    constexpr u64 length = 70'001;
    constexpr Finish finish = Finish::second_launch;
    constexpr topk::Sort bitonic = topk::Sort::bitonic;
    const u64 subgroup = 4 * target().profile.device.wave_size;
    const std::vector<std::pair<u64, TopKSchedule>> cases{
        {2048, {.block_size = 256, .group = 16, .by_vectors = true, .slices = 3, .finish = finish}},
        {2048, {.block_size = 192, .group = 8, .sort = bitonic, .finish = finish}},
        {600, {.block_size = 128, .by_vectors = true, .slices = 3, .sort = bitonic}},
        {70, {.block_size = 192, .group = 64, .subgroup = 16, .finish = finish}},
        {10, {.block_size = 64, .group = 2048, .subgroup = subgroup, .by_vectors = true, .finish = finish}}};
    for (const auto& [k, schedule] : cases) {
        const Plan plan = topk_plan(fmt::format(R"("k": {}, "dtype": "i32")", k), length, schedule);
        std::vector<std::int32_t> row(length, std::numeric_limits<std::int32_t>::min());
        Positions expected(k);
        std::iota(expected.begin(), expected.end(), 0);
        CHECK(run_on<i64>(plan, row) == expected);

        std::iota(row.begin(), row.end(), -35'000);
        std::iota(expected.rbegin(), expected.rend(), length - k);
        CHECK(run_on<i64>(plan, row, 3) == expected);
        check_plan(plan, {.offset = 2});
    }
}

TEST_CASE("top-k with a variable batch touches only the rows of each call") {
    constexpr Finish finish = Finish::second_launch;
    constexpr topk::Pattern columns = topk::Pattern::columns;
    const u64 waves = 128 / target().profile.device.wave_size;
    const std::vector<std::pair<std::string_view, TopKSchedule>> cases{
        {R"("shape": [150, 21])", {.method = topk::Method::network, .block_size = 128}},
        {R"("shape": [9, 40, 11], "axes": [1])", {topk::Method::network, columns, 128, waves}},
        {R"("shape": [7, 2, 99])", {.method = topk::Method::tournament, .block_size = 256}},
        {R"("shape": [5, 999])", {.block_size = 64, .group = 16, .slices = 2, .finish = finish}},
        {R"("shape": [4, 200, 3], "axes": [1])", {.pattern = columns, .block_size = 64, .group = 4, .finish = finish}}};
    for (const auto& [keys, schedule] : cases) {
        const Problem problem =
            problem_from(fmt::format(R"({{"op": "topk", "k": 3, "variable_batch": true, {}}})", keys));
        const u64 length = length_to_split(problem).value_or(0);
        const u64 splits = schedule.finish == finish ? 3 : 1;
        check_batches(make_plan(problem, target().profile.device,
                                {{length, splits, ceil_div(length, splits), length}, schedule}));
    }
}

} // namespace splitplan::test
