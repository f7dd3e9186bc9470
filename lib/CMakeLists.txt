splitplan_library(plan FOLDERS base plan cost ops planner EXCLUDE "^base/host/|/reference/" PUBLIC fmt::fmt)
splitplan_library(json FOLDERS format PUBLIC splitplan::plan nlohmann_json::nlohmann_json)
splitplan_embed(splitplan_json embedded_profiles "${PROJECT_SOURCE_DIR}/configs/devices" "*.json")

if(SPLITPLAN_PLANNER_ONLY)
  return()
endif()

# One target a layer from here on, in the order that scripts/check_includes.py holds includes to.
splitplan_library(host FOLDERS base/host PUBLIC splitplan::plan PRIVATE Threads::Threads)
splitplan_library(reference FOLDERS reference ops/*/reference PUBLIC splitplan::host)

splitplan_library(runtime FOLDERS runtime EXCLUDE "^runtime/(gpu|emulator)/" PUBLIC splitplan::json splitplan::host
                  PRIVATE ${CMAKE_DL_LIBS})
splitplan_embed(splitplan_runtime embedded_kernels "${PROJECT_SOURCE_DIR}/kernels" "*.hpp")

splitplan_library(measure FOLDERS measure PUBLIC splitplan::runtime splitplan::reference PRIVATE benchmark::benchmark)
splitplan_embed(splitplan_measure embedded_suites "${PROJECT_SOURCE_DIR}/configs/suites" "*.jsonl")

# The store is apart from the rest of tune, so that the C API can read one and link nothing that measures.
splitplan_library(store FOLDERS tune/store PUBLIC splitplan::runtime PRIVATE SQLite3::SQLite3)
splitplan_library(tune FOLDERS tune EXCLUDE "^tune/(store|user/muparser)/" PUBLIC splitplan::measure splitplan::store)

# muParser brings OpenMP's runtime with it, so it is loaded only when a kernel file is read.
find_package(muparser 2.3 REQUIRED)
splitplan_module(formulas tune/user/muparser/formula.cpp)
target_link_libraries(splitplan_formulas PRIVATE muparser::muparser)
install(TARGETS splitplan_formulas DESTINATION lib/splitplan)

splitplan_library(output FOLDERS output PUBLIC splitplan::tune)
splitplan_embed(splitplan_output embedded_report_files "${PROJECT_SOURCE_DIR}/lib/output/report/page" "*")

foreach(hashing runtime output)
  target_include_directories(splitplan_${hashing} SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
  target_compile_definitions(splitplan_${hashing} PRIVATE XXH_INLINE_ALL)
endforeach()

splitplan_library(models FOLDERS models PUBLIC splitplan::json)

# libsplitplan.so exports the C API and nothing else, so it cannot clash with its host program's libraries.
add_library(splitplan_c SHARED api/batch_programs.cpp api/c_api.cpp api/tensors.cpp)
add_library(splitplan::splitplan ALIAS splitplan_c)
splitplan_configure(splitplan_c)
target_link_libraries(splitplan_c PRIVATE splitplan::store)
target_include_directories(splitplan_c SYSTEM PRIVATE "${DLPACK_INCLUDE_DIR}")
target_link_options(splitplan_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/splitplan.map")
add_dependencies(splitplan_c splitplan_modules)
set_target_properties(splitplan_c PROPERTIES OUTPUT_NAME splitplan LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
                                             EXPORT_NAME splitplan INTERFACE_COMPILE_FEATURES "")
splitplan_guest_search_path(splitplan_c $ORIGIN/splitplan)
