# The network helper is a program of its own, so that only a run that needs it loads its libraries.
# Debian 12 ships llhttp as source files; elsewhere it is a library.
pkg_check_modules(LLHTTP QUIET IMPORTED_TARGET libllhttp)
if(LLHTTP_FOUND)
  add_library(llhttp INTERFACE)
  target_link_libraries(llhttp INTERFACE PkgConfig::LLHTTP)
else()
  find_path(LLHTTP_SOURCES llhttp.c PATHS /usr/share/llhttp REQUIRED)
  find_path(LLHTTP_HEADERS llhttp.h PATHS /usr/share/include/llhttp REQUIRED)
  add_library(llhttp STATIC ${LLHTTP_SOURCES}/llhttp.c ${LLHTTP_SOURCES}/api.c ${LLHTTP_SOURCES}/http.c)
  target_include_directories(llhttp SYSTEM PUBLIC ${LLHTTP_HEADERS})
  target_compile_options(llhttp PRIVATE -w)
  target_link_libraries(llhttp PRIVATE hardened)
  install(FILES /usr/share/doc/node-llhttp/copyright DESTINATION share/doc/permwrap RENAME llhttp.copyright OPTIONAL)
endif()

file(GLOB helper_sources CONFIGURE_DEPENDS helpers/network/*.c)
list(FILTER helper_sources EXCLUDE REGEX "/main\\.c$")
add_library(network_helper STATIC ${helper_sources})
target_link_libraries(network_helper PUBLIC supervisor llhttp resolv)

# So is the TLS helper: no other process of permwrap's loads OpenSSL.
pkg_check_modules(OPENSSL REQUIRED IMPORTED_TARGET openssl>=3)
pkg_check_modules(NGHTTP2 REQUIRED IMPORTED_TARGET libnghttp2)
file(GLOB helper_sources CONFIGURE_DEPENDS helpers/tls/*.c)
list(FILTER helper_sources EXCLUDE REGEX "/main\\.c$")
add_library(tls_helper STATIC ${helper_sources})
target_link_libraries(tls_helper PUBLIC network_helper PkgConfig::OPENSSL PkgConfig::NGHTTP2)

foreach(helper network tls)
  add_executable(permwrap-${helper} helpers/${helper}/main.c)
  target_link_libraries(permwrap-${helper} PRIVATE ${helper}_helper)
  target_link_options(permwrap-${helper} PRIVATE -pie -Wl,--gc-sections)
  set_target_properties(permwrap-${helper} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PERMWRAP_LIB})
  add_dependencies(permwrap permwrap-${helper})
  install(TARGETS permwrap-${helper} DESTINATION lib/permwrap)
endforeach()

# What variables such as NODE_EXTRA_CA_CERTS name. The monitor adds the run's authority when it is opened.
file(WRITE ${PERMWRAP_LIB}/authority.pem "")
install(FILES ${PERMWRAP_LIB}/authority.pem DESTINATION lib/permwrap)
