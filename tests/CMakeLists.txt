find_package(doctest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(splitplan_test_support OBJECT ${support_sources})
splitplan_configure(splitplan_test_support)
target_include_directories(splitplan_test_support PUBLIC .)
target_link_libraries(splitplan_test_support PUBLIC splitplan::bench doctest::doctest)

# A test program from the sources of some folders. It lies in bin/, from where the backends are found.
function(splitplan_test_program name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name} ${sources})
  splitplan_configure(${name})
  target_link_libraries(${name} PRIVATE splitplan_test_support)
  add_dependencies(${name} splitplan_modules)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

splitplan_test_program(kernel_tests kernels)
foreach(target wave32 wave64 gpu)
  add_test(NAME kernels-${target} COMMAND kernel_tests)
  set_tests_properties(kernels-${target} PROPERTIES ENVIRONMENT SPLITPLAN_TEST_TARGET=${target} SKIP_RETURN_CODE 77)
endforeach()
