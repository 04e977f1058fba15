/* The names that a run was allowed to look up, and the addresses that they led to. */
#pragma once

#include <pthread.h>

#include "policy/base/table.h"

/* A zeroed book is empty. */
struct book {
    pthread_mutex_t lock;
    struct arena arena;
    struct table names;
    struct table addresses;
};

void book_add_name(struct book *book, const char *name);
bool book_has_name(struct book *book, const char *name);
void book_add_address(struct book *book, const char *address, const char *name);
/* The names of an address, latest first, or else those in /etc/hosts. Returns their number. */
size_t book_names_of(struct book *book, struct arena *arena, const char *address, const char ***ret_names);
/* Whether /etc/hosts has the name, and for loopback only. */
bool book_is_loopback_alias(struct arena *arena, const char *name);
