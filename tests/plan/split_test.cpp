#include "support/support.hpp"

namespace splitplan::test {

TEST_CASE("the plain question is answered under factor, with what auto would do") {
    const Plan plan = plan_from(R"({"dim": 1536})");
    CHECK(plan.problem.constraints.policy == Policy::factor);
    CHECK(plan.split == Split{1536, 16, 96, 1536});
    CHECK(plan.recommended.value_or(Candidate{}).split == plan_from(R"({"op": "sum", "dim": 1536})").split);
    CHECK(!plan_from(R"({"op": "sum", "dim": 1536})").recommended);
}

TEST_CASE("padded gives exactly the splits, all equal") {
    const Split split = plan_from(R"({"dim": 100, "splits": 8})").split;
    CHECK(split == Split{100, 8, 13, 104});
    CHECK(split.last_chunk() == 13);
    CHECK(split.padding() == 4);

    const Split sparse = plan_from(R"({"dim": 3, "splits": 8})").split;
    CHECK(sparse == Split{3, 8, 1, 8});
    CHECK(sparse.begin(5) == sparse.end(5));
    CHECK(plan_from(R"({"dim": 100, "splits": 3, "align": 16})").split == Split{100, 3, 48, 144});
    CHECK(plan_from(R"({"dim": 100, "chunk": 30})").split == Split{100, 4, 30, 120});
}

TEST_CASE("auto splits a prime, with a short last chunk") {
    const Split split = plan_from(R"({"op": "sum", "dim": 1000003})").split;
    CHECK(split.splits > 16);
    CHECK(split.chunk % 4 == 0);
    CHECK(split.last_chunk() < split.chunk);
    CHECK(split.padding() == 0);
    CHECK(plan_from(R"({"dim": 1000003})").split.splits == 1);
    CHECK(plan_from(R"({"op": "sum", "dim": 1000003, "policy": "none"})").split.splits == 1);
}

TEST_CASE("constraints that cannot be kept are refused by name") {
    for (const auto& [constraints, field] : std::initializer_list<std::pair<const char*, const char*>>{
             {R"("splits": 0)", "splits:"},
             {R"("chunk": 0)", "chunk:"},
             {R"("align": 0)", "align:"},
             {R"("splits": 2000)", "splits:"},
             {R"("splits": 8, "max_splits": 4)", "max_splits:"},
             {R"("splits": 8, "min_size": 500)", "min_size"},
             {R"("splits": 8, "chunk": 10)", "splits:"},
             {R"("chunk": 10, "align": 4)", "align:"},
             {R"("chunk": 10, "min_size": 20)", "min_size:"},
             {R"("chunk": 10, "max_splits": 4)", "max_splits:"},
             {R"("splits": 8, "max_workspace": 4)", "max_workspace:"},
             {R"("block_size": 100)", "block_size:"},
             {R"("block_size": 2048)", "block_size:"},
             {R"("finish": "none")", "finish:"},
             {R"("policy": "none", "splits": 2)", "splits:"},
             {R"("policy": "none", "chunk": 10)", "chunk:"},
             {R"("policy": "factor", "splits": 3)", "splits:"},
             {R"("policy": "factor", "align": 64)", "align:"},
             {R"("policy": "padded")", "splits:"},
             {R"("policy": "padded", "splits": 2, "chunk": 10)", "chunk:"},
             {R"("policy": "padded", "splits": "4G")", "splits:"},
         }) {
        const std::string json = fmt::format(R"({{"op": "sum", "dim": 1000, {}}})", constraints);
        const std::string_view expected = field;
        CAPTURE(json);
        CHECK_REFUSED(plan_from(json), expected);
    }
}

} // namespace splitplan::test
