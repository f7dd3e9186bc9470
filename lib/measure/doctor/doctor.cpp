#include "lib/measure/doctor/doctor.hpp"

#include "lib/measure/check.hpp"
#include "lib/measure/doctor/finding.hpp"
#include "lib/planner/operations.hpp"
#include "lib/runtime/source.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "splitplan/plan/planning.hpp"

#include <gnu/libc-version.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace splitplan {

namespace {

using Findings = std::vector<Finding>;

constexpr std::string_view runtime_fix =
    "check that rocminfo or nvidia-smi works, and set ROCM_PATH or CUDA_HOME to a release that suits the driver";
constexpr std::string_view compiler_fix =
    "set ROCM_PATH or CUDA_HOME to another release, and report this with the JSON of splitplan doctor";
constexpr std::string_view kernel_fix =
    "trust no result of this operation here, and report this with the JSON of splitplan doctor";

/// Only variables that decide what is found, since the report is made to be shared.
constexpr auto reported_variables =
    std::to_array<const char*>({"ROCM_PATH", "ROCM_HOME", "ROCM_ROOT", "HIP_PATH", "HIP_VISIBLE_DEVICES",
                                "ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", "CUDA_HOME",
                                "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT", "CUDA_VISIBLE_DEVICES", "CONDA_PREFIX",
                                "LD_LIBRARY_PATH", "SPLITPLAN_BACKEND", "SPLITPLAN_DEVICE", "SPLITPLAN_CXX"});

bool is_ok(const Finding& finding) { return finding.status == CheckStatus::ok; }

Json describe_system() {
    utsname system{};
    uname(&system);
    Json environment = Json::object();
    for (const char* const name : reported_variables) {
        if (const char* const value = std::getenv(name)) {
            environment[name] = value;
        }
    }
    return {{"kernel", static_cast<const char*>(system.release)},
            {"glibc", gnu_get_libc_version()},
            {"environment", environment}};
}

Finding check_cache() {
    const std::filesystem::path directory = CompileCache::default_directory();
    std::error_code error;
    std::filesystem::create_directories(directory, error);
    if (error || access(directory.c_str(), W_OK | X_OK) != 0) {
        return {"cache", CheckStatus::unavailable,
                fmt::format("'{}' cannot be written, so every run compiles again", directory.string()),
                "set SPLITPLAN_CACHE_DIR to a folder of your own"};
    }
    return {.check = "cache", .found = directory.string()};
}

Findings check_components(BackendKind kind, const Announce& announce) {
    announce("loading the libraries", runtime_fix);
    const Backend& backend = load_backend(name_of(kind));
    Findings findings;
    for (const Component& component : backend.components != nullptr ? backend.components() : std::vector<Component>()) {
        Finding& finding = findings.emplace_back(Finding{
            .check = component.role,
            .found = component.path + (component.version.empty() ? "" : ", version " + component.version),
            .details = {
                {"path", component.path}, {"version", component.version}, {"passed_over", component.passed_over}}});
        if (!component.problem.empty()) {
            finding.set_problem(CheckStatus::unavailable, component.problem);
        }
    }
    return findings;
}

Findings check_gpu(BackendKind kind, const Examination& examination, const Announce& announce) {
    announce("looking for a GPU", runtime_fix);
    const int count = load_backend(name_of(kind)).gpu_count();
    const Session session(kind, examination.gpu);
    Finding gpu{.check = "gpu", .found = "emulated on the CPU"};
    if (const std::optional<GpuFacts>& facts = session.facts()) {
        gpu.found =
            fmt::format("{} ({}, {} compute units), GPU {} of {}", facts->device.name, facts->device.architecture,
                        facts->device.compute_units, examination.gpu.value_or(0), count);
        gpu.details = device_to_json(facts->device);
        gpu.details.update(
            {{"memory_bytes", facts->memory_bytes}, {"l2_bytes", facts->l2_bytes}, {"runtime", facts->runtime}});
    }
    const Profile profile = Profiles(&session).find(examination.device);
    session.require_device(profile.device);
    return {gpu,
            {.check = "profile",
             .found = fmt::format("{}, whose costs are {}", profile.device.name,
                                  profile.calibrated ? "measured" : "estimates"),
             .details = profile_to_json(profile)}};
}

std::string run_kernel(BackendKind kind, std::optional<int> gpu, Problem problem, const Announce& announce) {
    announce("opening the GPU", runtime_fix);
    const Session session(kind, gpu);
    const Plan plan = make_plan(problem, Profiles(&session).resolve(problem));
    announce("compiling", compiler_fix);
    compile_with(kind, generate_source(plan.launches).text, plan.device);
    announce("loading the kernel", runtime_fix);
    const Program program(session, plan);
    announce("running the kernel", kernel_fix);
    if (const auto error = Testbed(session, plan.problem).find_error(plan, program)) {
        fail("the result is wrong:\n{}", *error);
    }
    return "compiles, and its result is right";
}

std::string compile_kernel(BackendKind kind, Problem problem, const Announce& announce) {
    const Plan plan = make_plan(problem, Profiles().resolve(problem));
    announce("compiling", compiler_fix);
    compile_with(kind, generate_source(plan.launches).text, plan.device);
    return fmt::format("compiles for {}, and was not run", plan.device.architecture);
}

struct BackendFindings {
    Findings findings;
    bool passed = false; ///< Whether there were kernels, and all were fine.
};

/// Each kernel gets a process of its own, since a fault on the GPU spoils everything after it.
BackendFindings examine_backend(BackendKind kind, const Examination& examination,
                                std::optional<BackendKind> device_backend) {
    BackendFindings result;
    const auto add = [&](const std::string& check, const auto& examine) {
        const Findings more = examine_apart(check, examine);
        result.findings.insert(result.findings.end(), more.begin(), more.end());
        return std::ranges::all_of(more, is_ok);
    };
    add("runtime", [&](const Announce& announce) { return check_components(kind, announce); });
    const bool has_gpu = add("gpu", [&](const Announce& announce) { return check_gpu(kind, examination, announce); });
    if (!has_gpu && kind != device_backend) {
        return result;
    }
    result.passed = true;
    for (Problem& problem : doctor_problems()) {
        problem.device = examination.device;
        const std::string check = "kernel " + problem.name;
        result.passed &= add(check, [&](const Announce& announce) {
            return Findings{{.check = check,
                             .found = has_gpu ? run_kernel(kind, examination.gpu, problem, announce)
                                              : compile_kernel(kind, problem, announce)}};
        });
    }
    return result;
}

/// The backend that compiles for a device which is named, and so needs no GPU to be known.
std::optional<BackendKind> backend_of(const std::string& device) {
    if (device.empty() || canonical_name(device) == "local") {
        return std::nullopt;
    }
    return load_profile(device).device.architecture.starts_with("gfx") ? BackendKind::hip : BackendKind::cuda;
}

} // namespace

std::vector<Problem> doctor_problems() {
    std::vector<Problem> problems;
    for (const OperationType* const type : operation_types()) {
        problems.push_back(complete(type->examples().front()));
    }
    return problems;
}

Diagnosis diagnose(const Examination& examination) {
    const std::optional<BackendKind> device_backend = backend_of(examination.device);
    Json checks = Json::array();
    bool failed = false;
    bool passed = false;
    const auto add = [&](std::string_view backend, const Finding& finding) {
        checks.push_back({{"backend", backend}});
        checks.back().update(finding_to_json(finding));
        failed |= finding.status == CheckStatus::failed;
    };
    add("all", check_cache());
    for (const BackendKind kind : backends_for(examination.backend)) {
        const BackendFindings result = examine_backend(kind, examination, device_backend);
        std::ranges::for_each(result.findings, [&](const Finding& finding) { add(name_of(kind), finding); });
        passed |= result.passed;
    }
    Status status = passed ? Status::ok : Status::no_backend;
    if (failed) {
        status = Status::failed;
    }
    return {{{"splitplan", SPLITPLAN_VERSION},
             {"ok", status == Status::ok},
             {"system", describe_system()},
             {"checks", checks}},
            status};
}

} // namespace splitplan
