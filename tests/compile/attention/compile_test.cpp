#include "support/compile_target.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace splitplan::test {

namespace {

Plan plan_for(std::string_view fields) {
    return make_plan(problem_from(fmt::format(R"({{"op": "attention", {}}})", fields)), compile_profile());
}

} // namespace

TEST_CASE("attention compiles at head size 128, on AMD with no scratch and with matrix instructions") {
    for (const char* const fields : {
             R"("heads": 32, "kv_heads": 8, "kv_len": 8192, "dtype": "bf16")",
             R"("heads": 32, "kv_heads": 8, "kv_len": 131072, "dtype": "f16", "splits": 1)",
             R"("heads": 28, "kv_heads": 4, "kv_lens": [30000, 10, 900], "layout": "bshd", "window": 4096)",
             R"("heads": 64, "kv_heads": 2, "batch": 40, "kv_len": 8192, "page_size": 16, "device_lengths": true,
                "softcap": 50, "lse": true)",
         }) {
        const Plan plan = plan_for(fmt::format(R"("head_dim": 128, {})", fields));
        CAPTURE(text_of(plan));
        const std::string code = compile(plan);
        CHECK(code.starts_with("\177ELF"));
        if (compiles_for_amd()) {
            CHECK(scratch_bytes(plan, code) == 0);
            CHECK(contains(disassemble(code), "ma_f32_16x16x"));
        }
    }
}

TEST_CASE("attention as engines run it compiles, on AMD with no scratch and with matrix instructions") {
    for (const char* const fields : {
             R"("heads": 128, "kv_heads": 1, "head_dim": 576, "v_head_dim": 512, "latent": true)",
             R"("heads": 32, "kv_heads": 4, "head_dim": 128, "q_len": 8, "kv_dtype": "f8e4m3fnuz", "sinks": true)",
             R"("heads": 16, "kv_heads": 4, "head_dim": 256)",
         }) {
        const Plan plan = plan_for(fmt::format(
            R"("batch": 16, "kv_len": 4096, "dtype": "bf16", "page_size": 16, "device_lengths": true, {})", fields));
        CAPTURE(text_of(plan));
        const std::string code = compile(plan);
        CHECK(code.starts_with("\177ELF"));
        if (compiles_for_amd()) {
            CHECK(scratch_bytes(plan, code) == 0);
            CHECK(contains(disassemble(code), "ma_f32_16x16x"));
        }
    }
}

TEST_CASE("attention compiles in f32, at an odd head size, and with its lengths in the source") {
    std::vector<u64> lengths(600, 3);
    lengths.back() = 50'000;
    const Plan plan = plan_for(
        fmt::format(R"("heads": 3, "head_dim": 24, "dtype": "f32", "kv_lens": [{}])", fmt::join(lengths, ",")));
    CHECK(compile(plan).starts_with("\177ELF"));
}

} // namespace splitplan::test
