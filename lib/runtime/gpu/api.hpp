#pragma once

// The calls that HIP shares with CUDA's driver API, and hiprtc with NVRTC. They are declared here so that the build
// needs no vendor's header; tests/abi checks every declaration against the headers that are installed.

#include <cstddef>

// NOLINTBEGIN(*-macro-usage, bugprone-macro-parentheses)

/// Each row is our name, HIP's symbol, CUDA's symbol and the parameters. CUDA's are the exported names: with the
/// version that its header would add, and for the legacy default stream.
#define SPLITPLAN_RUNTIME_CALLS(CALL)                                                                                  \
    CALL(version, hipRuntimeGetVersion, cuDriverGetVersion, (int*))                                                    \
    CALL(count_gpus, hipGetDeviceCount, cuDeviceGetCount, (int*))                                                      \
    CALL(memory_info, hipMemGetInfo, cuMemGetInfo_v2, (std::size_t*, std::size_t*))                                    \
    CALL(allocate, hipMalloc, cuMemAlloc_v2, (void**, std::size_t))                                                    \
    CALL(free, hipFree, cuMemFree_v2, (void*))                                                                         \
    CALL(fill, hipMemsetD8Async, cuMemsetD8Async, (void*, unsigned char, std::size_t, Handle))                         \
    CALL(load_module, hipModuleLoadData, cuModuleLoadData, (Handle*, const void*))                                     \
    CALL(unload_module, hipModuleUnload, cuModuleUnload, (Handle))                                                     \
    CALL(find_kernel, hipModuleGetFunction, cuModuleGetFunction, (Handle*, Handle, const char*))                       \
    CALL(create_stream, hipStreamCreateWithFlags, cuStreamCreate, (Handle*, unsigned))                                 \
    CALL(destroy_stream, hipStreamDestroy, cuStreamDestroy_v2, (Handle))                                               \
    CALL(synchronize_stream, hipStreamSynchronize, cuStreamSynchronize, (Handle))                                      \
    CALL(begin_capture, hipStreamBeginCapture, cuStreamBeginCapture_v2, (Handle, int))                                 \
    CALL(end_capture, hipStreamEndCapture, cuStreamEndCapture, (Handle, Handle*))                                      \
    CALL(capture_status, hipStreamIsCapturing, cuStreamIsCapturing, (Handle, int*))                                    \
    CALL(exchange_capture_mode, hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (int*))         \
    CALL(destroy_graph, hipGraphDestroy, cuGraphDestroy, (Handle))                                                     \
    CALL(launch_graph, hipGraphLaunch, cuGraphLaunch, (Handle, Handle))                                                \
    CALL(destroy_executable, hipGraphExecDestroy, cuGraphExecDestroy, (Handle))                                        \
    CALL(create_event, hipEventCreateWithFlags, cuEventCreate, (Handle*, unsigned))                                    \
    CALL(destroy_event, hipEventDestroy, cuEventDestroy_v2, (Handle))                                                  \
    CALL(record_event, hipEventRecord, cuEventRecord, (Handle, Handle))                                                \
    CALL(synchronize_event, hipEventSynchronize, cuEventSynchronize, (Handle))                                         \
    CALL(elapsed_ms, hipEventElapsedTime, cuEventElapsedTime, (float*, Handle, Handle))

#define SPLITPLAN_COMPILER_CALLS(CALL)                                                                                 \
    CALL(create, hiprtcCreateProgram, nvrtcCreateProgram,                                                              \
         (Handle*, const char*, const char*, int, const char**, const char**))                                         \
    CALL(destroy, hiprtcDestroyProgram, nvrtcDestroyProgram, (Handle*))                                                \
    CALL(add_name, hiprtcAddNameExpression, nvrtcAddNameExpression, (Handle, const char*))                             \
    CALL(symbol_of, hiprtcGetLoweredName, nvrtcGetLoweredName, (Handle, const char*, const char**))                    \
    CALL(compile, hiprtcCompileProgram, nvrtcCompileProgram, (Handle, int, const char**))                              \
    CALL(log_size, hiprtcGetProgramLogSize, nvrtcGetProgramLogSize, (Handle, std::size_t*))                            \
    CALL(log, hiprtcGetProgramLog, nvrtcGetProgramLog, (Handle, char*))                                                \
    CALL(code_size, hiprtcGetCodeSize, nvrtcGetCUBINSize, (Handle, std::size_t*))                                      \
    CALL(code, hiprtcGetCode, nvrtcGetCUBIN, (Handle, char*))

#define SPLITPLAN_DECLARE_SHARED(name, hip, cuda, parameters) Result(*name) parameters = nullptr;
#define SPLITPLAN_BIND_SHARED(name, hip, cuda, parameters) library.bind(calls.name, vendor::choose(#hip, #cuda));

/// For the calls of one vendor, whose rows have one symbol.
#define SPLITPLAN_DECLARE(name, symbol, parameters) Result(*name) parameters = nullptr;
#define SPLITPLAN_BIND(name, symbol, parameters) library.bind(calls.name, #symbol);

// NOLINTEND(*-macro-usage, bugprone-macro-parentheses)

namespace splitplan::gpu {

using Result = int;

/// A stream, event, graph, module, kernel, context or program.
using Handle = void*;

inline constexpr Result success = 0;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr int capture_none = 0;
inline constexpr int capture_thread_local = 1;
inline constexpr int capture_relaxed = 2;

struct RuntimeCalls {
    SPLITPLAN_RUNTIME_CALLS(SPLITPLAN_DECLARE_SHARED)
};

struct CompilerCalls {
    SPLITPLAN_COMPILER_CALLS(SPLITPLAN_DECLARE_SHARED)
    const char* (*error_text)(Result) = nullptr;
};

} // namespace splitplan::gpu
