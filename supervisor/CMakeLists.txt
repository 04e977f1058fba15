file(GLOB_RECURSE sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/supervisor/(main|kernel/generator/.*|helpers/(network|tls)/.*)\\.c$")
add_library(supervisor STATIC ${sources})
target_link_libraries(supervisor PUBLIC policy Threads::Threads ${CAP_LIBRARY})
target_include_directories(supervisor PRIVATE ${CAP_INCLUDE_DIRS})

add_executable(permwrap main.c)
target_link_libraries(permwrap PRIVATE supervisor)
add_dependencies(permwrap shim)
target_link_options(permwrap PRIVATE -pie -Wl,--gc-sections)
set_target_properties(permwrap PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PERMWRAP_BIN})
add_custom_command(TARGET permwrap POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink permwrap ${PERMWRAP_BIN}/permwrap-bash)
install(TARGETS permwrap DESTINATION bin)
install(FILES ${PERMWRAP_BIN}/permwrap-bash DESTINATION bin)

# A folder with files of its own to embed or install says so in a build.cmake.
file(GLOB parts CONFIGURE_DEPENDS */build.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
