#include "lib/ops/topk/problem.hpp"
#include "support/support.hpp"

namespace splitplan::test {

TEST_CASE("top-k gives a router's row a wave at most, and splits a lone vocabulary") {
    for (const char* const device : {"h100", "mi300x"}) {
        const Plan router = plan_from(R"({"op": "topk", "shape": [4096, 256], "k": 8})", device);
        REQUIRE(router.launches.size() == 1);
        CHECK(volume(router.launches[0].grid) * router.launches[0].threads() <= 4096 * router.device.wave_size);
        CHECK(plan_from(R"({"op": "topk", "dim": 128256, "k": 50})", device).launches.size() == 2);
    }
}

TEST_CASE("the values and indices of top-k are contiguous, with k along the axis") {
    const Problem problem = complete(problem_from(
        R"({"op": "topk", "shape": [2, 9, 5], "strides": [1, 2, 20], "axes": [-2], "k": 3, "dtype": "f16"})"));
    const std::vector<Buffer> buffers = buffers_of(problem);
    REQUIRE(buffers.size() == 3);
    CHECK(buffers[0].bytes == 2 * 98);
    CHECK(buffers[1].shape == std::vector<u64>{2, 3, 5});
    CHECK(buffers[1].bytes == 2 * 30);
    CHECK(buffers[2].name == "indices");
    CHECK(buffers[2].dtype == DType::i64);
    CHECK(plan_from(R"({"op": "topk", "shape": [0, 4], "k": 2})").launches.empty());
}

TEST_CASE("the policy factor gives the groups of MIGraphX's top-k") {
    const auto splits = [](u64 length, u64 k, std::string_view more = "") {
        return plan_from(fmt::format(R"({{"op": "topk", "dim": {}, "k": {}, "policy": "factor"{}}})", length, k, more))
            .split.splits;
    };
    CHECK(splits(8190, 10) == 1);
    CHECK(splits(8192, 10) == 2);
    CHECK(splits(128256, 50) == 32);
    CHECK(splits(1 << 20, 1024) == 256);
    CHECK(splits(1 << 20, 2048) == 128);
    CHECK(splits(65537, 10) == 1);
    CHECK(splits(128256, 50, R"(, "max_splits": 4)") == 4);
}

TEST_CASE("top-k has a plan for its largest k and widest type on every device") {
    for (const char* const device : {"h100", "mi300x", "rx7900xtx"}) {
        for (const char* const keys :
             {R"("shape": [5000, 2048])", R"("dim": "8Gi")", R"("dim": 99999, "policy": "none")",
              R"("dim": 2049, "splits": 2049)", R"("dim": 99999, "block_size": 64)"}) {
            CAPTURE(keys);
            CHECK(!plan_from(fmt::format(R"({{"op": "topk", "k": 2048, "dtype": "i64", {}}})", keys), device)
                       .launches.empty());
        }
    }
}

TEST_CASE("top-k refuses what it cannot do, by name") {
    CHECK_REFUSED(plan_from(R"({"op": "topk", "dim": 8, "k": 9})"), "k: 9 is more than the 8 elements along axis 0");
    CHECK_REFUSED(plan_from(R"({"op": "topk", "shape": [3, 0], "k": 1})"), "k: 1 is more than the 0 elements");
    CHECK_REFUSED(plan_from(R"({"op": "topk", "dim": 9999, "k": 2049})"), "k: 2049 is not from 1 to the limit of 2048");
    CHECK_REFUSED(plan_from(R"({"op": "topk", "dim": 8, "k": 0})"), "k: 0");
    CHECK_REFUSED(plan_from(R"({"op": "topk", "dim": 8, "k": 1, "variable_batch": true})"),
                  "variable_batch: topk selects along axis 0");
    CHECK_REFUSED(plan_from(R"({"op": "topk", "dim": 8})"), "k: missing");
    CHECK_REFUSED(plan_from(R"({"op": "topk", "shape": [4, 4], "axes": [0, 1], "k": 1})"), "axes: topk takes one axis");
    CHECK_REFUSED(plan_from(R"({"op": "topk", "dim": 8, "k": 1, "dtype": "c64"})"),
                  "dtype: topk does not take complex64");
    CHECK_REFUSED(plan_from(R"({"op": "topk", "dim": 999, "k": 1, "splits": 3, "finish": "single_launch"})"),
                  "finish: a split row");
}

} // namespace splitplan::test
