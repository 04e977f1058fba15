# The audit page's style and script are assembled into the program.
set(page ${CMAKE_CURRENT_LIST_DIR}/show/page)
set_source_files_properties(${page}.c PROPERTIES
  COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_LIST_DIR}/show
  OBJECT_DEPENDS "${page}.css;${page}.js")
