#include "support/compile_target.hpp"

#include "lib/output/emit/resources.hpp"
#include "lib/runtime/modules.hpp"
#include "lib/runtime/source.hpp"
#include "splitplan/json/profile.hpp"
#include "support/process.hpp"

#include <algorithm>

namespace splitplan::test {

namespace {

/// The kernels need no header or library of ROCm's.
class Clang final : public Compiler {
public:
    [[nodiscard]] std::string identity(const Device& /*device*/) const override { return "clang++-22"; }

    [[nodiscard]] std::string compile(const std::string& source, const Device& device) const override {
        if (shell("command -v clang++-22 && command -v ld.lld-22 && command -v llvm-objdump-22").status != 0) {
            no_backend("{} needs clang-22, lld-22 and llvm-22", device.architecture);
        }
        const Outcome outcome =
            shell(fmt::format("cat >k.hip && clang++-22 -x hip --offload-arch={} --offload-device-only "
                              "--no-gpu-bundle-output -nogpulib -nogpuinc -std=c++17 -O3 k.hip -o k.o && cat k.o",
                              device.architecture),
                  source);
        if (outcome.status != 0) {
            fail("a kernel did not compile:\n{}", outcome.err);
        }
        return outcome.out;
    }
};

bool uses_clang() { return setting("SPLITPLAN_TEST_BACKEND", "hip") == "clang"; }

const Compiler& compiler() {
    static const Clang clang;
    return uses_clang() ? clang : load_backend(setting("SPLITPLAN_TEST_BACKEND", "hip")).compiler();
}

Profile open_profile() {
    Profile profile = load_profile(setting("SPLITPLAN_TEST_DEVICE", "mi210"));
    skip_without_backend([&] {
        static_cast<void>(compiler().compile("extern \"C\" __attribute__((global)) void probe() {}", profile.device));
    });
    return profile;
}

} // namespace

const Profile& compile_profile() {
    static const Profile profile = open_profile();
    return profile;
}

bool compiles_for_amd() { return compile_profile().device.architecture.starts_with("gfx"); }

std::string compile(const Plan& plan) { return compiler().compile(generate_source(plan.launches).text, plan.device); }

u64 scratch_bytes(const Plan& plan, const std::string& code) {
    const std::vector<Resources> kernels = read_resources(plan, code);
    REQUIRE(!kernels.empty());
    return std::ranges::max(kernels, {}, &Resources::scratch_bytes).scratch_bytes;
}

std::string compile_without_scratch(const Plan& plan) {
    CAPTURE(text_of(plan));
    std::string code = compile(plan);
    CHECK(code.starts_with("\177ELF"));
    if (compiles_for_amd()) {
        CHECK(scratch_bytes(plan, code) == 0);
    }
    return code;
}

bool has_nvdisasm() { return !std::string_view(SPLITPLAN_NVDISASM).ends_with("NOTFOUND"); }

std::string disassemble(const std::string& code) {
    // A ROCm on the library path brings an LLVM of its own.
    const std::string tool = compiles_for_amd() ? fmt::format("LD_LIBRARY_PATH= '{}' -d --mcpu={}",
                                                              uses_clang() ? "llvm-objdump-22" : SPLITPLAN_OBJDUMP,
                                                              compile_profile().device.architecture)
                                                : fmt::format("'{}' -c", SPLITPLAN_NVDISASM);
    const Outcome outcome = shell(fmt::format("cat >code.o && {} code.o", tool), code);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
}

} // namespace splitplan::test
