# Read before project() when pip builds a wheel. What the machine lacks comes from conda-forge into pip's build folder,
# so that installing a package changes neither the system nor the checkout.

set(tools "${CMAKE_BINARY_DIR}/tools")
set(scripts "${CMAKE_CURRENT_SOURCE_DIR}/scripts")

# pyproject.toml asks for py-rattler, which stands in for conda on a machine that has none.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import rattler" RESULT_VARIABLE lacks_rattler ERROR_QUIET)
if(NOT lacks_rattler)
  file(WRITE "${tools}/client/conda" "#!/bin/sh\nexec \"$SPLITPLAN_PYTHON\" scripts/conda.py \"$@\"\n")
  file(CHMOD "${tools}/client/conda" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
set(environment "${CMAKE_COMMAND}" -E env "PATH=$ENV{PATH}:${cmake_folder}:${tools}/client" "SPLITPLAN_TOOLS=${tools}"
                "SPLITPLAN_PYTHON=${Python_EXECUTABLE}" SPLITPLAN_APT=no)
if(NOT EXISTS "${Python_INCLUDE_DIR}/Python.h")
  set(header_level python)
endif()
execute_process(COMMAND ${environment} bash "${scripts}/setup" ${header_level} COMMAND_ERROR_IS_FATAL ANY)

execute_process(COMMAND ${environment} bash -c [[source "$1" && printf '%s;%s' "$CXX" "${CMAKE_PREFIX_PATH//:/;}"]] - "${scripts}/environment"
                OUTPUT_VARIABLE prefixes COMMAND_ERROR_IS_FATAL ANY)
list(POP_FRONT prefixes compiler)
set(ENV{CXX} "${compiler}")
# The libraries that scripts/setup saw come before those of a conda environment, which may need another compiler.
list(PREPEND CMAKE_PREFIX_PATH ${prefixes} /usr/local /usr)

if(EXISTS "${tools}/toolchain/bin/c++") # As in the preset `package`.
  set(CMAKE_MODULE_LINKER_FLAGS_INIT "-static-libstdc++ -Wl,-Bsymbolic")
  set(CMAKE_SHARED_LINKER_FLAGS_INIT -static-libstdc++)
endif()

# The module uses the stable ABI, so the headers of another Python do as well.
if(header_level)
  find_program(python_config python3-config HINTS "${tools}/test/bin" REQUIRED)
  string(REGEX REPLACE "-config$" "" Python_EXECUTABLE "${python_config}")
  unset(Python_INCLUDE_DIR CACHE)
endif()
