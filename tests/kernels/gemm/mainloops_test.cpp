#include "lib/ops/gemm/thread_groups.hpp"
#include "support/target.hpp"

namespace splitplan::test {

namespace {

using gemm::Mainloop;
using gemm::Sharing;

Plan plan_of(const gemm::Problem& product, u64 chunk, const gemm::Schedule& schedule) {
    const Split split{product.k, ceil_div(product.k, chunk), chunk, product.k};
    return make_plan(Problem{.operation = product}, target().profile.device, {split, schedule});
}

/// The step of a direct mainloop follows from the rest of its schedule.
Plan direct_plan(const gemm::Problem& product, u64 chunk, gemm::Schedule schedule) {
    const Device& device = target().profile.device;
    schedule.mainloop = Mainloop::direct;
    schedule.matrix = matrix_unit_of(device, product.dtype);
    schedule.step = schedule.slices * gemm::ThreadGroupLimits(gemm::Setting(product, {}, device), schedule).run;
    return plan_of(product, chunk, schedule);
}

/// A buffer that is one element off takes the kernel's other path.
void check_aligned_and_not(const std::vector<Plan>& plans) {
    precompile(plans);
    for (const Plan& plan : plans) {
        check_plan(plan);
        check_plan(plan, {.offset = 1});
    }
}

} // namespace

TEST_CASE("gemm: a direct mainloop is right at every fold, where neither the tile nor K is whole") {
    std::vector<Plan> plans;
    for (const auto [m, tile_n] : {std::array<u64, 2>{1, 1}, {2, 3}, {3, 4}, {7, 8}, {9, 17}}) {
        plans.push_back(direct_plan({m, 19, 1096, DType::bf16}, 1096,
                                    {.tile_m = m, .tile_n = tile_n, .block_size = 128, .slices = 2, .unroll = 2}));
    }
    check_aligned_and_not(plans);
}

TEST_CASE("gemm: a direct mainloop takes segments that end anywhere in a vector") {
    std::vector<Plan> plans;
    for (const DType type : {DType::f16, DType::f32}) {
        // Segments of 73 leave nine halves to be gathered, which is the most; the last segment is shorter than a
        // vector.
        for (const Sharing sharing : {Sharing::per_tile, Sharing::across_tiles}) {
            plans.push_back(direct_plan({3, 11, 149, type}, 73,
                                        {.sharing = sharing,
                                         .tile_m = 2,
                                         .tile_n = 6,
                                         .block_size = 192,
                                         .slices = 1,
                                         .unroll = 1,
                                         .finish = Finish::single_launch}));
        }
    }
    check_aligned_and_not(plans);
}

TEST_CASE("gemm: rows that start on 8 or 4 bytes are read in pieces of that size") {
    const gemm::Schedule direct{.tile_m = 3, .tile_n = 8, .block_size = 128, .slices = 2, .unroll = 2};
    const gemm::Schedule staged{Sharing::per_tile, MatrixUnit::portable, 5, 9, 64, 2, 128, 2, Finish::none};
    check_aligned_and_not(
        {direct_plan({3, 11, 628, DType::f16}, 628, direct), plan_of({5, 11, 204, DType::f16}, 204, staged)});
}

TEST_CASE("gemm: staged rows of f32 may start on any word") {
    const gemm::Schedule staged{Sharing::per_tile, MatrixUnit::portable, 5, 9, 64, 2, 64, 2, Finish::none};
    check_aligned_and_not({plan_of({5, 11, 203, DType::f32}, 203, staged)});
}

TEST_CASE("gemm: quads of lanes share rows whose number is odd") {
    const gemm::Schedule schedule{
        .tile_m = 19, .tile_n = 13, .block_size = 256, .slices = 2, .step = 64, .unroll = 2, .quads = true};
    check_aligned_and_not({plan_of({23, 20, 204, DType::f32}, 204, schedule)});
}

TEST_CASE("gemm: with variable_batch a call may have any number of tokens up to m") {
    const Device& device = target().profile.device;
    const MatrixUnit matrix = matrix_unit_of(device, DType::f16);
    const auto check = [&](const gemm::Problem& product, u64 chunk, const gemm::Schedule& schedule) {
        const Split split{product.k, ceil_div(product.k, chunk), chunk, product.k};
        check_batches(make_plan(Problem{.constraints = {.variable_batch = true}, .operation = product}, device,
                                {split, schedule}));
    };
    check({19, 20, 201}, 128, {Sharing::per_tile, matrix, 8, 16, 64, 1, 64, 2, Finish::second_launch});
    check({.m = 6, .n = 9, .k = 100, .dtype = DType::f32, .experts = 3, .top_k = 2}, 64,
          {Sharing::per_tile, MatrixUnit::portable, 4, 4, 64, 2, 64, 1, Finish::single_launch, Mainloop::direct, 5});
}

TEST_CASE("gemm: wgmma is right at every width, and under every finish") {
    if (!has_wgmma(target().profile.device, DType::f16)) {
        CHECK(target().profile.device.architecture != "sm_90a");
        return;
    }
    constexpr MatrixUnit wgmma = MatrixUnit::wgmma;
    check_aligned_and_not({
        plan_of({5, 31, 456, DType::f16}, 456, {Sharing::per_tile, wgmma, 5, 13, 128, 1, 128, 1, Finish::none}),
        plan_of({64, 60, 328, DType::bf16}, 328, {Sharing::per_tile, wgmma, 64, 32, 128, 1, 64, 2, Finish::none}),
        plan_of({37, 90, 200, DType::bf16}, 128,
                {Sharing::per_tile, wgmma, 20, 70, 256, 1, 64, 3, Finish::single_launch}),
        plan_of({17, 150, 256, DType::f16}, 320,
                {Sharing::across_tiles, wgmma, 17, 64, 128, 1, 128, 2, Finish::second_launch}),
        plan_of({70, 81, 196, DType::bf16}, 196, {Sharing::per_tile, wgmma, 70, 80, 256, 1, 64, 2, Finish::none}),
        plan_of({9, 260, 136, DType::bf16}, 136, {Sharing::per_tile, wgmma, 9, 244, 128, 1, 64, 1, Finish::none}),
        plan_of({17, 40, 600, DType::f16}, 512,
                {Sharing::per_tile, wgmma, 17, 20, 128, 1, 512, 1, Finish::single_launch}),
    });
}

TEST_CASE("gemm: wgmma takes decoded weights in slices, in splits and for experts") {
    if (!has_wgmma(target().profile.device, DType::f16)) {
        CHECK(target().profile.device.architecture != "sm_90a");
        return;
    }
    using gemm::WeightFormat;
    constexpr MatrixUnit wgmma = MatrixUnit::wgmma;
    check_aligned_and_not({
        plan_of({.m = 18, .n = 70, .k = 896, .dtype = DType::bf16, .weight_format = WeightFormat::int4}, 512,
                {Sharing::per_tile, wgmma, 18, 40, 256, 2, 256, 1, Finish::single_launch}),
        plan_of({.m = 70, .n = 130, .k = 208, .dtype = DType::f16, .weight_format = WeightFormat::fp8}, 208,
                {Sharing::per_tile, wgmma, 70, 100, 256, 1, 128, 2, Finish::none}),
        plan_of({.m = 6,
                 .n = 50,
                 .k = 608,
                 .dtype = DType::f16,
                 .weight_format = WeightFormat::mxfp4,
                 .experts = 3,
                 .top_k = 2},
                608, {Sharing::per_tile, wgmma, 6, 50, 128, 1, 256, 1, Finish::none, Mainloop::staged, 2}),
    });
}

} // namespace splitplan::test
