#include "splitplan/plan/planner.hpp"
#include "support/gemm_inputs.hpp"

#include <cmath>

namespace splitplan::test {

namespace {

constexpr u64 expert_count = 5;

/// Every output tells its row of x, its expert and its column. An expert that no id names holds NaN.
void check_routing(const Plan& plan, const std::vector<double>& ids) {
    const auto& product = plan.problem.operation.as<gemm::Problem>();
    const u64 top_k = ids.size() / product.m;
    const auto weight = [](double expert, u64 column) { return 100 * expert + real(column) + 1; };
    std::vector<double> x((product.x_per_expert ? ids.size() : product.m) * product.k);
    for (u64 row = 0; row < x.size() / product.k; ++row) {
        x[row * product.k + row * 7 % product.k] = real(row + 1);
    }
    std::vector<double> w;
    for (u64 row = 0; row < expert_count * product.n; ++row) {
        const double expert = real(row / product.n);
        w.insert(w.end(), product.k,
                 std::ranges::count(ids, expert) == 0 ? std::nan("") : weight(expert, row % product.n));
    }
    std::vector<double> expected;
    for (u64 at = 0; at < ids.size() * product.n; ++at) {
        const u64 choice = at / product.n;
        const bool named = ids[choice] >= 0 && ids[choice] < expert_count;
        const double row = real(product.x_per_expert ? choice : choice / top_k);
        expected.push_back(named ? (row + 1) * weight(ids[choice], at % product.n) : 0);
    }
    CHECK(multiply(plan, {x, w, ids}) == expected);
}

gemm::Problem routed_product(u64 m, u64 top_k, bool x_per_expert) {
    return {.m = m,
            .n = 21,
            .k = 200,
            .out_dtype = DType::f32,
            .experts = expert_count,
            .top_k = top_k,
            .x_per_expert = x_per_expert};
}

} // namespace

TEST_CASE("gemm: one plan takes any routing: even, all on one expert, repeated, or to no expert") {
    const Device& device = target().profile.device;
    // There are more choices than threads, more of one expert than a band holds, and fewer blocks than tiles.
    const gemm::Schedule schedule{.matrix = matrix_unit_of(device, DType::f16),
                                  .tile_m = 8,
                                  .tile_n = 16,
                                  .block_size = 64,
                                  .slices = 1,
                                  .step = 64,
                                  .unroll = 2,
                                  .finish = Finish::second_launch,
                                  .blocks = 7};
    const Plan plan =
        make_plan(Problem{.operation = routed_product(35, 2, false)}, device, {{200, 2, 128, 200}, schedule});
    const auto ids_by = [](auto id_of) {
        std::vector<double> ids(70);
        for (u64 choice = 0; choice < ids.size(); ++choice) {
            ids[choice] = id_of(choice);
        }
        return ids;
    };
    check_routing(plan, ids_by([](u64 choice) { return real(choice * 3 % expert_count); }));
    check_routing(plan, std::vector<double>(70, 3));
    check_routing(plan, std::vector<double>(70, -1));
    check_routing(plan, ids_by([](u64 choice) {
                      return std::array{4.0, -1.0, 0.0, 5.0, 4.0, -0x1p31, 0x1p31 - 1}.at(choice % 7);
                  }));
}

TEST_CASE("gemm: few choices find their bands by a vote, also where one expert has more than a band holds") {
    const Plan plan = make_plan(Problem{.operation = routed_product(3, 12, true)}, target().profile);
    std::vector<double> ids(36, 1);
    check_routing(plan, ids);
    ids[0] = ids[33] = 4;
    ids[7] = ids[35] = -2;
    ids[20] = 0;
    check_routing(plan, ids);
}

TEST_CASE("gemm: a lone token's choices may each have a row of x, and outnumber the experts") {
    check_routing(make_plan(Problem{.operation = routed_product(1, 6, true)}, target().profile), {2, 7, 0, 2, -1, 4});
}

} // namespace splitplan::test
