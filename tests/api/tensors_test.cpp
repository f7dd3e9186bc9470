#include "lib/api/dlpack.hpp"
#include "splitplan/json/document.hpp"
#include "splitplan/splitplan.h"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <memory>
#include <numeric>

namespace splitplan::test {

namespace {

using EmulatedOp = std::unique_ptr<splitplan_op, decltype(&splitplan_destroy)>;

EmulatedOp emulated_op(Json problem) {
    problem["backend"] = "emulator";
    splitplan_op* op = nullptr;
    REQUIRE_MESSAGE(splitplan_create(problem.dump().c_str(), &op) == 0, splitplan_last_error());
    return {op, splitplan_destroy};
}

struct HostTensor {
    void* data = nullptr;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides;
    DLDataType dtype{kDLFloat, 32, 1};
    DLDevice device{kDLCPU, 0};
    u64 offset = 0;
};

std::string outcome_of(const EmulatedOp& op, std::vector<HostTensor> given) {
    std::vector<DLTensor> tensors;
    tensors.reserve(given.size());
    for (HostTensor& each : given) {
        tensors.push_back({each.data, each.device, static_cast<int>(each.shape.size()), each.dtype, each.shape.data(),
                           each.strides.empty() ? nullptr : each.strides.data(), each.offset});
    }
    const int status = splitplan_run_tensors(op.get(), tensors.data(), tensors.size(), nullptr);
    return status == 0 ? "ran" : fmt::format("{} {}", status, splitplan_last_error());
}

} // namespace

TEST_CASE("the C API plans with no GPU, and has a version") {
    char* text = nullptr;
    REQUIRE(splitplan_plan(R"({"dim": 1536, "device": "h100"})", &text) == 0);
    const std::unique_ptr<char, decltype(&splitplan_free)> owner(text, splitplan_free);
    CHECK(Json::parse(text)["split"]["splits"] == 16);
    CHECK(splitplan_plan(R"({"dim": -1})", &text) == 2);
    CHECK(text == nullptr);
    CHECK(splitplan_plan(nullptr, &text) == 2);
    CHECK(splitplan_plan("{}", nullptr) == 2);
    CHECK(std::string_view(splitplan_version()) == SPLITPLAN_VERSION);
}

TEST_CASE("an op describes its buffers, and takes only tensors that match them") {
    const EmulatedOp op = emulated_op({{"op", "sum"}, {"shape", {2, 1, 3}}, {"strides", {4, 4, 1}}, {"axes", {2}}});
    REQUIRE(splitplan_buffer_count(op.get()) == 2);
    CHECK(splitplan_buffer_at(op.get(), 2) == nullptr);
    CHECK(splitplan_buffer_at(nullptr, 0) == nullptr);
    const auto facts_at = [&](std::size_t index) {
        const splitplan_buffer& buffer = *splitplan_buffer_at(op.get(), index);
        return Json{buffer.name,
                    buffer.dtype,
                    buffer.is_output,
                    std::vector(buffer.shape, buffer.shape + buffer.ndim),
                    std::vector(buffer.strides, buffer.strides + buffer.ndim),
                    buffer.bytes,
                    buffer.alignment}
            .dump();
    };
    CHECK(facts_at(0) == R"(["input","f32",0,[2,1,3],[4,4,1],28,4])");
    CHECK(facts_at(1) == R"(["output","f32",1,[2,1],[1,1],8,4])");

    std::vector<float> values(8);
    std::iota(values.begin(), values.end(), 0.0F);
    std::vector<float> sums(2);
    const HostTensor input{.data = values.data(), .shape = {2, 1, 3}, .strides = {4, 99, 1}, .offset = sizeof(float)};
    const HostTensor output{sums.data(), {2, 1}};
    CHECK(outcome_of(op, {input, output}) == "ran");
    CHECK(sums == std::vector<float>{6, 18});
    CHECK(splitplan_was_captured(op.get()) == 0);

    CHECK(outcome_of(op, {input}) == "2 buffers: 1 given; pass 2: input, output");
    CHECK(outcome_of(op, {input, {sums.data(), {2}}}) == "2 output: its shape is [2]; pass a tensor of shape [2, 1]");
    CHECK(outcome_of(op, {input, {sums.data(), {2, 1}, {-1, 1}}}) ==
          "2 output: its strides are [-1, 1]; pass a contiguous tensor");
    CHECK(outcome_of(op, {{values.data(), {2, 1, 3}}, output}) ==
          "2 input: its strides are those of C order; pass a tensor with the problem's, [4, 4, 1]");
    CHECK(outcome_of(op, {input, {sums.data(), {2, 1}, {}, {kDLInt, 32, 1}}}) ==
          "2 output: its dtype is i32; pass a tensor of f32");
    CHECK(contains(outcome_of(op, {input, {sums.data(), {2, 1}, {}, {kDLFloat, 32, 2}}}), "output: its dtype"));
    CHECK(contains(outcome_of(op, {input, {.data = sums.data(), .shape = {2, 1}, .device = {kDLCUDA, 1}}}),
                   "2 output: its device is CUDA GPU 1; pass a tensor on the CPU"));
    CHECK(contains(outcome_of(op, {input, {nullptr, {2, 1}}}), "output is null"));
    CHECK(contains(outcome_of(op, {input, {&values[2], {2, 1}}}), "output overlaps input"));
    CHECK(splitplan_run_tensors(op.get(), nullptr, 2, nullptr) == 2);
    CHECK(splitplan_run_tensors(nullptr, nullptr, 0, nullptr) == 2);
}

TEST_CASE("an op with a variable batch runs any smaller one, and writes nothing past it") {
    constexpr std::size_t most = 40;
    constexpr std::size_t length = 3000;
    const Json problem{{"op", "sum"}, {"shape", {most, length}}, {"axes", {1}}, {"device", "h100"}};
    std::vector<float> input(most * length, 1);
    std::vector<float> sums(most);
    const std::array<void*, 2> buffers{input.data(), sums.data()};
    CHECK(splitplan_run_batch(emulated_op(problem).get(), 1, buffers.data(), 2, nullptr) == 2);
    CHECK(std::string_view(splitplan_last_error()) == "batch: this op has one size; create it with variable_batch");

    Json varying = problem;
    varying["variable_batch"] = true;
    const EmulatedOp op = emulated_op(Json::parse(splitplan_plan_json(emulated_op(varying).get())));
    for (const std::size_t batch : {most, 1UL, 17UL, 2UL, 39UL, 17UL}) {
        std::ranges::fill(sums, -1);
        std::vector<float> expected = sums;
        std::fill_n(expected.begin(), batch, length);
        REQUIRE(splitplan_run_batch(op.get(), batch, buffers.data(), 2, nullptr) == 0);
        CHECK(sums == expected);
    }
    for (const std::size_t batch : {0UL, most + 1}) {
        CHECK(splitplan_run_batch(op.get(), batch, buffers.data(), 2, nullptr) == 2);
        CHECK(splitplan_last_error() == fmt::format("batch: {} is not from 1 to the problem's 40", batch));
    }
    CHECK(outcome_of(op, {{input.data(), {3, length}}, {sums.data(), {3}}}) == "ran");
    CHECK(outcome_of(op, {{input.data(), {3, length}}, {sums.data(), {4}}}).starts_with("2 output: its shape is [4]"));
    CHECK(outcome_of(op, {{input.data(), {41, length}}, {sums.data(), {41}}}) ==
          "2 input: its leading size is 41; this op takes 1 to 40");
}

TEST_CASE("a buffer of bytes takes 4-bit values and e8m0 as frameworks hold them") {
    const EmulatedOp op = emulated_op({{"op", "max"}, {"shape", {2, 2}}, {"axes", {1}}, {"dtype", "u8"}});
    std::array<std::uint8_t, 4> bytes{1, 9, 7, 3};
    std::array<std::uint8_t, 2> largest{};
    const auto outcome = [&](DLDataType dtype, std::int64_t columns) {
        return outcome_of(
            op, {{bytes.data(), {2, columns}, {columns, 1}, dtype}, {largest.data(), {2}, {}, {kDLUInt, 8, 1}}});
    };
    CHECK(outcome({dlpack::float4_e2m1fn, 4, 2}, 2) == "ran");
    CHECK(largest == std::array<std::uint8_t, 2>{9, 7});
    CHECK(outcome({dlpack::float4_e2m1fn, 4, 1}, 4) == "ran");
    CHECK(outcome({dlpack::float8_e8m0fnu, 8, 1}, 2) == "ran");
    CHECK(contains(outcome({dlpack::float4_e2m1fn, 4, 1}, 2), "pass a tensor of shape [2, 4]"));
    CHECK(contains(outcome({kDLInt, 8, 1}, 2), "its dtype is i8"));
    CHECK(contains(outcome({dlpack::float8_e4m3fn, 8, 1}, 2), "its dtype is f8e4m3"));
}

} // namespace splitplan::test
