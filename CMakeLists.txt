cmake_minimum_required(VERSION 3.25)
project(splitplan VERSION 0.3.0 DESCRIPTION "Plans, runs and times split GPU kernels" LANGUAGES CXX)

option(SPLITPLAN_PLANNER_ONLY "Build just splitplan::plan and splitplan::json, which need only fmt and nlohmann_json" OFF)
option(SPLITPLAN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SPLITPLAN_FUZZ "Link the fuzzers; the preset `fuzz` has the flags for it" OFF)
option(SPLITPLAN_WERROR "Treat warnings as errors" OFF)
option(SPLITPLAN_BUNDLE "Install the shared libraries that splitplan uses too, so that the tree runs on other machines" ON)
set(SPLITPLAN_EMULATOR_CXX c++ CACHE STRING "The compiler that the emulator runs unless SPLITPLAN_CXX is set")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
include(cmake/targets.cmake)

if(SPLITPLAN_PLANNER_ONLY)
  add_subdirectory(lib)
  include(cmake/install.cmake)
  return()
endif()

find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(SQLite3 3.34 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3) # Its name in older versions of CMake.
endif()
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

add_custom_target(splitplan_modules)
include(cmake/backends.cmake)
add_subdirectory(lib)
add_subdirectory(app)
include(cmake/install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/packages.cmake)
endif()

if(SPLITPLAN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
