# The Python package. python/ in the build tree can be imported as it is, and the component `python` makes an installed
# tree the package's folder in a wheel.

set(package "${PROJECT_BINARY_DIR}/python/splitplan")
list(GET Python_INCLUDE_DIRS 0 python_headers)

add_library(splitplan_python MODULE "${PROJECT_SOURCE_DIR}/lib/api/python_module.cpp")
splitplan_configure(splitplan_python)
target_link_libraries(splitplan_python PRIVATE splitplan::splitplan)
target_link_options(splitplan_python PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(splitplan_python PRIVATE Py_LIMITED_API=0x030A0000)
target_include_directories(splitplan_python SYSTEM PRIVATE "${python_headers}" "${DLPACK_INCLUDE_DIR}")
# Debian's pyconfig.h includes one from the folder above, which conda-forge's compiler would not search.
target_compile_options(splitplan_python PRIVATE "-idirafter${python_headers}/..")
set_target_properties(splitplan_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                                                  LIBRARY_OUTPUT_DIRECTORY "${package}")
splitplan_guest_search_path(splitplan_python $ORIGIN/lib)

file(MAKE_DIRECTORY "${package}")
file(GLOB python_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/python/splitplan/*.*")
foreach(part IN LISTS python_sources ITEMS "${PROJECT_BINARY_DIR}/bin" "${PROJECT_BINARY_DIR}/lib")
  cmake_path(GET part FILENAME name)
  file(CREATE_LINK "${part}" "${package}/${name}" SYMBOLIC)
endforeach()

install(TARGETS splitplan_python DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
# As in bundle.cmake.
install(CODE [[file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/_native.abi3.so" NEW_RPATH "$ORIGIN/lib")]]
        COMPONENT python EXCLUDE_FROM_ALL)
