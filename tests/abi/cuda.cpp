// Compiles only if our declarations of CUDA agree with its headers.

#include "abi/same_call.hpp"
#include "lib/runtime/gpu/cuda/api.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include <string_view>

// The header renames a symbol that has a newer version, and we must ask for that one. The first version of
// cuEventElapsedTime differs only in which errors it reports, and drivers before 570 have no other.
// NOLINTBEGIN(*-macro-usage)
#define TEXT(symbol) std::string_view(#symbol)
#define IS_NEWEST(written, symbol) static_assert((written) == TEXT(symbol) || (written) == "cuEventElapsedTime");
#define OWN_CALL(name, symbol, parameters)                                                                             \
    SAME_CALL(name, symbol, parameters) IS_NEWEST(std::string_view(#symbol), symbol)
#define SHARED_CALL(name, hip, symbol, parameters)                                                                     \
    SAME_CALL(name, symbol, parameters) IS_NEWEST(std::string_view(#symbol), symbol)
// NOLINTEND(*-macro-usage)

namespace splitplan::gpu::cuda {

SPLITPLAN_RUNTIME_CALLS(SHARED_CALL)
SPLITPLAN_COMPILER_CALLS(SHARED_CALL)
SPLITPLAN_CUDA_CALLS(OWN_CALL)
SPLITPLAN_NVRTC_CALLS(OWN_CALL)
static_assert(decltype(test::Call<decltype(CompilerCalls::error_text)>::matches(&nvrtcGetErrorString))::value);

static_assert(success == CUDA_SUCCESS && success == NVRTC_SUCCESS);
static_assert(stream_non_blocking == CU_STREAM_NON_BLOCKING);
static_assert(capture_none == CU_STREAM_CAPTURE_STATUS_NONE);
static_assert(capture_thread_local == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
static_assert(capture_relaxed == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(max_dynamic_shared_bytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(programmatic_stream_serialization == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
static_assert(device_memory == CU_MEMORYTYPE_DEVICE);

namespace {
constexpr bool same(Attribute ours, int theirs) { return static_cast<int>(ours) == theirs; }
} // namespace
static_assert(same(Attribute::max_block_size, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
static_assert(same(Attribute::max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X));
static_assert(same(Attribute::max_grid_y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y));
static_assert(same(Attribute::max_grid_z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z));
static_assert(same(Attribute::wave_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE));
static_assert(same(Attribute::compute_units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
static_assert(same(Attribute::memory_kilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE));
static_assert(same(Attribute::memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH));
static_assert(same(Attribute::l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
static_assert(same(Attribute::unit_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR));
static_assert(same(Attribute::major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
static_assert(same(Attribute::minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
static_assert(same(Attribute::unit_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR));
static_assert(same(Attribute::unit_registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR));
static_assert(same(Attribute::max_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
static_assert(same(Attribute::block_reserved_bytes, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK));
static_assert(same(Attribute::unit_blocks, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR));

static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute));
SAME_FIELD(LaunchAttribute, value, CUlaunchAttribute, value.programmaticStreamSerializationAllowed);

SAME_FIELD(LaunchConfig, block, CUlaunchConfig, blockDimX);
SAME_FIELD(LaunchConfig, shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_FIELD(LaunchConfig, stream, CUlaunchConfig, hStream);
SAME_FIELD(LaunchConfig, attributes, CUlaunchConfig, attrs);
SAME_FIELD(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs);

SAME_FIELD(Copy2d, source.memory_type, CUDA_MEMCPY2D, srcMemoryType);
SAME_FIELD(Copy2d, source.device, CUDA_MEMCPY2D, srcDevice);
SAME_FIELD(Copy2d, source.pitch, CUDA_MEMCPY2D, srcPitch);
SAME_FIELD(Copy2d, destination.memory_type, CUDA_MEMCPY2D, dstMemoryType);
SAME_FIELD(Copy2d, destination.device, CUDA_MEMCPY2D, dstDevice);
SAME_FIELD(Copy2d, destination.pitch, CUDA_MEMCPY2D, dstPitch);
SAME_FIELD(Copy2d, sizes, CUDA_MEMCPY2D, WidthInBytes);

SAME_FIELD(Copy3d, source.memory_type, CUDA_MEMCPY3D, srcMemoryType);
SAME_FIELD(Copy3d, source.device, CUDA_MEMCPY3D, srcDevice);
SAME_FIELD(Copy3d, source.pitch, CUDA_MEMCPY3D, srcPitch);
SAME_FIELD(Copy3d, destination.memory_type, CUDA_MEMCPY3D, dstMemoryType);
SAME_FIELD(Copy3d, destination.device, CUDA_MEMCPY3D, dstDevice);
SAME_FIELD(Copy3d, destination.pitch, CUDA_MEMCPY3D, dstPitch);
SAME_FIELD(Copy3d, sizes, CUDA_MEMCPY3D, WidthInBytes);
SAME_FIELD(Copy3d, source.rows, CUDA_MEMCPY3D, srcHeight);
SAME_FIELD(Copy3d, destination.rows, CUDA_MEMCPY3D, dstHeight);

} // namespace splitplan::gpu::cuda
