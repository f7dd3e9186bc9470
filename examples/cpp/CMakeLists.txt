cmake_minimum_required(VERSION 3.25)
project(choose_split LANGUAGES CXX)

# An installed splitplan, or with -DSPLITPLAN_GIT=URL one that is fetched and built here.
if(SPLITPLAN_GIT)
  include(FetchContent)
  set(SPLITPLAN_PLANNER_ONLY ON CACHE BOOL "")
  FetchContent_Declare(splitplan GIT_REPOSITORY "${SPLITPLAN_GIT}" GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(splitplan)
else()
  find_package(splitplan 0.2 REQUIRED COMPONENTS json)
endif()

add_executable(choose_split choose_split.cpp)
target_link_libraries(choose_split PRIVATE splitplan::json)
