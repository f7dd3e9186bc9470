#include "lib/output/emit/emit.hpp"

#include "lib/base/identifiers.hpp"
#include "lib/output/emit/architecture.hpp"
#include "lib/planner/kernel_family.hpp"
#include "lib/runtime/source.hpp"
#include "splitplan/json/problem.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <regex>

namespace splitplan {

namespace {

constexpr std::string_view layout =
    R"(// GPU kernels and their launchers, written by splitplan {version} (MIT licence). Build them with
//
{commands}//
// and declare them, in C or C++, by including this file with SPLITPLAN_DECLARATIONS_ONLY defined.
//
// Allocate NAME_workspace_bytes() of device memory, and pass it to NAME_init once. NAME then only enqueues on `stream`,
// a hipStream_t or cudaStream_t, so a graph can capture it. A workspace serves one stream at a time, and an output must
// not overlap another buffer. Both return 0 or the runtime's error code. Fast-math flags change the results.
//
// The kernel library follows the declarations; the launchers are at the end.

#include <stddef.h>

#ifdef __cplusplus
extern "C" {{
#endif
{declarations}
#ifdef __cplusplus
}}
#endif

#ifndef SPLITPLAN_DECLARATIONS_ONLY

{checks}
// With sizes as constants, some plans make a comparison constant or leave a member unused.
#if defined(__NVCC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 177, 186
#endif

// ==== The kernel library ====

{library}// ==== The plans ====
{definitions}
#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif

#endif // SPLITPLAN_DECLARATIONS_ONLY
)";

std::string build_command(const Device& device) {
    return fmt::format(is_amd(device) ? fmt::runtime("//   hipcc -x hip -std=c++17 -O3 --offload-arch={} -c FILE\n")
                                      : fmt::runtime("//   nvcc -x cu -std=c++17 -O3 -arch={} -c FILE\n"),
                       device.architecture);
}

std::string stop_if(std::string_view condition, std::string_view reason) {
    return fmt::format("#if {}\n#error \"{}\"\n#endif\n", condition, reason);
}

/// Code for another wave size, or without the wait that an early launch relies on, would compile and be wrong.
std::string check_architecture(const Device& device) {
    if (is_amd(device)) {
        return stop_if(
            fmt::format("defined(__HIP_DEVICE_COMPILE__) && {}defined(__GFX9__)", device.wave_size == 64 ? "!" : ""),
            fmt::format("These plans need waves of {}, as on {}. Emit them for this target with --device.",
                        device.wave_size, device.architecture));
    }
    return stop_if(fmt::format("defined(__CUDA_ARCH__) && __CUDA_ARCH__ < {}0",
                               std::strtol(device.architecture.c_str() + 3, nullptr, 10)),
                   fmt::format("These plans need -arch={} or later. Emit them for this target with --device.",
                               device.architecture));
}

std::string check_compiler(bool for_amd, bool for_nvidia) {
    if (for_amd && for_nvidia) {
        return stop_if("!defined(__HIP__) && !defined(__CUDACC__)", "Build this file with hipcc or nvcc.");
    }
    return for_amd ? stop_if("!defined(__HIP__)", "These plans are for hipcc. For nvcc, emit them with --also h100.")
                   : stop_if("!defined(__CUDACC__) || defined(__HIP__)",
                             "These plans are for nvcc. For hipcc, emit them with --also mi300x.");
}

/// Declared in headers, so that no library lists them.
constexpr const char* header_names =
    "splitplan|SPLITPLAN_.*|(hip|cuda|atomic)[A-Z].*|(HIP|CUDA|CUDART|CU)_.*"
    "|(make_)?(u?(char|short|int|long|longlong)|float|double)[1-4]"
    "|u(short|int|long)|u_?int(8|16|32|64)_t|int(8|16|32|64)_t|u?int(ptr|max)_t|(ssize|off|time|clock|pid|nullptr)_t"
    "|(U?(INT|LONG|LLONG|CHAR|SHRT)[0-9]*|SIZE|RAND|FLT|DBL)_(MIN|MAX)|M_(PI|E|LN2|LOG2E|SQRT2)|HUGE_VALF?|FILE"
    "|(u|ll|ull)?(min|max)|clock64|texture|surface|alloca|atexit|signbit|isfinite|isnormal|fpclassify"
    "|(rsqrt|rcbrt|rhypot|r?norm([34]d)?|normcdf(inv)?|erfc?inv|erfcx|sinpi|cospi|sincospi|fdivide)f?";

/// Whether the C library, HIP, CUDA or the kernel library has the name. An emitted function has C linkage, so it would
/// fail to compile, or take the other's place in the user's program.
bool is_runtime_name(const std::string& name) {
    static const std::regex pattern(header_names);
    // A search of the mathematics library goes on into the C library, which it depends on.
    static void* const library = dlopen(LIBM_SO, RTLD_LAZY);
    // The matcher recurses once a character, and nothing in the pattern looks further than this.
    constexpr std::size_t longest_match = 64;
    return std::regex_match(name.substr(0, longest_match), pattern) || dlsym(library, name.c_str()) != nullptr;
}

} // namespace

