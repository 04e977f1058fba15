/*
 * The build includes this in every file of the shim on arm64, where the stack protector reads a variable that
 * glibc's loader defines. An ordinary reference would make the shim depend on that loader, which a musl
 * program cannot load. A weak one adds no dependency, and binds to the variable of whichever libc is there.
 */
#pragma once

__asm__(".weak __stack_chk_guard");
