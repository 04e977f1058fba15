option(PERMWRAP_COVERAGE "Count the lines that run, in everything but the shim" OFF)
if(PERMWRAP_COVERAGE)
  # The supervisor leaves by _exit, which would drop the counters.
  target_compile_options(hardened INTERFACE --coverage -fprofile-update=atomic -D_exit=exit)
  target_link_options(hardened INTERFACE --coverage)
endif()
