#pragma once

#include "splitplan/runtime/backend.hpp"

#include <amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

namespace splitplan::vendor {

inline constexpr std::string_view runtime_name = "HIP";

/// The runtime appends features, as in `gfx90a:sramecc+:xnack-`. Code built without them runs under any setting.
inline std::string architecture_of(const hipDeviceProp_t& properties) {
    const std::string_view name = static_cast<const char*>(properties.gcnArchName);
    return std::string(name.substr(0, name.find(':')));
}

inline u64 max_shared_bytes(const hipDeviceProp_t& properties) { return properties.sharedMemPerBlock; }
inline bool has_early_launch(const hipDeviceProp_t& /*properties*/) { return false; }

/// The reported memory clock does not say how many transfers a cycle the memory makes.
inline double peak_gbs(const hipDeviceProp_t& /*properties*/, int /*gpu*/) { return 0; }

inline hipError_t prepare_kernel(hipFunction_t /*kernel*/, u64 /*shared_bytes*/) { return hipSuccess; }

inline hipError_t launch_kernel(hipFunction_t kernel, const Launch& launch, std::span<std::byte> parameter,
                                hipStream_t stream) {
    const auto size = [](u64 value) { return static_cast<unsigned>(value); };
    std::size_t bytes = parameter.size();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER, parameter.data(), HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                               HIP_LAUNCH_PARAM_END};
    return hipModuleLaunchKernel(kernel, size(launch.grid[0]), size(launch.grid[1]), size(launch.grid[2]),
                                 size(launch.block[0]), size(launch.block[1]), size(launch.block[2]),
                                 size(launch.shared_bytes), stream, nullptr, extra.data());
}

inline std::vector<std::string> compiler_options(const Device& device) {
    return {"--gpu-architecture=" + device.architecture, "-std=c++17", "-O3"};
}

/// hiprtc crashes on a target that it does not know, so its back end is asked first.
inline bool compiles_for(const Device& device) {
    std::size_t count = 0;
    amd_comgr_get_isa_count(&count);
    for (std::size_t index = 0; index < count; ++index) {
        const char* name = nullptr;
        if (amd_comgr_get_isa_name(index, &name) == AMD_COMGR_STATUS_SUCCESS &&
            std::string_view(name).ends_with("--" + device.architecture)) {
            return true;
        }
    }
    return false;
}

} // namespace splitplan::vendor
