#include "lib/ops/gemm/thread_groups.hpp"
#include "splitplan/plan/planner.hpp"
#include "support/gemm_inputs.hpp"

#include <cmath>

namespace splitplan::test {

namespace {

using gemm::WeightFormat;

/// As the OCP's specifications define their floats, which have no infinity at these sizes.
double ocp_float(u64 code, int exponent_bits, int fraction_bits) {
    const int sign_bit = exponent_bits + fraction_bits;
    if (sign_bit == 7 && code % 128 == 127) {
        return std::nan("");
    }
    const auto exponent = static_cast<int>(code >> fraction_bits) % (1 << exponent_bits);
    const double fraction = std::ldexp(real(code % (1U << fraction_bits)), -fraction_bits);
    const int bias = (1 << (exponent_bits - 1)) - 1;
    return std::ldexp(fraction + (exponent == 0 ? 0 : 1), std::max(exponent, 1) - bias) *
           (code >> sign_bit != 0 ? -1 : 1);
}

double weight_of(WeightFormat format, u64 code) {
    switch (format) {
    case WeightFormat::int8:
        return static_cast<std::int8_t>(code);
    case WeightFormat::int4:
        return real(code % 16) - 8;
    case WeightFormat::mxfp4:
    case WeightFormat::nvfp4:
        return ocp_float(code % 16, 2, 1);
    default:
        return ocp_float(code, 4, 3);
    }
}

/// What is written to the buffer of scales for one of 256 numbers, and the factor that it stands for.
std::pair<double, double> scale_of(WeightFormat format, u64 number) {
    if (format == WeightFormat::mxfp4) {
        return {real(number), number == 255 ? std::nan("") : std::exp2(real(number) - 127)};
    }
    const double scale = format == WeightFormat::nvfp4 ? ocp_float(number, 4, 3) : (real(number) - 100) / 64;
    return {scale, scale * (format == WeightFormat::nvfp4 ? 0.5 : 1)};
}

/// `wgmma` picks its codes from a vector in a way of its own.
std::vector<Plan> plans_for_each_decoder(const gemm::Problem& product) {
    const Problem problem{.operation = product};
    const Device& device = target().profile.device;
    std::vector plans{make_plan(problem, target().profile)};
    if (has_wgmma(device, product.dtype)) {
        const gemm::Schedule schedule{gemm::Sharing::per_tile, MatrixUnit::wgmma, 1, 64, 128, 1, 256, 1, Finish::none};
        plans.push_back(make_plan(problem, device, {{product.k, 1, product.k, product.k}, schedule}));
    }
    return plans;
}

/// Each row of w has one weight that is not zero, so each output shows one code and one scale.
void check_every_code(WeightFormat format, DType type, std::optional<u64> group_size = std::nullopt) {
    const gemm::Problem product{.m = 1,
                                .n = target().session.emulated() ? 512U : 4096U,
                                .k = 256,
                                .dtype = type,
                                .out_dtype = DType::f32,
                                .weight_format = format,
                                .group_size = group_size,
                                .weight_scale = format == WeightFormat::nvfp4 ? 0.5 : 1};
    const gemm::WeightLayout layout(product);
    const u64 row_scales = layout.scales(product.k);
    const auto scale_at = [&](u64 row, u64 group) {
        return scale_of(format, (row / layout.group_rows + 5 * group) % 256);
    };

    std::vector<double> x(product.k);
    for (u64 position = 0; position < product.k; ++position) {
        x[position] = position % 3 == 0 ? 1 : -0.5;
    }
    std::vector<double> w(product.n * product.k / layout.packed, format == WeightFormat::int4 ? 0x88 : 0);
    std::vector<double> scales(product.n / layout.group_rows * row_scales, scale_of(format, 120).first);
    std::vector<double> expected;
    for (u64 row = 0; row < product.n; ++row) {
        const u64 code = (row + row / 256 * 7) % 256;
        const u64 position = row * 37 % product.k;
        const u64 group = layout.has_groups() ? position / layout.group_size : 0;
        double& stored = w[(row * product.k + position) / layout.packed];
        const double zero = format == WeightFormat::int4 ? 8 : 0;
        stored = layout.packed == 1 ? weight_of(format, code)
                                    : stored + (real(code % 16) - zero) * (position % 2 == 0 ? 1 : 16);
        scales[row / layout.group_rows * row_scales + group] = scale_at(row, group).first;
        expected.push_back(static_cast<float>(x[position] * weight_of(format, code) * scale_at(row, group).second));
    }
    for (const Plan& plan : plans_for_each_decoder(product)) {
        const std::vector<double> y = multiply(plan, {x, w, scales});
        const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
        const auto [wrong, right] = std::ranges::mismatch(y, expected, same);
        if (wrong != y.end()) {
            FAIL_CHECK(name_of(format), " in ", name_of(type), " on ",
                       name_of(plan.schedule.as<gemm::Schedule>().matrix), ": row ", wrong - y.begin(), " is ", *wrong,
                       ", not ", *right);
        }
    }
}

} // namespace

TEST_CASE("gemm: every code and every scale of every weight format is decoded exactly") {
    const bool emulated = target().session.emulated();
    // The two wave sizes of the emulator take a type each.
    const DType own = target().profile.device.wave_size == 32 ? DType::bf16 : DType::f16;
    for (const DType type : emulated ? std::vector{own} : std::vector{DType::f16, DType::bf16}) {
        for (const WeightFormat format :
             {WeightFormat::fp8_block, WeightFormat::int8, WeightFormat::mxfp4, WeightFormat::nvfp4}) {
            check_every_code(format, type);
        }
        check_every_code(WeightFormat::int4, type, type == DType::f16 ? 64 : 32);
        if (!emulated) {
            check_every_code(WeightFormat::fp8, type);
            check_every_code(WeightFormat::int4, type);
        }
    }
}

TEST_CASE("gemm: a direct mainloop takes quantised rows in passes, with any number of slices") {
    const Device& device = target().profile.device;
    const gemm::Problem product{.m = 2, .n = 29, .k = 1408, .dtype = DType::bf16, .weight_format = WeightFormat::int4};
    gemm::Schedule schedule{.matrix = matrix_unit_of(device, DType::bf16),
                            .tile_m = 2,
                            .tile_n = 11,
                            .block_size = 3 * device.wave_size,
                            .slices = 3,
                            .unroll = 1,
                            .mainloop = gemm::Mainloop::direct,
                            .passes = 3};
    schedule.step = 3 * gemm::ThreadGroupLimits(gemm::Setting(product, {}, device), schedule).run;
    const Plan plan =
        make_plan(Problem{.operation = product}, device, {{product.k, 1, product.k, product.k}, schedule});
    check_plan(plan);
    check_plan(plan, {.offset = 1});
}

TEST_CASE("gemm: staged scales may start on any byte, and blocks of them anywhere in a tile") {
    const Device& device = target().profile.device;
    const auto plan_of = [&](WeightFormat format, u64 k, u64 step) {
        const gemm::Problem product{.m = 9, .n = 150, .k = k, .dtype = DType::bf16, .weight_format = format};
        const gemm::Schedule schedule{
            gemm::Sharing::per_tile, matrix_unit_of(device, DType::bf16), 9, 44, 128, 2, step, 2,
            Finish::single_launch};
        return make_plan(Problem{.operation = product}, device, {{k, 2, 384, k}, schedule});
    };
    const std::vector plans{plan_of(WeightFormat::mxfp4, 736, 256), plan_of(WeightFormat::fp8_block, 701, 128)};
    precompile(plans);
    for (const Plan& plan : plans) {
        check_plan(plan);
        check_plan(plan, {.offset = 3});
    }
}

} // namespace splitplan::test
