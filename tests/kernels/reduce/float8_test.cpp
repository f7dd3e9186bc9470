// 8-bit floats, which the kernels decode a word at a time, and of which three types have no infinity.

#include "support/unchecked_run.hpp"

#include <cmath>

namespace splitplan::test {

TEST_CASE("every 8-bit float code reaches a sum exactly, from any byte of a word") {
    constexpr u64 length = 32;
    constexpr u64 rows = 4 * u64{256};
    std::vector<std::byte> codes(rows * length);
    for (u64 row = 0; row < rows; ++row) {
        codes[row * length + row % length] = static_cast<std::byte>(row / 4);
    }
    for (const DType type : {DType::f8e4m3, DType::f8e4m3fnuz, DType::f8e5m2, DType::f8e5m2fnuz}) {
        const Plan plan = plan_on_target(
            fmt::format(R"({{"op": "sum", "shape": [{}, {}], "axes": [1], "dtype": "{}", "out_dtype": "f32"}})", rows,
                        length, name_of(type)));
        const std::vector<float> sums = run_on<float>(plan, codes);
        for (u64 row = 0; row < rows; ++row) {
            const double value = Codec<double>(type).read(&codes[row * length + row % length]);
            REQUIRE_MESSAGE((sums[row] == value || (std::isnan(value) && std::isnan(sums[row]))), name_of(type),
                            ", code ", row / 4);
        }
    }
}

TEST_CASE("a sum of 8-bit floats is kept in f32 and rounded once, to NaN past the type's range") {
    const Plan plan = plan_on_target(R"({"op": "sum", "shape": [100, 3], "axes": [0], "dtype": "f8e4m3"})");
    std::vector<double> input;
    for (int row = 0; row < 100; ++row) {
        input.insert(input.end(), {1, row < 50 ? 448.0 : -448.0, 5});
    }
    const std::vector<double> sums = run_unchecked(plan, {input}).front();
    CHECK(sums[0] == 96);
    CHECK(sums[1] == 0);
    CHECK(std::isnan(sums[2]));

    Bytes bytes(input.size());
    Codec<double>(DType::f8e4m3).write(input.data(), input.size(), bytes.data());
    run_plan(plan, bytes); // The check must accept them too.
}

TEST_CASE("the lowest 8-bit float is not mistaken for the padding of a row") {
    const Plan plan = plan_on_target(
        R"({"op": "argmax", "shape": [2, 77], "axes": [1], "dtype": "f8e4m3fnuz", "select_last_index": true})");
    std::vector<double> input(2 * u64{77}, -240);
    input[77 + 3] = input[77 + 40] = -224;
    CHECK(run_unchecked(plan, {input}).front() == std::vector<double>{76, 40});
}

} // namespace splitplan::test
