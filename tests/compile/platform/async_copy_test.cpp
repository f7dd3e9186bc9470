#include "support/compile_target.hpp"

namespace splitplan::test {

// CUDA 13.0 gives such a copy a descriptor in an odd register, which the GPU refuses as an illegal instruction.
TEST_CASE("on NVIDIA no copy with an eviction hint is assembled with a uniform register in its shared address") {
    if (compiles_for_amd()) {
        return;
    }
    if (!has_nvdisasm()) {
        MESSAGE("skipped: no nvdisasm");
        return;
    }
    for (const char* const problem : {
             R"({"op": "attention", "batch": 2, "heads": 8, "kv_heads": 4, "head_dim": 256, "kv_len": 8192})",
             R"({"op": "attention", "heads": 32, "kv_heads": 8, "head_dim": 128, "kv_len": 8192})",
             R"({"op": "gemm", "m": 8, "n": 14336, "k": 4096, "batch_invariant": true})",
             R"({"op": "gemm", "m": 48, "n": 14336, "k": 4096})",
         }) {
        CAPTURE(problem);
        const std::string text = disassemble(compile(make_plan(problem_from(problem), compile_profile())));
        CHECK(contains(text, "LDGSTS"));
        CHECK(!contains(text, "desc[UR1]"));
    }
}

} // namespace splitplan::test
