# When cross-compiling, CMAKE_CROSSCOMPILING_EMULATOR runs the generator.
add_executable(generate_filters
  kernel/generator/generate_filters.c kernel/generator/parser_calls.c kernel/generator/searcher_calls.c
  kernel/syscalls.c ${PROJECT_SOURCE_DIR}/policy/base/text.c ${PROJECT_SOURCE_DIR}/policy/base/arena.c)
target_link_libraries(generate_filters PRIVATE PkgConfig::SECCOMP)
add_custom_command(OUTPUT filters.c COMMAND generate_filters filters.c DEPENDS generate_filters)
target_sources(supervisor PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/filters.c)
