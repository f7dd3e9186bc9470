#include "support/compile_target.hpp"

#include "splitplan/json/profile.hpp"
#include "splitplan/runtime/modules.hpp"
#include "splitplan/runtime/source.hpp"
#include "support/process.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::test {

namespace {

const Compiler& compiler() { return load_backend(setting("SPLITPLAN_TEST_BACKEND", "hip")).compiler(); }

Profile open_profile() {
    Profile profile = load_profile(setting("SPLITPLAN_TEST_DEVICE", "mi210"));
    skip_without_backend(
        [&] { static_cast<void>(compiler().compile("extern \"C\" __global__ void probe() {}", profile.device)); });
    return profile;
}

} // namespace

const Profile& compile_profile() {
    static const Profile profile = open_profile();
    return profile;
}

bool compiles_for_amd() { return compile_profile().device.architecture.starts_with("gfx"); }

std::string compile(const Plan& plan) { return compiler().compile(generate_source(plan.launches).text, plan.device); }

// The kernels' metadata is MessagePack, in an ELF note whose name is padded to eight bytes.
u64 scratch_bytes(const std::string& code) {
    const std::string_view note_name("AMDGPU\0\0", 8);
    const std::size_t note = code.find(note_name);
    REQUIRE(note != std::string::npos);
    const auto kernels = nlohmann::json::from_msgpack(code.substr(note + note_name.size()), false).at("amdhsa.kernels");
    REQUIRE(!kernels.empty());
    u64 most = 0;
    for (const auto& kernel : kernels) {
        most = std::max(most, kernel.at(".private_segment_fixed_size").get<u64>());
    }
    return most;
}

std::string disassemble(const std::string& code) {
    const Outcome outcome = shell(fmt::format("cat >code.o && '{}' -d --mcpu={} code.o", SPLITPLAN_OBJDUMP,
                                              compile_profile().device.architecture),
                                  code);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
}

} // namespace splitplan::test
