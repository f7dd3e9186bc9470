#include "splitplan/plan/gemm/gemm.hpp"
#include "support/compile_target.hpp"

#include <fmt/format.h>

#include <ranges>

namespace splitplan::test {

TEST_CASE("gemm compiles with no scratch, and for halves on AMD with matrix instructions") {
    for (
        const char* const fields : {
            R"("m": 1, "n": 4096, "k": 4096, "dtype": "bf16")",
            R"("m": 8, "n": 256, "k": 7168, "dtype": "f16", "finish": "single_launch")",
            R"("m": 2, "n": 3000, "k": 5003, "dtype": "f16")",
            R"("m": 4, "n": 5951, "k": 146, "dtype": "bf16")",
            R"("m": 12, "n": 2048, "k": 8192, "dtype": "bf16")",
            R"("m": 4, "n": 3000, "k": 4096, "dtype": "f32")",
            R"("m": 29, "n": 4607, "k": 817, "dtype": "f16")",
            R"("m": 32, "n": 32, "k": 1000003, "dtype": "f16")",
            R"("m": 64, "n": 14336, "k": 4104, "dtype": "bf16")",
            R"("m": 48, "n": 3000, "k": 5001, "dtype": "f32")",
            R"("m": 1, "n": 5760, "k": 2880, "dtype": "f16", "weight_format": "mxfp4")",
            R"("m": 48, "n": 8192, "k": 4096, "dtype": "bf16", "weight_format": "int4")",
            R"("m": 8, "n": 512, "k": 7168, "dtype": "bf16", "weight_format": "fp8_block", "experts": 256, "top_k": 8)",
        }) {
        const Plan plan = make_plan(problem_from(fmt::format(R"({{"op": "gemm", {}}})", fields)), compile_profile());
        CAPTURE(text_of(plan));
        const std::string code = compile(plan);
        CHECK(code.starts_with("\177ELF"));
        CHECK(scratch_bytes(plan, code) == 0);
        if (compiles_for_amd()) {
            CHECK(contains(disassemble(code), "ma_f32_16x16x") == !contains(fields, "f32"));
        }
    }
}

TEST_CASE("gemm: a saved plan whose block has too few registers for wgmma compiles") {
    if (compile_profile().device.architecture != "sm_90a") {
        return;
    }
    const Problem problem = problem_from(R"({"op": "gemm", "m": 256, "n": 1024, "k": 256})");
    const gemm::Schedule schedule{gemm::Sharing::per_tile, MatrixUnit::wgmma, 256, 160, 1024, 1, 64, 1, Finish::none};
    CHECK(compile(make_plan(problem, compile_profile().device, {{256, 1, 256, 256}, schedule})).starts_with("\177ELF"));
}

// The assembler may decide to wait after every `wgmma`, and only warns.
TEST_CASE("gemm: a step's wgmma instructions are assembled to run as one batch") {
    if (compile_profile().device.architecture != "sm_90a") {
        return;
    }
    if (!has_nvdisasm()) {
        MESSAGE("skipped: it needs nvdisasm");
        return;
    }
    for (const std::string_view format : {"none", "fp8"}) {
        const Problem problem = problem_from(
            fmt::format(R"({{"op": "gemm", "m": 128, "n": 8192, "k": 4096, "weight_format": "{}"}})", format));
        const std::string text = disassemble(compile(make_plan(problem, compile_profile())));
        const auto count = [&](std::string_view part) {
            return std::ranges::distance(std::views::split(text, part)) - 1;
        };
        CHECK(count("HGMMA") >= 4);
        CHECK(2 * count("WARPGROUP.DEPBAR") <= count("HGMMA"));
        CHECK(count("STG.E.64") >= 4); // And its results are not stored an element at a time.
    }
}

} // namespace splitplan::test
