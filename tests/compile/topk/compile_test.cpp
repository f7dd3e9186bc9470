#include "support/compile_target.hpp"

namespace splitplan::test {

TEST_CASE("the kernels of top-k compile, on AMD with no scratch") {
    for (const char* const json : {
             R"({"op": "topk", "shape": [8, 151936], "k": 20, "dtype": "bf16"})",
             R"({"op": "topk", "shape": [4096, 256], "k": 8})",
             R"({"op": "topk", "shape": [4, 131072], "k": 2048, "dtype": "f64", "smallest": true})",
             R"({"op": "topk", "shape": [500000, 33], "k": 4, "dtype": "i32"})",
         }) {
        const Plan plan = make_plan(problem_from(json), compile_profile());
        CAPTURE(text_of(plan));
        const std::string code = compile(plan);
        CHECK(code.starts_with("\177ELF"));
        if (compiles_for_amd()) {
            CHECK(scratch_bytes(plan, code) == 0);
        }
    }
}

} // namespace splitplan::test
