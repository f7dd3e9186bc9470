#include "lib/runtime/user_module.hpp"

#include "lib/base/fatal_error.hpp"
#include "lib/runtime/code_object.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace splitplan {

namespace {

/// NVIDIA's assembler refuses more, and the rest must be asked for as dynamic memory.
constexpr u64 max_static_bytes_on_nvidia = 48 << 10;
constexpr std::size_t max_error_bytes = 2000;

/// The first errors are the ones that matter.
std::string first_errors(std::string_view log) {
    if (log.size() > max_error_bytes) {
        log = log.substr(0, log.find('\n', max_error_bytes));
    }
    return std::string(log.substr(0, log.find_last_not_of(" \n") + 1));
}

/// Reads a `Signature` of kernels/platform/plain/signature.hpp.
std::vector<KernelParameter> parameters_in(std::string_view signature) {
    std::vector<KernelParameter> parameters;
    std::array<std::uint32_t, 3> fields{};
    u64 end = 0;
    for (std::size_t at = sizeof(void*); at + sizeof fields <= signature.size(); at += sizeof fields) {
        std::memcpy(fields.data(), &signature[at], sizeof fields);
        const auto [kind, bytes, alignment] = fields;
        if (bytes != 0) {
            parameters.push_back({static_cast<KernelParameter::Kind>(kind), bytes, ceil_multiple(end, alignment)});
            end = parameters.back().offset + bytes;
        }
    }
    if (end > max_parameter_bytes || parameters.size() > max_kernel_parameters) {
        refuse("source: a kernel has {} parameters of {} bytes; the limits are {} and {}", parameters.size(), end,
               max_kernel_parameters, max_parameter_bytes);
    }
    return parameters;
}

std::string describe_argument(KernelParameter::Kind kind, u64 bytes) {
    constexpr auto nouns = std::to_array<std::string_view>({"a value", "a pointer", "an integer", "a float"});
    const std::string_view noun = nouns.at(static_cast<std::size_t>(kind));
    return kind == KernelParameter::Kind::pointer ? std::string(noun) : fmt::format("{} of {} bits", noun, 8 * bytes);
}

Launch shape_of(const CompiledKernel& kernel, const UserLaunch& launch) {
    return {.kernel = {.name = kernel.name},
            .grid = launch.grid,
            .block = launch.block,
            .shared_bytes = launch.shared_bytes};
}

} // namespace

UserBinary compile_user_source(BackendKind backend, const UserSource& source, std::span<const Macro> macros,
                               std::span<const std::string> kernels, const Device& device) {
    const bool emulated = backend == BackendKind::emulator;
    const std::string unit = source.translation_unit(macros, kernels, device.wave_size, emulated);
    // hiprtc 5 finds a symbol only by the name as it would spell it, so there the signature points to the kernel.
    const std::span<const std::string> names = backend == BackendKind::cuda ? kernels : kernels.first(0);
    UserBinary binary;
    const auto compiler = load_backend(name_of(backend)).user_compiler(names);
    if (const auto log = refusal_of([&] { binary.code = CompileCache().compile(*compiler, unit, device); })) {
        refuse("source: {} does not compile for {}:\n{}", in_quotes(source.path().string()),
               emulated ? "the emulator" : device.architecture, first_errors(*log));
    }
    binary.kernels.resize(kernels.size());
    for (CompiledKernel& kernel : std::span(binary.kernels).first(names.size())) {
        kernel.symbol = binary.code.substr(0, binary.code.find('\n'));
        binary.code.erase(0, kernel.symbol.size() + 1);
    }
    for (std::size_t number = 0; number < kernels.size(); ++number) {
        CompiledKernel& kernel = binary.kernels[number];
        const std::string signature = fmt::format("splitplan_signature_{}", number);
        const std::string symbol = names.empty() ? std::string(function_at(binary.code, signature)) : kernel.symbol;
        const std::optional<KernelUsage> usage = symbol.empty() ? std::nullopt : usage_of(binary.code, symbol);
        if (!usage) {
            refuse("name: {} is no __global__ function that {} defines", in_quotes(kernels[number]),
                   in_quotes(source.path().string()));
        }
        const u64 most = device.architecture.starts_with("sm_") ? max_static_bytes_on_nvidia : device.max_shared_bytes;
        if (usage->shared_bytes > most) {
            refuse("source: {} declares {} bytes of shared memory; {} allows {}", kernels[number], usage->shared_bytes,
                   device.name, most);
        }
        kernel = {.name = kernels[number],
                  .symbol = emulated ? fmt::format("splitplan_entry_{}", number) : symbol,
                  .parameters = parameters_in(initial_value(binary.code, signature)),
                  .registers = usage->registers,
                  .shared_bytes = usage->shared_bytes,
                  .scratch_bytes = usage->scratch_bytes,
                  .max_threads = usage->max_threads};
    }
    return binary;
}

