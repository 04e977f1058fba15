cmake_minimum_required(VERSION 3.22)
project(permwrap VERSION 0.2.0 DESCRIPTION "A sandbox for coding agents" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(BUILD_TESTING "Build the tests (needs Criterion)" ON)
option(PERMWRAP_WERROR "Treat warnings as errors; turn it off for a compiler that warns of more" ON)
set(PERMWRAP_SANITIZE "" CACHE STRING "Value for -fsanitize=, applied to everything but the shim")

# The build tree has the layout of an installed copy, so the program finds its files the same way in both.
set(PERMWRAP_BIN ${PROJECT_BINARY_DIR}/bin)
set(PERMWRAP_LIB ${PROJECT_BINARY_DIR}/lib/permwrap)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(CAP REQUIRED libcap)
# The static library comes first, because loading one more shared library would slow every start.
find_library(CAP_LIBRARY NAMES libcap.a cap HINTS ${CAP_LIBRARY_DIRS} ${CAP_LIBDIR} REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE PERMWRAP_VERSION="${PROJECT_VERSION}")
add_compile_options(
  $<$<BOOL:${PERMWRAP_WERROR}>:-Werror> -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wvla -Wundef -Wcast-qual -Wwrite-strings
  -Wswitch-enum -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough
  -ffunction-sections -fdata-sections -fstack-protector-strong -fstack-clash-protection
  "$<$<C_COMPILER_ID:GNU>:-Wlogical-op;-Wduplicated-cond>")
set(fortify_level 2)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  set(fortify_level 3)
  # clang 14 rejects this flag, so scripts/lint takes it out of what clang-tidy reads.
  add_compile_options(-ftrivial-auto-var-init=zero)
endif()
add_link_options(-Wl,-z,relro,-z,now,-z,noexecstack,--as-needed)

# What every target but the shim gets: the shim is loaded into other programs, musl ones included.
add_library(hardened INTERFACE)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(hardened INTERFACE -fcf-protection)
endif()
if(PERMWRAP_SANITIZE)
  target_compile_options(hardened INTERFACE -g -fsanitize=${PERMWRAP_SANITIZE} -fno-sanitize-recover=all)
  # gcc's shared runtimes refuse to follow a preloaded library, and one of them ignores log_path.
  target_link_options(hardened INTERFACE -fsanitize=${PERMWRAP_SANITIZE}
    "$<$<C_COMPILER_ID:GNU>:-static-libasan;-static-libubsan;-static-libtsan>")
  if(PERMWRAP_SANITIZE MATCHES address)
    target_compile_definitions(hardened INTERFACE PERMWRAP_ASAN)
  endif()
else()
  target_compile_options(hardened INTERFACE "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=${fortify_level}>")
endif()

add_subdirectory(policy)
add_subdirectory(preload)
add_subdirectory(supervisor)
include(scripts/package/package.cmake)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
