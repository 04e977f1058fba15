/* Where TLS clients find the authorities that they trust, and when they look. */
#pragma once

#include <stdbool.h>

/* The lists are separated by spaces. The first of these that exists is the system's store. */
extern const char SYSTEM_STORES[];
/* Variables that name a file of certificates. */
extern const char STORE_VARIABLES[];
/* Those that add to a client's own authorities, which no file holds. */
extern const char EXTRA_STORE_VARIABLES[];
/* Keys in tools' settings that name such a file. */
extern const char STORE_KEYS[];

enum store_use {
    STORE_IGNORED, /* the program handles it as it would any file */
    STORE_PEM,
    STORE_PEM_IF_TRUSTED, /* if it has one of the user's authorities, as certifi has; else STORE_PRIVATE */
    STORE_REPLACING,      /* if it has one of them, the program goes by it alone; else STORE_PRIVATE */
    STORE_JAVA,
    STORE_PRIVATE, /* the program's own choice of authority, or its key */
};

/* Whether a file of this name could hold certificates or a key. */
bool store_name_fits(const char *path);

struct store_reader {
    const char *program;
    const char *const *argv;
    bool closes_on_exec; /* it opens the file with O_CLOEXEC */
};

/* What a program wants with such a file. `is_known` if it is the system's, or one that the user has named. */
enum store_use store_use_of(const struct store_reader *reader, const char *called, bool is_known);
/* Whether a program reads its store only during a handshake, as Go's programs do too. */
bool store_is_read_late(const char *program, const char *mapped_files);
