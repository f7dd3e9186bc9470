#include "support/compile_target.hpp"
#include "support/random_problems.hpp"

#include <set>

namespace splitplan::test {

TEST_CASE("the kernels of usual reductions compile, on AMD with 16-byte loads and no scratch") {
    const Profile& profile = compile_profile();
    std::set<reduce::Pattern> patterns;
    for (const char* const json : {
             R"({"op": "sum", "shape": [1000003]})",
             R"({"op": "argmax", "shape": [8, 151936], "axes": [1], "dtype": "bf16", "finish": "single_launch"})",
             R"({"op": "mean", "shape": [32, 64, 56, 56], "axes": [0, 2, 3], "dtype": "f16"})",
             R"({"op": "min", "shape": [2000000, 7], "axes": [1], "dtype": "u8"})",
             R"({"op": "sum", "shape": [8192, 4096], "axes": [0], "dtype": "bf16"})",
             R"({"op": "prod", "shape": [8192, 4096], "axes": [0], "dtype": "bf16"})",
             R"({"op": "prod", "shape": ["64M"], "dtype": "f64"})",
             R"({"op": "argmin", "shape": [100003, 64], "axes": [0]})",
             R"({"op": "argmax", "shape": [4096, 4097], "axes": [0], "dtype": "u8"})",
             R"({"op": "sum", "shape": [8000000, 3], "axes": [0], "dtype": "u8"})",
             R"({"op": "var", "shape": [32, 1310720], "axes": [1], "dtype": "f16"})",
             R"({"op": "std", "shape": [100352, 64], "axes": [0], "dtype": "bf16", "correction": 1})",
             R"({"op": "norm", "shape": [1000003]})",
             R"({"op": "logsumexp", "shape": [64, 50257], "axes": [1], "dtype": "f64"})",
         }) {
        const Plan plan = make_plan(problem_from(json), profile);
        CAPTURE(text_of(plan));
        patterns.insert(plan.schedule.as<reduce::Schedule>().pattern);
        const std::string code = compile_without_scratch(plan);
        if (compiles_for_amd()) {
            CHECK(contains(disassemble(code),
                           profile.device.wave_size == 64 ? "global_load_dwordx4" : "global_load_b128"));
        }
    }
    CHECK(patterns.size() >= 4);
}

TEST_CASE("reductions of every type and random layouts compile") {
    const Profile& profile = compile_profile();
    RandomProblems random(11, 1'000'000);
    std::set<DType> types;
    while (types.size() < names_of(DType{}).size()) {
        Problem problem = random.next();
        problem.constraints = {};
        if (types.insert(problem.operation.as<reduce::Problem>().dtype).second) {
            CAPTURE(text_of(problem));
            CHECK(compile(make_plan(problem, profile)).starts_with("\177ELF"));
        }
    }
}

TEST_CASE("an architecture that the compiler does not know is refused before it can crash it") {
    Profile profile = compile_profile();
    profile.device.architecture = compiles_for_amd() ? "gfx9999" : "sm_999";
    CHECK_THROWS_WITH_AS(compile(make_plan(problem_from(R"({"dim": 8})"), profile)),
                         doctest::Contains("cannot compile"), Error);
}

} // namespace splitplan::test
