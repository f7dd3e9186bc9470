#include "splitplan/runtime/gpu/vendor.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

namespace splitplan {

namespace {

void check(hiprtcResult result, std::string_view call) {
    if (result != HIPRTC_SUCCESS) {
        fail("{}: {}", call, hiprtcGetErrorString(result));
    }
}

/// hiprtc reports one version for every release, and NVRTC leaves out the patch level; the library's file tells more.
std::string library_identity() {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(&hiprtcCompileProgram), &info);
    const std::filesystem::path library = std::filesystem::canonical(info.dli_fname);
    return fmt::format("{} {}", library.string(), std::filesystem::file_size(library));
}

std::string log_of(hiprtcProgram program) {
    std::size_t size = 0;
    check(hiprtcGetProgramLogSize(program, &size), "hiprtcGetProgramLogSize");
    std::string log(size + 1, '\0');
    check(hiprtcGetProgramLog(program, log.data()), "hiprtcGetProgramLog");
    return log.substr(0, log.find('\0'));
}

class RunTimeCompiler final : public Compiler {
public:
    [[nodiscard]] std::string identity(const Device& device) const override {
        std::string identity = library_;
        for (const std::string& option : vendor::compiler_options(device)) {
            identity += ' ' + option;
        }
        return identity;
    }

    [[nodiscard]] std::string compile(const std::string& source, const Device& device) const override {
        if (!vendor::compiles_for(device)) {
            no_backend("this {} cannot compile splitplan's kernels for {}; use a newer release or a supported GPU",
                       vendor::runtime_name, device.architecture);
        }
        hiprtcProgram program = nullptr;
        check(hiprtcCreateProgram(&program, source.c_str(), "splitplan.hip", 0, nullptr, nullptr),
              "hiprtcCreateProgram");
        const std::unique_ptr<hiprtcProgram, decltype(&hiprtcDestroyProgram)> owner(&program, &hiprtcDestroyProgram);

        const std::vector<std::string> options = vendor::compiler_options(device);
        std::vector<const char*> pointers;
        std::ranges::transform(options, std::back_inserter(pointers),
                               [](const std::string& each) { return each.c_str(); });
        if (hiprtcCompileProgram(program, static_cast<int>(pointers.size()), pointers.data()) != HIPRTC_SUCCESS) {
            fail("a kernel did not compile for {}:\n{}", device.architecture, log_of(program));
        }
        std::size_t size = 0;
        check(hiprtcGetCodeSize(program, &size), "hiprtcGetCodeSize");
        std::string code(size, '\0');
        check(hiprtcGetCode(program, code.data()), "hiprtcGetCode");
        return code;
    }

private:
    std::string library_ = library_identity();
};

} // namespace

const Compiler& run_time_compiler() {
    static const RunTimeCompiler compiler;
    return compiler;
}

} // namespace splitplan
