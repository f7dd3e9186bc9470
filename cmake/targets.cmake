# Helpers that the targets of this project share.

include("${CMAKE_CURRENT_LIST_DIR}/batches.cmake")

function(splitplan_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_definitions(${target} PUBLIC SPLITPLAN_VERSION="${PROJECT_VERSION}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}>"
                                              $<INSTALL_INTERFACE:include>)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local> -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
                                           -Wno-missing-field-initializers $<$<BOOL:${SPLITPLAN_WERROR}>:-Werror>)
  # GCC raises these falsely inside the standard library, as its inlining happens to fall.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-maybe-uninitialized;-Wno-restrict>"
                                           "$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow;-Wno-stringop-overread>")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  if(CMAKE_UNITY_BUILD)
    splitplan_batch(${target})
  endif()
endfunction()

# The static library splitplan::<name>, from the sources under some FOLDERS of lib, less those that match EXCLUDE.
function(splitplan_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "FOLDERS;PUBLIC;PRIVATE")
  list(TRANSFORM arg_FOLDERS REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/lib/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/lib" ${patterns})
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  add_library(splitplan_${name} STATIC ${sources})
  add_library(splitplan::${name} ALIAS splitplan_${name})
  splitplan_configure(splitplan_${name})
  set_target_properties(splitplan_${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(splitplan_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# The build tree is laid out as the installed one, so one search path serves both. Otherwise CMake would pad the path
# with empty entries, which stand for the working directory.
function(splitplan_search_path target path)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${path}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# The same for a library that a host program loads. With RPATH in place of RUNPATH, the loader also searches the host's
# own path. So a conda Python gets its own C++ runtime, and not an older one on which PyTorch would then fail.
function(splitplan_guest_search_path target path)
  splitplan_search_path(${target} "${path}")
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endfunction()

# A backend, which is loaded from lib/splitplan on first use.
function(splitplan_module name)
  add_library(splitplan_${name} MODULE ${ARGN})
  splitplan_configure(splitplan_${name})
  target_link_libraries(splitplan_${name} PRIVATE splitplan::plan ${CMAKE_DL_LIBS})
  target_link_options(splitplan_${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(splitplan_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/splitplan")
  splitplan_search_path(splitplan_${name} $ORIGIN)
  add_dependencies(splitplan_modules splitplan_${name})
endfunction()

function(splitplan_embed target name root pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/${pattern}")
  list(TRANSFORM files PREPEND "${root}/" OUTPUT_VARIABLE paths)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DROOT=${root}" "-DFILES=${files}" "-DOUTPUT=${output}" -P
            "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    DEPENDS ${paths} "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
