file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(splitplan ${sources})
splitplan_configure(splitplan)
target_link_libraries(splitplan PRIVATE splitplan::bench $<TARGET_NAME_IF_EXISTS:splitplan::tune> $<TARGET_NAME_IF_EXISTS:splitplan::report> CLI11::CLI11)
add_dependencies(splitplan splitplan_modules)
set_target_properties(splitplan PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
                                           INSTALL_RPATH "$ORIGIN/../lib/splitplan")
install(TARGETS splitplan DESTINATION bin)
