# The backend modules. Each GPU one is built if its toolkit is found.

set(runtime "${PROJECT_SOURCE_DIR}/lib/runtime")
set(SPLITPLAN_GPU_SOURCES "${runtime}/gpu/gpu.cpp" "${runtime}/gpu/compiler.cpp")

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
splitplan_module(emulator "${runtime}/emulator/block.cpp" "${runtime}/emulator/emulator.cpp"
                 "${runtime}/emulator/host_compiler.cpp")
target_link_libraries(splitplan_emulator PRIVATE splitplan::io Boost::context)
install(TARGETS splitplan_emulator DESTINATION lib/splitplan)

# HIP's own CMake package wants its compiler as well; the headers and libraries are all that is needed here.
if(SPLITPLAN_HIP)
  set(rocm_roots ${ROCM_PATH} $ENV{ROCM_PATH} /opt/rocm)
  find_path(HIP_INCLUDE_DIR hip/hiprtc.h HINTS ${rocm_roots} PATH_SUFFIXES include)
  find_path(COMGR_INCLUDE_DIR amd_comgr.h HINTS ${rocm_roots} PATH_SUFFIXES include/amd_comgr include amd_comgr)
  find_library(HIP_LIBRARY amdhip64 HINTS ${rocm_roots} PATH_SUFFIXES lib)
  find_library(COMGR_LIBRARY amd_comgr HINTS ${rocm_roots} PATH_SUFFIXES lib)
endif()

function(splitplan_hip_module name hip_library comgr_library)
  splitplan_module(${name} ${SPLITPLAN_GPU_SOURCES})
  # Early releases of HIP 5 have hiprtc inside the runtime.
  get_filename_component(directory "${hip_library}" DIRECTORY)
  find_library(hiprtc_library hiprtc PATHS "${directory}" NO_DEFAULT_PATH NO_CACHE)
  target_compile_definitions(splitplan_${name} PRIVATE __HIP_PLATFORM_AMD__)
  target_include_directories(splitplan_${name} SYSTEM PRIVATE "${HIP_INCLUDE_DIR}" "${COMGR_INCLUDE_DIR}")
  target_link_libraries(splitplan_${name} PRIVATE $<$<BOOL:${hiprtc_library}>:${hiprtc_library}> "${hip_library}"
                                                  "${comgr_library}")
endfunction()

if(SPLITPLAN_HIP AND HIP_INCLUDE_DIR AND COMGR_INCLUDE_DIR AND HIP_LIBRARY AND COMGR_LIBRARY)
  splitplan_hip_module(hip "${HIP_LIBRARY}" "${COMGR_LIBRARY}")
  install(TARGETS splitplan_hip DESTINATION lib/splitplan)
  message(STATUS "splitplan: hip backend from ${HIP_LIBRARY}")
else()
  message(STATUS "splitplan: no hip backend (install ROCm or libamdhip64-dev, or set ROCM_PATH)")
endif()

# Likewise FindCUDAToolkit wants nvcc.
if(SPLITPLAN_CUDA)
  set(cuda_roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_PATH} $ENV{CUDA_HOME} /usr/local/cuda)
  set(cuda_target "targets/${CMAKE_SYSTEM_PROCESSOR}-linux")
  find_path(CUDA_INCLUDE_DIR nvrtc.h HINTS ${cuda_roots} PATH_SUFFIXES include ${cuda_target}/include)
  find_library(CUDART_LIBRARY cudart_static HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib ${cuda_target}/lib)
  find_library(NVRTC_LIBRARY nvrtc HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib ${cuda_target}/lib)
  if(EXISTS "${CUDA_INCLUDE_DIR}/cuda_runtime_api.h")
    file(STRINGS "${CUDA_INCLUDE_DIR}/cuda_runtime_api.h" cuda_loads_libraries REGEX "cudaLibraryLoadData\\(")
  endif()
endif()

if(cuda_loads_libraries AND CUDART_LIBRARY AND NVRTC_LIBRARY)
  splitplan_module(cuda ${SPLITPLAN_GPU_SOURCES})
  target_compile_definitions(splitplan_cuda PRIVATE SPLITPLAN_CUDA)
  target_include_directories(splitplan_cuda SYSTEM PRIVATE "${CUDA_INCLUDE_DIR}")
  target_link_libraries(splitplan_cuda PRIVATE "${CUDART_LIBRARY}" "${NVRTC_LIBRARY}" Threads::Threads rt)
  install(TARGETS splitplan_cuda DESTINATION lib/splitplan)
  message(STATUS "splitplan: cuda backend from ${NVRTC_LIBRARY}")
else()
  message(STATUS "splitplan: no cuda backend (install CUDA 12.8 or later, or set CUDAToolkit_ROOT)")
endif()
