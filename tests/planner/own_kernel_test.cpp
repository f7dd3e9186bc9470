#include "lib/runtime/source.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/profile.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

#include <random>

namespace splitplan::test {

namespace {

Plan decoding_plan(std::string_view figures, u64 batch = 1) {
    return plan_from(fmt::format(R"({{"op": "attention", "batch": {}, "heads": 32, "kv_heads": 8, "head_dim": 128,
                                      "kv_len": 65536, {}}})",
                                 batch, figures),
                     "h100");
}

} // namespace

TEST_CASE("a given number of splits keeps whole steps, and is padded if that leaves some empty") {
    const auto split_into = [](u64 splits) {
        return plan_from(
                   fmt::format(R"({{"op": "gemm", "m": 16, "n": 4096, "k": 14336, "tile": "16x128x64", "splits": {}}})",
                               splits))
            .split;
    };
    CHECK(split_into(19) == Split{14336, 19, 768, 14336});
    CHECK(split_into(20) == Split{14336, 20, 768, 15360});
}

TEST_CASE("a plan for the user's kernel has its tiles, whole steps, and follows its occupancy") {
    const Plan one = decoding_plan(R"("tile": "4x32", "blocks_per_cu": 1)");
    const Plan four = decoding_plan(R"("tile": "4x32", "blocks_per_cu": 4)");
    CHECK(one.split.chunk % 32 == 0);
    CHECK(one.launches.at(0).grid[0] == 8 * one.split.splits);
    CHECK(four.split.splits > one.split.splits);
    CHECK(four.estimate.time_us < one.estimate.time_us);
    CHECK(one.workspace.bytes() == 32 * one.split.splits * 130 * 4);
    CHECK(!one.estimate.calibrated);

    const Plan by_head = decoding_plan(R"("tile": "1x96", "blocks_per_cu": 1)");
    CHECK(by_head.split.chunk % 96 == 0);
    CHECK(by_head.launches.at(0).grid[0] == 32 * by_head.split.splits);
    CHECK(decoding_plan(R"("tile": "4x128", "blocks_per_cu": 2)", 33).split.splits == 1);
}

TEST_CASE("a stated kernel's blocks read quantised weights at their own width") {
    // Eight blocks, so what one unit can read sets the time.
    const auto estimate_us = [](std::string_view format) {
        return plan_from(fmt::format(R"({{"op": "gemm", "m": 1, "n": 1024, "k": 65536, "tile": "1x128x4096",
                                          "splits": 1, "weight_format": "{}"}})",
                                     format),
                         "h100")
            .estimate.time_us;
    };
    CHECK(estimate_us("int4") < 0.4 * estimate_us("none"));
}

TEST_CASE("figures that are left out are filled in, and given ones are kept") {
    const Constraints step = decoding_plan(R"("tile": 100)").problem.constraints;
    CHECK(step.tile == std::vector<u64>{4, 100});
    CHECK(step.blocks_per_cu >= u64{1});
    const Constraints crowded = decoding_plan(R"("blocks_per_cu": 32)").problem.constraints;
    CHECK(crowded.blocks_per_cu == 32);
    CHECK(crowded.block_size <= u64{64});
    const Plan gemm = plan_from(R"({"op": "gemm", "m": 20, "n": 1000, "k": 16384, "tile": "16x128"})");
    CHECK(gemm.problem.constraints.tile.size() == 3);
    CHECK(gemm.launches.at(0).grid[0] == 2 * 8 * gemm.split.splits);
    CHECK(text_of(plan_from_json(plan_to_json(gemm))) == text_of(gemm));
    CHECK(plan_from(R"({"dim": 1536, "tile": 256})").problem.constraints.policy == Policy::automatic);
}

TEST_CASE("random plans for the user's kernel keep their constraints, and are read back as they were") {
    std::mt19937_64 random(5); // NOLINT(*-random-generator-seed)
    const auto up_to = [&](u64 bits) { return 1 + random() % (u64{1} << random() % (bits + 1)); };
    for (int trial = 0; trial < 200; ++trial) {
        const u64 step = up_to(12);
        const u64 most = up_to(8);
        const Plan plan = plan_from(fmt::format(
            R"({{"op": "argmax", "shape": [{}, {}], "axes": [{}], "tile": {}, "blocks_per_cu": {}, "max_splits": {}}})",
            up_to(12), up_to(20), trial % 2, step, up_to(3), most));
        CAPTURE(text_of(plan));
        CHECK(plan.split.splits <= most);
        CHECK((plan.split.splits == 1 || plan.split.chunk % step == 0));
        CHECK(text_of(plan_from_json(plan_to_json(plan))) == text_of(plan));
        CHECK(text_of(make_plan(plan.problem, load_profile("mi300x"))) == text_of(plan));
    }
}

TEST_CASE("figures that cannot be honoured are refused, and so is running the plan") {
    CHECK_REFUSED(decoding_plan(R"("tile": 0)"), "tile:");
    CHECK_REFUSED(decoding_plan(R"("tile": [])"), "tile:");
    CHECK_REFUSED(decoding_plan(R"("tile": "2x4x64")"), "QUERY_HEADS x KEYS");
    CHECK_REFUSED(decoding_plan(R"("blocks_per_cu": 0)"), "blocks_per_cu:");
    CHECK_REFUSED(decoding_plan(R"("blocks_per_cu": 3, "block_size": 1024)"), "at most 2 blocks");
    CHECK_REFUSED(decoding_plan(R"("tile": 64, "batch_invariant": true)"), "batch_invariant:");
    CHECK_REFUSED(decoding_plan(R"("tile": 64, "splits": 8, "max_workspace": 100)"), "max_workspace:");
    CHECK_REFUSED(plan_from(R"({"op": "copy", "bytes": 99, "tile": 4})"), "splits no axis");

    const Plan plan = decoding_plan(R"("tile": 64, "policy": "factor")");
    CHECK_REFUSED(generate_source(plan.launches), "your own kernel");
    Json edited = plan_to_json(plan);
    CHECK(plan_from_json(edited).recommended.has_value());
    edited["schedule"]["blocks_per_cu"] = 31;
    CHECK_REFUSED(plan_from_json(edited), "schedule.blocks_per_cu");
}

} // namespace splitplan::test
