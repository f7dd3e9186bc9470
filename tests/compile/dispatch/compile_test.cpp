#include "support/compile_target.hpp"

namespace splitplan::test {

TEST_CASE("the probe, copy and fill compile, on AMD with 16-byte accesses and no scratch") {
    const Profile& profile = compile_profile();
    const std::string_view wide = profile.device.wave_size == 64 ? "dwordx4" : "b128";
    for (const auto& [json, access] : std::to_array<std::pair<std::string_view, std::string>>({
             {R"({"op": "dispatch", "global": "99x99x99", "halo": 1})", "global_atomic_add"},
             {R"({"op": "copy", "bytes": 1000003, "dst_offset": 3, "mode": "kernel"})",
              fmt::format("global_load_{}", wide)},
             {R"({"op": "copy", "region": "1001x99x9", "src_pitch": 1003, "dst_pitch": "1007,1Gi", "mode": "fused"})",
              fmt::format("global_store_{}", wide)},
             {R"({"op": "fill", "region": "1001x999", "dst_pitch": 1003, "mode": "fused"})",
              fmt::format("global_store_{}", wide)},
         })) {
        const Plan plan = make_plan(problem_from(json), profile);
        CAPTURE(text_of(plan.problem));
        const std::string code = compile_without_scratch(plan);
        if (compiles_for_amd()) {
            CHECK(contains(disassemble(code), access));
        }
    }
}

} // namespace splitplan::test
