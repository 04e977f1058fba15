# What is installed besides the program, and the packages that `cpack` builds from it all.
set(here ${CMAKE_CURRENT_LIST_DIR})

configure_file(${here}/permwrap.1 permwrap.1 @ONLY)
file(ARCHIVE_CREATE OUTPUT ${PROJECT_BINARY_DIR}/permwrap.1.gz PATHS ${PROJECT_BINARY_DIR}/permwrap.1
  FORMAT raw COMPRESSION GZip)
install(FILES ${PROJECT_BINARY_DIR}/permwrap.1.gz DESTINATION share/man/man1)

install(FILES ${here}/permwrap.bash DESTINATION share/bash-completion/completions RENAME permwrap)
install(FILES ${here}/permwrap.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh looks in the first folder below /usr, and other builds in the second.
install(FILES ${here}/permwrap.zsh DESTINATION share/zsh/vendor-completions RENAME _permwrap)
install(FILES ${here}/permwrap.zsh DESTINATION share/zsh/site-functions RENAME _permwrap)

install(FILES docs/config.schema.json DESTINATION share/permwrap)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/permwrap)
install(FILES LICENSE DESTINATION share/doc/permwrap RENAME copyright)
# libcap is linked into the program, so its notice must go along.
install(FILES ${here}/libcap.copyright DESTINATION share/doc/permwrap)
install(DIRECTORY docs DESTINATION share/doc/permwrap)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "the permwrap authors")
set(CPACK_PACKAGE_FILE_NAME permwrap-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Runs a coding agent or a command under an allow / ask / deny policy, enforced with\nseccomp and Landlock, and can undo what it changed.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
