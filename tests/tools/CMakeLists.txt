# Programs that the end-to-end tests start.
add_executable(hide hide.c)
target_link_libraries(hide PRIVATE PkgConfig::SECCOMP)
add_library(hide_landlock SHARED hide_landlock.c)
set_target_properties(hide_landlock PROPERTIES OUTPUT_NAME hide)
add_library(full_tmp SHARED full_tmp.c)
add_library(casefold SHARED casefold.c)
add_executable(stream_modes stream_modes.c)

# No shim can be loaded into the static ones.
foreach(name probe random_calls searcher stress)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE Threads::Threads -static)
endforeach()
add_executable(random_calls_dynamic random_calls.c)
add_executable(waits waits.c)
target_link_libraries(waits PRIVATE Threads::Threads)
