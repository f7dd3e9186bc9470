// What is tested for the architecture of every built-in profile. The other compile tests take a few of them.

#include "compile/platform/loads_in_flight.hpp"
#include "splitplan/plan/planner.hpp"
#include "support/compile_target.hpp"

namespace splitplan::test {

namespace {

Plan plan_to_compile(std::string_view json) { return make_plan(problem_from(json), compile_profile()); }

/// The bytes that a block has in flight across the multiplies of its main loop.
u64 bytes_in_flight(const Plan& plan) {
    const std::string code = compile(plan);
    CHECK(scratch_bytes(plan, code) == 0);
    const std::string text = disassemble(code);
    CHECK(contains(text, plan.device.wave_size == 64 ? "v_mfma_f32_16x16x" : "v_wmma_f32_16x16x16"));
    return loads_across_multiplies(text) * 16 * plan.launches.front().threads();
}

} // namespace

TEST_SUITE("architecture") {
    TEST_CASE("every operation compiles with no scratch") {
        for (const std::string_view json : {
                 R"({"op": "argmax", "shape": [8, 151936], "axes": [1], "dtype": "bf16"})",
                 R"({"op": "dispatch", "global": "99x99"})",
                 R"({"op": "copy", "bytes": 1000003, "dst_offset": 3, "mode": "kernel"})",
                 R"({"op": "fill", "region": "1001x999", "dst_pitch": 1003, "mode": "fused"})",
                 R"({"op": "attention", "heads": 16, "kv_heads": 8, "head_dim": 256, "kv_len": 8192, "dtype": "bf16"})",
                 R"({"op": "gemm", "m": 1, "n": 4096, "k": 4096, "dtype": "bf16"})",
                 R"({"op": "gemm", "m": 64, "n": 4096, "k": 14336})",
             }) {
            CAPTURE(json);
            const Plan plan = plan_to_compile(json);
            CHECK(scratch_bytes(plan, compile(plan)) == 0);
        }
    }

    // Laps double the sums. With CUDA 13.0 that takes 32 bytes of scratch on sm_100, and 16 on sm_120.
    TEST_CASE("on AMD attention in laps has no scratch at head size 256") {
        if (!compiles_for_amd()) {
            return;
        }
        const Plan plan = plan_to_compile(
            R"({"op": "attention", "heads": 8, "kv_heads": 1, "head_dim": 256, "kv_len": 131072, "splits": 1})");
        CHECK(scratch_bytes(plan, compile(plan)) == 0);
    }

    TEST_CASE("on AMD attention keeps a step of K and V in flight across its matrix instructions") {
        if (!compiles_for_amd()) {
            return;
        }
        for (const std::string_view fields : {R"("dtype": "bf16")", R"("dtype": "f16", "page_size": 16)"}) {
            const Plan plan = plan_to_compile(fmt::format(
                R"({{"op": "attention", "heads": 32, "kv_heads": 8, "head_dim": 128, "kv_len": 32768, {}}})", fields));
            CAPTURE(text_of(plan));
            const auto& schedule = plan.schedule.as<attention::Schedule>();
            const u64 step_keys = schedule.block_size / plan.device.wave_size * schedule.unroll * 16;
            CHECK(bytes_in_flight(plan) == step_keys * 2 * 128 * 2);
        }
    }

    TEST_CASE("on AMD gemm keeps a step of x and w in flight across its matrix instructions") {
        if (!compiles_for_amd()) {
            return;
        }
        for (const std::string_view fields : {R"("m": 64, "k": 14336, "dtype": "bf16")", R"("m": 48, "k": 8117)"}) {
            // With chunks that run across tiles, the count would take the loop over segments for the one over steps.
            const Plan plan = plan_to_compile(fmt::format(R"({{"op": "gemm", "n": 4096, "splits": 3, {}}})", fields));
            CAPTURE(text_of(plan));
            const auto& schedule = plan.schedule.as<gemm::Schedule>();
            REQUIRE(schedule.mainloop == gemm::Mainloop::staged);
            const u64 step_bytes = (schedule.tile_m + schedule.tile_n) * schedule.step * 2;
            CHECK(bytes_in_flight(plan) >= step_bytes);
            CHECK(plan.launches.front().shared_bytes <
                  std::max(2 * step_bytes, 32 * schedule.tile_m * schedule.tile_n));
        }
    }
}

} // namespace splitplan::test
