file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(shim SHARED ${sources} ${PROJECT_SOURCE_DIR}/policy/base/environment.c)
# It is loaded into musl programs too, so it may import nothing that only glibc has.
target_compile_options(shim PRIVATE -fvisibility=hidden -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS
  -fno-delete-null-pointer-checks)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  target_compile_options(shim PRIVATE -mno-outline-atomics -include ${CMAKE_CURRENT_LIST_DIR}/core/stack_guard.h)
endif()
# Fewer segments to map: every process of a run pays for each one.
target_link_options(shim PRIVATE -Wl,-z,defs,-z,noseparate-code,--gc-sections)
set_target_properties(shim PROPERTIES OUTPUT_NAME permwrap LIBRARY_OUTPUT_DIRECTORY ${PERMWRAP_LIB})
install(TARGETS shim DESTINATION lib/permwrap)
