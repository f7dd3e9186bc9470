// Compiles only if our declarations of HIP agree with its headers.

// Without this, the header overloads some of the C functions with templates.
#define __HIP_DISABLE_CPP_FUNCTIONS__ // NOLINT

#include "abi/same_call.hpp"
#include "lib/runtime/gpu/hip/api.hpp"

#include <amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

// From 6.0 the header renames both to a new layout, and keeps the exported one under another name.
#if HIP_VERSION_MAJOR >= 6
#include <hip/hip_deprecated.h>
#undef hipGetDeviceProperties
using TheirProperties = hipDeviceProp_tR0000;
extern "C" hipError_t hipGetDeviceProperties(TheirProperties*, int); // NOLINT
static_assert(splitplan::gpu::hip::event_disable_system_fence == hipEventDisableSystemFence);
#else
using TheirProperties = hipDeviceProp_t;
#endif

#define SHARED_CALL(name, symbol, cuda, parameters) SAME_CALL(name, symbol, parameters) // NOLINT(*-macro-usage)

namespace splitplan::gpu::hip {

SPLITPLAN_RUNTIME_CALLS(SHARED_CALL)
SPLITPLAN_COMPILER_CALLS(SHARED_CALL)
SPLITPLAN_HIP_CALLS(SAME_CALL)
SPLITPLAN_COMGR_CALLS(SAME_CALL)
static_assert(decltype(test::Call<decltype(Calls::error_text)>::matches(&hipGetErrorString))::value);
static_assert(decltype(test::Call<decltype(CompilerCalls::error_text)>::matches(&hiprtcGetErrorString))::value);

static_assert(success == hipSuccess && success == HIPRTC_SUCCESS && success == AMD_COMGR_STATUS_SUCCESS);
static_assert(stream_non_blocking == hipStreamNonBlocking);
static_assert(capture_none == hipStreamCaptureStatusNone);
static_assert(capture_thread_local == hipStreamCaptureModeThreadLocal);
static_assert(capture_relaxed == hipStreamCaptureModeRelaxed);
static_assert(copy_on_device == hipMemcpyDeviceToDevice && copy_anywhere == hipMemcpyDefault);

SAME_FIELD(Properties, memory_bytes, TheirProperties, totalGlobalMem);
SAME_FIELD(Properties, max_shared_bytes, TheirProperties, sharedMemPerBlock);
SAME_FIELD(Properties, wave_size, TheirProperties, warpSize);
SAME_FIELD(Properties, max_block_size, TheirProperties, maxThreadsPerBlock);
SAME_FIELD(Properties, max_grid, TheirProperties, maxGridSize);
SAME_FIELD(Properties, compute_units, TheirProperties, multiProcessorCount);
SAME_FIELD(Properties, l2_bytes, TheirProperties, l2CacheSize);
SAME_FIELD(Properties, unit_threads, TheirProperties, maxThreadsPerMultiProcessor);
SAME_FIELD(Properties, architecture, TheirProperties, gcnArchName);

SAME_FIELD(Copy3d, source.memory, hipMemcpy3DParms, srcPtr.ptr);
SAME_FIELD(Copy3d, source.pitch, hipMemcpy3DParms, srcPtr.pitch);
SAME_FIELD(Copy3d, source.rows, hipMemcpy3DParms, srcPtr.ysize);
SAME_FIELD(Copy3d, destination.memory, hipMemcpy3DParms, dstPtr.ptr);
SAME_FIELD(Copy3d, sizes, hipMemcpy3DParms, extent);
SAME_FIELD(Copy3d, kind, hipMemcpy3DParms, kind);

} // namespace splitplan::gpu::hip