void check_arguments(const CompiledKernel& kernel, std::span<const KernelArgument> arguments) {
    if (arguments.size() != kernel.parameters.size()) {
        refuse("arguments: {} takes {}, and {} are given", kernel.name, kernel.parameters.size(), arguments.size());
    }
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const KernelParameter& parameter = kernel.parameters[at];
        const KernelArgument& argument = arguments[at];
        const bool any_kind =
            argument.kind == KernelParameter::Kind::other || parameter.kind == KernelParameter::Kind::other;
        if (argument.bytes.size() != parameter.bytes || (argument.kind != parameter.kind && !any_kind)) {
            refuse("arguments: {} takes {} as argument {}, and {} is given", kernel.name,
                   describe_argument(parameter.kind, parameter.bytes), at + 1,
                   describe_argument(argument.kind, argument.bytes.size()));
        }
    }
}

void check_fit(const CompiledKernel& kernel, const UserLaunch& launch, const Device& device) {
    check_limits(shape_of(kernel, launch), device);
    if (kernel.max_threads != 0 && volume(launch.block) > kernel.max_threads) {
        refuse("block: {} has {} threads; its registers and launch bounds allow {}", kernel.name, volume(launch.block),
               kernel.max_threads);
    }
    if (kernel.shared_bytes + launch.shared_bytes > device.max_shared_bytes) {
        refuse("shared_bytes: {} takes {} besides the {} that it declares; {} allows {} in all", kernel.name,
               launch.shared_bytes, kernel.shared_bytes, device.name, device.max_shared_bytes);
    }
}

UserModule::UserModule(const Session& session, const UserBinary& binary, const Device& device)
    : gpu_(&session.gpu()), device_(device), kernels_(binary.kernels) {
    session.require_device(device);
    if (const std::optional<GpuFacts>& facts = session.facts()) {
        device_.max_shared_bytes = std::min(device.max_shared_bytes, facts->device.max_shared_bytes);
    }
    std::vector<EntryPoint> entries;
    for (const CompiledKernel& kernel : kernels_) {
        std::vector<u64> offsets;
        std::ranges::transform(kernel.parameters, std::back_inserter(offsets), &KernelParameter::offset);
        entries.push_back({.name = kernel.symbol, .parameter_offsets = std::move(offsets)});
    }
    module_ = gpu_->load(binary.code, entries, device);
}

void UserModule::launch(const UserLaunch& launch, Stream stream) const {
    const CompiledKernel& kernel = kernels_.at(launch.kernel);
    check_arguments(kernel, launch.arguments);
    check_fit(kernel, launch, device_);
    alignas(64) std::array<std::byte, max_parameter_bytes> bytes{};
    u64 end = 0;
    for (std::size_t at = 0; at < kernel.parameters.size(); ++at) {
        std::ranges::copy(launch.arguments[at].bytes, &bytes.at(kernel.parameters[at].offset));
        end = kernel.parameters[at].offset + kernel.parameters[at].bytes;
    }
    module_->launch(launch.kernel, shape_of(kernel, launch), std::span(bytes).first(end), stream);
}

} // namespace splitplan
