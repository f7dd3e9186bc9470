#include "lib/output/emit/emit.hpp"
#include "lib/output/emit/resources.hpp"
#include "lib/runtime/source.hpp"
#include "support/compile_target.hpp"
#include "support/process.hpp"

#include <fmt/ranges.h>

namespace splitplan::test {

namespace {

/// Stands in for the runtime's launch, and prints what it is given. A call passes the number of each buffer, times
/// 256, as its address.
constexpr std::string_view recorder = R"(
#include <cstdio>
#define SPLITPLAN_DECLARATIONS_ONLY
#include "first.hip"
#include "second.hip"
struct Dim { unsigned x, y, z; };
struct CudaLaunch { Dim grid, block; size_t shared; void* stream; void* attributes; unsigned early; };
const size_t* words_of_next_launch;
int record(Dim grid, Dim block, size_t shared, unsigned early, void** parameter) {
    std::printf("%u %u %u %u %u %u %zu %u", grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, early);
    for (size_t at = 0; at < *words_of_next_launch; ++at) std::printf(" %u", static_cast<unsigned*>(*parameter)[at]);
    ++words_of_next_launch;
    return std::puts("") < 0;
}
extern "C" {
int __wrap_hipLaunchKernel(void*, Dim grid, Dim block, void** parameter, size_t shared, void*) {
    return record(grid, block, shared, 0, parameter);
}
int __wrap_cudaLaunchKernelExC(CudaLaunch* launch, void*, void** parameter) {
    return record(launch->grid, launch->block, launch->shared, launch->early, parameter);
}
int __wrap_cudaFuncSetAttribute(void*, int, int) { return 0; }
}
void* at(size_t number) { return reinterpret_cast<void*>(256 * number); }
)";

constexpr std::string_view wrapped_calls =
    "--wrap=hipLaunchKernel,--wrap=cudaLaunchKernelExC,--wrap=cudaFuncSetAttribute";

constexpr auto problems = std::to_array<std::string_view>({
    R"({"op": "argmax", "shape": [8, 151936], "axes": [1], "dtype": "bf16", "finish": "single_launch"})",
    R"({"op": "sum", "shape": [100003, 64], "axes": [0], "finish": "second_launch", "name": "*/\n#error \\"})",
    R"({"op": "attention", "heads": 8, "kv_heads": 2, "head_dim": 64, "kv_lens": [9000, 10], "lse": true})",
    R"({"op": "sum", "shape": [0, 5], "axes": [1]})",
    R"({"op": "dispatch", "global": [9, 9], "local": [4, 4]})",
    R"({"op": "gemm", "m": 8, "n": 1000, "k": 4096, "dtype": "bf16"})",
    R"({"op": "gemm", "m": 48, "n": 4000, "k": 4096})",
    R"({"op": "gemm", "m": 20, "n": 512, "k": 1024, "weight_format": "int4", "experts": 8, "top_k": 4})",
    R"({"op": "attention", "heads": 128, "kv_heads": 1, "head_dim": 576, "v_head_dim": 512, "latent": true,
        "batch": 8, "kv_len": 4096, "page_size": 16, "overlap": true})",
    R"({"op": "topk", "shape": [2, 128256], "k": 50})",
    R"({"op": "softmax", "shape": [2, 128256]})",
    R"({"op": "copy", "bytes": 100003})",
    R"({"op": "sum", "shape": [100003, 64], "axes": [0], "dtype": "f16"})",
});

/// The offline compiler for the architectures that the tests build whole programs for; empty for the others.
std::string offline_compiler() {
    const std::string device = setting("SPLITPLAN_TEST_DEVICE", "mi210");
    if (device != "mi210" && device != "h100") {
        return "";
    }
    std::string program = device == "mi210" ? "hipcc" : "nvcc";
    if (shell("command -v " + program).status != 0) {
        MESSAGE("skipped: it needs ", program);
        return "";
    }
    return program;
}

/// The command that the file's first lines give.
std::string stated_command(const std::string& text) {
    const std::size_t start = text.find("//   " + offline_compiler()) + 5;
    return text.substr(start, text.find(" FILE", start) - start);
}

std::vector<unsigned> parameter_words(std::size_t pointers, const Launch& launch) {
    std::vector<unsigned> words(2 * pointers + launch.arguments.size() / 4);
    for (unsigned at = 0; at < pointers; ++at) {
        words[2 * at] = 256 * (at + 1);
    }
    std::ranges::copy(launch.arguments, std::as_writable_bytes(std::span(words)).subspan(8 * pointers).begin());
    return words;
}

} // namespace

