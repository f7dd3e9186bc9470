find_package(doctest REQUIRED)
find_program(SPLITPLAN_OBJDUMP NAMES llvm-objdump-22 llvm-objdump-21 llvm-objdump-20 llvm-objdump-19 llvm-objdump-18
                                     llvm-objdump-17 llvm-objdump)

find_program(SPLITPLAN_NVDISASM nvdisasm HINTS "${PROJECT_SOURCE_DIR}/build/tools/sass/bin")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(splitplan_test_support OBJECT ${support_sources})
splitplan_configure(splitplan_test_support)
target_include_directories(splitplan_test_support PUBLIC .)
target_link_libraries(splitplan_test_support PUBLIC splitplan::output splitplan::models doctest::doctest)
target_compile_definitions(splitplan_test_support PUBLIC SPLITPLAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           SPLITPLAN_BUILD_DIR="${PROJECT_BINARY_DIR}" SPLITPLAN_OBJDUMP="${SPLITPLAN_OBJDUMP}"
                           SPLITPLAN_NVDISASM="${SPLITPLAN_NVDISASM}")

# A test program from the sources under some folders. It lies in bin/, from where the backends are found.
function(splitplan_test_program name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name} ${sources})
  splitplan_configure(${name})
  target_link_libraries(${name} PRIVATE splitplan_test_support)
  add_dependencies(${name} splitplan_modules)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