void EmittedFile::add(const std::string& name, std::vector<Plan> plans, std::span<const PlanOrigin> origins) {
    require_identifier("function", name);
    require_source(plans.at(0).problem);
    if (plans[0].problem.constraints.variable_batch) {
        refuse("variable_batch: an emitted launcher has one size; emit a problem for each, or use the C API");
    }
    std::ranges::stable_partition(plans, is_amd, &Plan::device);
    if (plans.size() > 1 && is_amd(plans[0].device) == is_amd(plans[1].device)) {
        refuse("also: one compiler builds for both {} and {}; name the other vendor's GPU, or emit a file for each",
               in_quotes(plans[0].device.name), in_quotes(plans[1].device.name));
    }
    if (!empty() && !std::ranges::equal(plans, targets_, {}, &Plan::device, &Target::device)) {
        refuse("device: the problems before this one are for {}; emit a file for each device",
               in_quotes(targets_.front().device.name));
    }
    claim(name, plans);
    declarations_ += '\n' + declare_launcher(name, plans, origins);
    targets_.resize(plans.size());
    for (std::size_t at = 0; at < plans.size(); ++at) {
        targets_[at].device = plans[at].device;
        targets_[at].definitions += define_launcher(name, plans[at]);
        for (const std::string_view header : headers_of(plans[at].launches)) {
            headers_.emplace(header);
        }
    }
}

void EmittedFile::claim(const std::string& name, std::span<const Plan> plans) {
    const std::vector<std::string> symbols = symbols_of_launcher(name, plans);
    for (const std::string& symbol : symbols) {
        if (is_runtime_name(symbol)) {
            refuse("function: {} is taken by the C library, HIP, CUDA or the kernels; choose another name",
                   in_quotes(symbol));
        }
        if (names_.contains(symbol)) {
            refuse("name: the file has a function {} already; give this problem another name", symbol);
        }
    }
    names_.insert(symbols.begin(), symbols.end());
}

std::string EmittedFile::text() const {
    const Target& first = targets_.at(0);
    const Target& last = targets_.back();
    std::string commands;
    std::string checks = check_compiler(is_amd(first.device), !is_amd(last.device));
    for (const Target& target : targets_) {
        commands += build_command(target.device);
        checks += check_architecture(target.device);
    }
    std::vector<std::string_view> headers{"platform/host_launch.hpp"};
    headers.insert(headers.end(), headers_.begin(), headers_.end());
    const std::string definitions =
        targets_.size() == 1
            ? first.definitions
            : fmt::format("\n#if defined(__HIP__)\n{}\n#else\n{}\n#endif\n", first.definitions, last.definitions);
    return fmt::format(layout, fmt::arg("version", SPLITPLAN_VERSION), fmt::arg("commands", commands),
                       fmt::arg("declarations", declarations_), fmt::arg("checks", checks),
                       fmt::arg("library", paste_headers(headers, Reader::people)),
                       fmt::arg("definitions", definitions));
}

std::string default_function_name(std::string_view label, const Problem& problem) {
    std::string name = identifier_from(fmt::format("splitplan_{}", label));
    if (problem.name.empty() || name == "splitplan") {
        Json json = problem_to_json(problem);
        json.erase("count");
        const std::string text = to_text(json);
        name += fmt::format("_{:08x}", XXH32(text.data(), text.size(), 0));
    }
    return name;
}

} // namespace splitplan
