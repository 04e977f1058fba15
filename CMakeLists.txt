cmake_minimum_required(VERSION 3.22)
project(permwrap VERSION 0.1.1 DESCRIPTION "A sandbox for the shell commands of coding agents" LANGUAGES C)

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

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE PERMWRAP_VERSION="${PROJECT_VERSION}")
add_compile_options(
  $<$<BOOL:${PERMWRAP_WERROR}>:-Werror> -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wvla -Wundef -Wcast-qual -Wwrite-strings
  -Wswitch-enum -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough
  -ffunction-sections -fdata-sections
  "$<$<C_COMPILER_ID:GNU>:-Wlogical-op;-Wduplicated-cond>")
add_link_options(-Wl,-z,relro,-z,now,-z,noexecstack,--as-needed)

# What every target but the shim gets: the shim is loaded into other programs, musl ones included.
add_library(hardened INTERFACE)
target_compile_options(hardened INTERFACE -fstack-protector-strong -fstack-clash-protection)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(hardened INTERFACE -fcf-protection)
endif()
if(PERMWRAP_SANITIZE)
  target_compile_options(hardened INTERFACE -g -fsanitize=${PERMWRAP_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(hardened INTERFACE -fsanitize=${PERMWRAP_SANITIZE})
else()
  target_compile_options(hardened INTERFACE "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()

add_subdirectory(policy)
add_subdirectory(preload)
add_subdirectory(supervisor)
include(scripts/package/package.cmake)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
