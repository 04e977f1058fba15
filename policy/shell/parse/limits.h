/* How much shell text permwrap reads. */
#pragma once

/* Text past a limit is refused. The longest argument that Linux passes, 128 KiB, has no more words. */
enum { SHELL_MAX_LENGTH = 1 << 20, SHELL_MAX_WORDS = 1 << 16, SHELL_MAX_DEPTH = 100 };
