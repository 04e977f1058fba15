pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE supervisor tls_helper PkgConfig::CRITERION)
# Criterion's macros trip these two.
target_compile_options(unit-tests PRIVATE -Wno-cast-qual -Wno-conversion)
add_test(NAME unit COMMAND unit-tests)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
