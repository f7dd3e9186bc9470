// Masks, infinities, NaN and extreme scales, in a row that is held, staged, streamed or split.

#include "splitplan/plan/normalisation/normalisation.hpp"
#include "support/unchecked_run.hpp"

#include <cmath>

namespace splitplan::test {

namespace {

using Values = std::vector<double>;
using RowSchedule = normalisation::Schedule;
using RowPattern = normalisation::Pattern;

constexpr u64 odd_length = 301;
constexpr double masked = -HUGE_VAL;

constexpr RowSchedule held{RowPattern::rows, 64, 32, 4, 3, Finish::none};
constexpr RowSchedule streamed{RowPattern::rows, 64, 4, 4, 4, Finish::none};
constexpr RowSchedule staged{RowPattern::short_rows, 64, 16, 1, 8, Finish::none};
constexpr RowSchedule exchanged{RowPattern::rows, 128, 64, 4, 1, Finish::single_launch};
constexpr RowSchedule split_rows{RowPattern::rows, 128, 128, 4, 1, Finish::second_launch};
constexpr RowSchedule parked{RowPattern::rows, 64, 8, 4, 2, Finish::none, 3};
constexpr RowSchedule split_columns{RowPattern::columns, 128, 32, 1, 2, Finish::second_launch};

/// A row is one value but for its last two elements, and so are its results.
struct TwoValues {
    double most, last_two;
    double result, result_of_last_two;
};

bool is_close(double got, double wanted) {
    return got == wanted || (std::isnan(wanted) && std::isnan(got)) ||
           (std::isfinite(wanted) && std::abs(got - wanted) <= 2e-6 * std::abs(wanted));
}

/// The weight is 2 and the bias 1.
void check_two_values(std::string_view keys, const std::vector<TwoValues>& rows, const RowSchedule& schedule) {
    const bool along = schedule.pattern != RowPattern::columns;
    const Problem problem =
        problem_from(fmt::format(R"({{{}, "shape": [{}, {}], "axes": [{}]}})", keys, along ? rows.size() : odd_length,
                                 along ? odd_length : rows.size(), along ? 1 : 0));
    const u64 splits = schedule.finish == Finish::none ? 1 : 3;
    const Plan plan = make_plan(problem, target().profile.device,
                                {{odd_length, splits, ceil_div(odd_length, splits), odd_length}, schedule});
    const auto row_at = [&](u64 at) { return rows[along ? at / odd_length : at % rows.size()]; };
    const auto is_last = [&](u64 at) { return (along ? at % odd_length : at / rows.size()) + 2 >= odd_length; };
    std::vector<Values> inputs{Values(rows.size() * odd_length), Values(odd_length, 2), Values(odd_length, 1)};
    for (u64 at = 0; at < inputs[0].size(); ++at) {
        inputs[0][at] = is_last(at) ? row_at(at).last_two : row_at(at).most;
    }
    const Values output = run_unchecked(plan, inputs).front();
    for (u64 at = 0; at < output.size(); ++at) {
        const double wanted = is_last(at) ? row_at(at).result_of_last_two : row_at(at).result;
        REQUIRE_MESSAGE(is_close(output[at], wanted), text_of(plan), ", element ", at, ": ", output[at], ", not ",
                        wanted);
    }

    // The check must accept them too.
    const Program program(target().session, plan);
    HostBuffers supplied;
    for (u64 input = 0; input + 1 < program.buffers().size(); ++input) {
        Codec<double>(DType::f32)
            .write(inputs[input].data(), inputs[input].size(), supplied.emplace_back(4 * inputs[input].size()).data());
    }
    const auto error =
        Testbed(target().session, plan.problem, std::move(supplied), {.offset = 1}).find_error(plan, program, 0);
    CHECK_MESSAGE(!error, error.value_or(""));
}

} // namespace

TEST_CASE("softmax takes masked chunks, and gives NaN for a masked row, +inf or NaN") {
    const std::vector<TwoValues> rows{
        {masked, 1000, 0, 0.5},          {-1000, masked, 1.0 / 299, 0},
        {-0x1.fffffep127, 3e38, 0, 0.5}, {-0x1.fffffep127, -0x1.fffffep127, 1.0 / 301, 1.0 / 301},
        {masked, masked, NAN, NAN},      {0, HUGE_VAL, NAN, NAN},
        {masked, NAN, NAN, NAN}};
    for (const RowSchedule& schedule : {held, staged, parked, exchanged, split_rows, split_columns}) {
        check_two_values(R"("op": "softmax")", rows, schedule);
    }
}

TEST_CASE("log_softmax keeps its precision beside a large maximum") {
    const double half = std::log(0.5);
    check_two_values(
        R"("op": "log_softmax")",
        {{masked, 1e30, masked, half}, {0, 200, half - 200, half}, {masked, masked, NAN, NAN}, {0, HUGE_VAL, NAN, NAN}},
        split_rows);
}

TEST_CASE("rms_norm takes elements whose squares leave the range") {
    const double root = 2 * std::sqrt(301.0 / 2);
    check_two_values(R"("op": "rms_norm", "eps": 0)",
                     {{-3, 3, -2, 2}, {0, 1e30, 0, root}, {0, -1e-30, 0, -root}, {1, HUGE_VAL, 0, NAN}}, held);
    check_two_values(R"("op": "rms_norm", "eps": 16)", {{3, -3, 1.2, -1.2}, {0, 0, 0, 0}}, split_columns);
}

TEST_CASE("layer_norm survives a large mean") {
    const double odds = std::sqrt(299.0 / 2);
    const std::vector<TwoValues> rows{{1e7, 1e7 + 1, 1 - 2 / odds, 1 + 2 * odds},
                                      {0, -1, 1 + 2 / odds, 1 - 2 * odds},
                                      {0.1, 0.1, 1, 1},
                                      {0, HUGE_VAL, NAN, NAN}};
    for (const RowSchedule& schedule : {streamed, exchanged}) {
        check_two_values(R"("op": "layer_norm", "eps": 1e-20)", rows, schedule);
    }
}

TEST_CASE("rows of halves are right where the input's alignment is not the output's") {
    const Plan plan = plan_on_target(
        R"({"op": "layer_norm", "shape": [9, 1001], "strides": [1004, 1], "axes": [1], "dtype": "bf16"})");
    CHECK(plan.schedule.as<RowSchedule>().width == 8);
    check_plan(plan);
    check_plan(plan, {.offset = 3});
}

TEST_CASE("a single launch ends, and is right, with more chunks than can run together") {
    const u64 splits = target().session.emulated() ? 70 : 1000;
    const u64 block = target().session.emulated() ? 64 : 1024;
    const Problem problem = problem_from(fmt::format(R"({{"op": "softmax", "dim": {}}})", 40 * splits));
    check_plan(make_plan(problem, target().profile.device,
                         {{40 * splits, splits, 40, 40 * splits},
                          RowSchedule{RowPattern::rows, block, block, 4, 1, Finish::single_launch}}));
}

TEST_CASE("odd columns are read in whole vectors, with and without lines left over") {
    for (const u64 length : {96U, 103U}) {
        const Problem problem =
            problem_from(fmt::format(R"({{"op": "softmax", "shape": [{}, 13], "axes": [0], "dtype": "f16"}})", length));
        const Plan plan = make_plan(problem, target().profile.device,
                                    {{length, ceil_div(length, 32), 32, length},
                                     RowSchedule{RowPattern::columns, 64, 8, 8, 1, Finish::second_launch}});
        check_plan(plan);
        check_plan(plan, {.offset = 1});
    }
}

TEST_CASE("a batch-invariant row has the same bits alone, in a batch and at another address") {
    const auto plan_for = [](u64 rows) {
        return plan_on_target(
            fmt::format(R"({{"op": "softmax", "shape": [{}, 1000], "axes": [1], "batch_invariant": true}})", rows));
    };
    std::vector<float> batch(5000);
    for (std::size_t at = 0; at < batch.size(); ++at) {
        batch[at] = std::sin(static_cast<float>(at));
    }
    const std::vector<float> alone = run_on<float>(plan_for(1), std::vector<float>(batch.end() - 1000, batch.end()), 1);
    const std::vector<float> together = run_on<float>(plan_for(5), batch);
    CHECK(std::equal(alone.begin(), alone.end(), together.end() - 1000));
}

} // namespace splitplan::test
