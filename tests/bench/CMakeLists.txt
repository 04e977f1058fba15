add_executable(decisions-bench EXCLUDE_FROM_ALL decisions.c)
target_link_libraries(decisions-bench PRIVATE supervisor)