TEST_CASE("emitted files build as they say, link into one program and make exactly the plans' launches") {
    if (offline_compiler().empty()) {
        return;
    }
    std::array<EmittedFile, 2> files;
    std::string calls;
    std::string expected;
    std::vector<std::size_t> word_counts;
    for (const std::string_view& json : problems) {
        const Plan plan = make_plan(problem_from(json), compile_profile());
        const std::string name = fmt::format("call{}", &json - problems.data());
        // The second file has a plan for the other vendor too, which must not get in the way.
        &json != &problems.back() ? files[0].add(name, {plan})
                                  : files[1].add(name, {plan, plan_from(json, compiles_for_amd() ? "h100" : "mi210")});
        const std::size_t pointers = buffers_of(plan.problem).size() + 1;
        calls += fmt::format("if ({}_workspace_bytes() != {} || {}(", name, plan.workspace.bytes(), name);
        for (std::size_t number = 1; number <= pointers; ++number) {
            calls += fmt::format("at({}), ", number);
        }
        calls += "nullptr) != 0) return 1;\n";
        for (const Launch& launch : plan.launches) {
            const std::vector<unsigned> words = parameter_words(pointers, launch);
            word_counts.push_back(words.size());
            expected += fmt::format("{} {} {} {:d} {}\n", fmt::join(launch.grid, " "), fmt::join(launch.block, " "),
                                    launch.shared_bytes, launch.early, fmt::join(words, " "));
        }
    }
    const Scratch scratch;
    scratch.write("first.hip", files[0].text());
    scratch.write("second.hip", files[1].text());
    scratch.write("main.cpp",
                  fmt::format("{}int main() {{\nconst size_t words[] = {{{}}};\nwords_of_next_launch = words;\n"
                              "{}return call0(nullptr, at(2), at(3), nullptr) == 0;\n}}\n",
                              recorder, fmt::join(word_counts, ", "), calls));
    const Outcome outcome = shell(fmt::format(
        "set -e; cd '{0}'; {1} first.hip; {1} second.hip; c++ -c main.cpp; {2} first.o second.o main.o {3}{4}; ./a.out",
        scratch.path().string(), stated_command(files[0].text()), offline_compiler(),
        compiles_for_amd() ? "--offload-arch=gfx90a -Wl," : "-Xlinker ", wrapped_calls));
    CHECK(outcome.err == "");
    CHECK(outcome.status == 0);
    CHECK(outcome.out == expected);
}

TEST_CASE("an emitted file does not build for a target that its plan would be wrong on") {
    if (offline_compiler().empty()) {
        return;
    }
    const auto errors_of = [](std::string_view device, std::string_view target) {
        EmittedFile file;
        file.add("total", {plan_from(problems[1], device)});
        const Outcome outcome = shell(
            fmt::format("cat > total.hip; {} -std=c++17 {} -E total.hip", offline_compiler(), target), file.text());
        CHECK(outcome.status != 0);
        return outcome.err;
    };
    if (compiles_for_amd()) {
        CHECK(contains(errors_of("rx7900xtx", "--offload-arch=gfx90a"), "need waves of 32"));
        CHECK(contains(errors_of("h100", "--offload-arch=gfx90a"), "are for nvcc"));
    } else {
        CHECK(contains(errors_of("h100", "-x cu -arch=sm_80"), "need -arch=sm_90a"));
        CHECK(contains(errors_of("mi210", "-x cu -arch=sm_90a"), "are for hipcc"));
    }
}

TEST_CASE("resources are read for each kernel, and show scratch where there is some") {
    Plan plan = make_plan(problem_from(problems[1]), compile_profile());
    Kernel& spiller = plan.launches.at(1).kernel;
    spiller.name = "Spill";
    spiller.prelude = R"(namespace splitplan::kernels { template <class> struct Spill {
        using Parameters = u32*;
        static SPLITPLAN_FN void run(u32* data) {
            volatile u32 table[500];
            for (u32 at = 0; at < data[0]; ++at) table[data[at]] = at;
            data[1] = table[data[2]];
        }
    }; })";
    const std::vector<Resources> kernels = read_resources(plan, compile(plan));
    REQUIRE(kernels.size() == 2);
    CHECK(kernels[0].shared_bytes == plan.launches[0].shared_bytes);
    CHECK(kernels[0].scratch_bytes == 0);
    CHECK(kernels[0].scalar_registers.has_value() == compiles_for_amd());
    CHECK((kernels[1].scratch_bytes >= 2000 && kernels[1].scratch_bytes < 2100));
    if (offline_compiler() == "nvcc") {
        const Outcome assembler = shell("cat > k.cu; nvcc -std=c++17 -arch=sm_90a -cubin -Xptxas -v k.cu -o k.cubin && "
                                        "cat k.cubin",
                                        generate_source(plan.launches).text);
        for (const Resources& kernel : read_resources(plan, assembler.out)) {
            CHECK(contains(assembler.err, fmt::format("Used {} registers", kernel.registers)));
            CHECK(contains(assembler.err, fmt::format(" {} bytes stack frame", kernel.scratch_bytes)));
        }
    }
}

} // namespace splitplan::test
