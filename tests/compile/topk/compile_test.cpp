#include "support/compile_target.hpp"

namespace splitplan::test {

TEST_CASE("the kernels of top-k compile, on AMD with no scratch") {
    for (const char* const json : {
             R"({"op": "topk", "shape": [8, 151936], "k": 20, "dtype": "bf16"})",
             R"({"op": "topk", "shape": [4096, 256], "k": 8})",
             R"({"op": "topk", "shape": [4, 131072], "k": 2048, "dtype": "f64", "smallest": true})",
             R"({"op": "topk", "shape": [500000, 33], "k": 4, "dtype": "i32"})",
         }) {
        compile_without_scratch(make_plan(problem_from(json), compile_profile()));
    }
}

} // namespace splitplan::test
