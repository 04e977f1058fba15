# The plugins that `permwrap setup` copies, and the name under which Claude Code gets its shell.
foreach(agent pi opencode)
  configure_file(${PROJECT_SOURCE_DIR}/scripts/${agent}/permwrap.ts ${PERMWRAP_LIB}/${agent}/permwrap.ts COPYONLY)
  install(FILES ${PERMWRAP_LIB}/${agent}/permwrap.ts DESTINATION lib/permwrap/${agent})
endforeach()
file(MAKE_DIRECTORY ${PERMWRAP_LIB}/claude)
file(CREATE_LINK ../../../bin/permwrap ${PERMWRAP_LIB}/claude/permwrap-bash SYMBOLIC)
install(FILES ${PERMWRAP_LIB}/claude/permwrap-bash DESTINATION lib/permwrap/claude)