# Tests keep their compiled kernels in the build tree, and exit with 77 where they cannot run.
function(splitplan_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  list(PREPEND arg_ENVIRONMENT "SPLITPLAN_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache" SPLITPLAN_DEVICE= SPLITPLAN_BACKEND=)
  if(EXISTS "${SPLITPLAN_TEST_CUDA}")
    list(APPEND arg_ENVIRONMENT "CUDA_HOME=${SPLITPLAN_TEST_CUDA}")
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${arg_ENVIRONMENT}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

# One test for each *_test.cpp of a program, named after the file, so that they share the cores and each is short.
function(splitplan_test_files program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SUFFIX" "ENVIRONMENT")
  get_target_property(sources ${program} SOURCES)
  list(FILTER sources INCLUDE REGEX "_test.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(RELATIVE_PATH source)
    string(REPLACE _test.cpp "${arg_SUFFIX}" name ${source})
    splitplan_test(${name} COMMAND ${program} --test-suite-exclude=large --source-file=*/tests/${source}
                   ENVIRONMENT ${arg_ENVIRONMENT})
  endforeach()
endfunction()

function(splitplan_can_import result python)
  execute_process(COMMAND "${python}" -c "import importlib.metadata as m; m.version('${module}')" RESULT_VARIABLE status ERROR_QUIET)
  if(status)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# A script, run by a Python that has the module, with the built tool on the path.
function(splitplan_python_test name module)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMMAND;ENVIRONMENT")
  find_program(python python3 HINTS "${PROJECT_SOURCE_DIR}/build/tools/torch/bin" VALIDATOR splitplan_can_import NO_CACHE)
  if(python)
    splitplan_test(${name} COMMAND "${python}" ${arg_COMMAND} ENVIRONMENT ${arg_ENVIRONMENT})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
  else()
    splitplan_test(${name} COMMAND sh -c "echo 'skipped: no Python has ${module}' && exit 77")
  endif()
endfunction()

splitplan_test_program(kernel_tests kernels)
foreach(target wave32 wave64)
  splitplan_test_files(kernel_tests SUFFIX -${target} ENVIRONMENT SPLITPLAN_TEST_TARGET=${target})
endforeach()
splitplan_test(kernels-gpu COMMAND kernel_tests --test-suite-exclude=large ENVIRONMENT SPLITPLAN_TEST_TARGET=gpu)
splitplan_test(kernels-gpu-large COMMAND kernel_tests --test-suite=large ENVIRONMENT SPLITPLAN_TEST_TARGET=gpu)

# The emulated kernels alone are built with sanitizers, whose runtime must come first in the process.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libasan.so OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.so OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  splitplan_test(kernels-sanitized COMMAND kernel_tests "--test-case=random shapes*,gemm: staged scales*"
                 ENVIRONMENT "LD_PRELOAD=${asan}:${runtime}" ASAN_OPTIONS=detect_leaks=0 SPLITPLAN_TEST_SEED=3 SPLITPLAN_TEST_CASES=60
                             "SPLITPLAN_CXX=${CMAKE_CXX_COMPILER} -fsanitize=address,undefined -fno-sanitize-recover=all")
endif()

splitplan_test_program(library_tests api base format measure ops output plan planner reference runtime tune)
target_link_libraries(library_tests PRIVATE splitplan::splitplan)
target_include_directories(library_tests SYSTEM PRIVATE "${DLPACK_INCLUDE_DIR}")
splitplan_test_files(library_tests)

splitplan_test_program(cli_tests cli)
add_subdirectory(toy)
add_dependencies(cli_tests splitplan splitplan_c splitplan_toy)
splitplan_test_files(cli_tests)

splitplan_test(package COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/package/install_and_move" "${PROJECT_BINARY_DIR}")

# The test above builds this example; here it is only shown to the warnings and the linter.
add_library(example_cpp OBJECT ../examples/cpp/choose_split.cpp)
splitplan_configure(example_cpp)
target_link_libraries(example_cpp PRIVATE splitplan::json)

add_subdirectory(python)
splitplan_python_test(schemas jsonschema COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/schemas/schemas_test.py")
splitplan_test(includes COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/scripts/check_includes_test.py")
splitplan_test(setup COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/scripts/setup_test.py")

# A distribution's HIP may predate gfx942, so SPLITPLAN_SECOND_HIP names the root of a later ROCm. SPLITPLAN_TEST_CUDA
# names a CUDA for a machine that has none.
splitplan_test_program(compile_tests compile)
if(EXISTS "${SPLITPLAN_SECOND_HIP}/lib/libhiprtc.so")
  set(newest_hip "ROCM_PATH=${SPLITPLAN_SECOND_HIP}" "LD_LIBRARY_PATH=${SPLITPLAN_SECOND_HIP}/lib") # It brings its own C++ runtime.
endif()
function(splitplan_compile_test name device backend)
  set(options --test-suite=architecture)
  if(name MATCHES "^(gfx90a-system|gfx942|gfx1100|sm_90a)$") # All tests; the others take too long to repeat everywhere.
    set(options "")
  endif()
  splitplan_test(compile-${name} COMMAND compile_tests ${options}
                 ENVIRONMENT SPLITPLAN_TEST_DEVICE=${device} SPLITPLAN_TEST_BACKEND=${backend} ${ARGN})
endfunction()
splitplan_compile_test(gfx90a-system mi210 hip)
file(GLOB profiles CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/configs/devices/*.json")
foreach(profile IN LISTS profiles)
  file(READ "${profile}" text)
  string(JSON architecture GET "${text}" architecture)
  string(JSON device GET "${text}" name)
  if(TEST compile-${architecture})
    continue()
  elseif(architecture MATCHES "^sm_")
    splitplan_compile_test(${architecture} ${device} cuda)
  elseif(architecture STREQUAL "gfx950") # It came after ROCm 6.3.
    splitplan_compile_test(${architecture} ${device} clang)
  else()
    splitplan_compile_test(${architecture} ${device} hip ${newest_hip})
  endif()
endforeach()

add_subdirectory(abi)

# It stands in for either vendor's libraries, under whatever name a test copies it to.
add_library(mock_runtime MODULE mock/idle_calls.cpp mock/runtime.cpp)
splitplan_configure(mock_runtime)
target_link_libraries(mock_runtime PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(mock_runtime PROPERTIES CXX_VISIBILITY_PRESET default)
add_dependencies(cli_tests mock_runtime)

# Its times mean something in a release build only, so the test just sees that it runs.
add_executable(planning_benchmark speed/planning.cpp)
splitplan_configure(planning_benchmark)
target_link_libraries(planning_benchmark PRIVATE splitplan::json benchmark::benchmark)
set_target_properties(planning_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
splitplan_test(planning-benchmark COMMAND planning_benchmark --benchmark_min_time=0.001)

# It needs a GPU; docs/emit.md says how to run it.
add_executable(emitted_benchmark speed/emitted.cpp)
splitplan_configure(emitted_benchmark)
target_link_libraries(emitted_benchmark PRIVATE splitplan::output ${CMAKE_DL_LIBS})
set_target_properties(emitted_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_subdirectory(fuzz)
