#include "support/compile_target.hpp"

namespace splitplan::test {

TEST_CASE("the kernels of softmax and the norms compile, on AMD with no scratch") {
    for (const char* const json : {
             R"({"op": "softmax", "shape": [8, 151936], "axes": [1]})",
             R"({"op": "log_softmax", "shape": [16384, 1500], "axes": [1], "dtype": "f16"})",
             R"({"op": "softmax", "shape": [4, 21, 512, 512], "axes": [1], "dtype": "f16"})",
             R"({"op": "rms_norm", "shape": [8192, 4096], "axes": [1], "dtype": "bf16"})",
             R"({"op": "layer_norm", "shape": [8, 802817], "axes": [1], "dtype": "f16"})",
             R"({"op": "log_softmax", "shape": [32, 262144], "axes": [1], "dtype": "bf16", "finish": "single_launch"})",
             R"({"op": "layer_norm", "shape": [1000000, 17], "axes": [1], "dtype": "bf16"})",
             R"({"op": "softmax", "shape": [64, 32000], "axes": [1], "variable_batch": true})",
             R"({"op": "softmax", "shape": [300, 4000], "axes": [0], "dtype": "f64"})",
         }) {
        compile_without_scratch(make_plan(problem_from(json), compile_profile()));
    }
}

} // namespace splitplan::test
