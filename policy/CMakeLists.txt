file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(policy STATIC ${sources})
target_link_libraries(policy PUBLIC hardened PkgConfig::CJSON)
