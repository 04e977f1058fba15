#include "supervisor/monitor/sockets/hosts/book.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/rules/host.h"

enum { MAX_ENTRIES = 1 << 14, NAMES_PER_ADDRESS = 16 };

struct names {
    const char *latest[NAMES_PER_ADDRESS];
};

/* A full book starts over. A connection whose name is forgotten is judged by its address. */
static const char *keep_name(struct book *book, const char *name) {
    if (book->names.count + book->addresses.count >= MAX_ENTRIES) {
        arena_free(&book->arena);
        book->arena = (struct arena){0};
        book->names = book->addresses = (struct table){0};
    }
    return table_put(&book->names, &book->arena, name)->key;
}

void book_add_name(struct book *book, const char *name) {
    pthread_mutex_lock(&book->lock);
    keep_name(book, name);
    pthread_mutex_unlock(&book->lock);
}

bool book_has_name(struct book *book, const char *name) {
    pthread_mutex_lock(&book->lock);
    bool found = table_find(&book->names, name) != NULL;
    pthread_mutex_unlock(&book->lock);
    return found;
}

void book_add_address(struct book *book, const char *address, const char *name) {
    pthread_mutex_lock(&book->lock);
    const char *kept = keep_name(book, name);
    struct table_entry *entry = table_put(&book->addresses, &book->arena, address);
    entry->value = entry->value ? entry->value : arena_alloc(&book->arena, sizeof(struct names));
    const char **latest = ((struct names *)entry->value)->latest;
    size_t place = 0;
    while (place < NAMES_PER_ADDRESS - 1 && latest[place] != kept) {
        place++;
    }
    memmove(latest + 1, latest, place * sizeof *latest);
    latest[0] = kept;
    pthread_mutex_unlock(&book->lock);
}

/* Lists the names that /etc/hosts has for an address, or the addresses that it has for a name. */
static void search_hosts_file(struct arena *arena, const char *host, const char ***found, size_t *count) {
    static const char blanks[] = " \t\r\n";
    FILE *file = fopen("/etc/hosts", "re");
    if (!file) {
        return;
    }
    struct arena scratch = {0};
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0; arena_reset(&scratch)) {
        char *rest = NULL;
        line[strcspn(line, "#")] = '\0';
        const char *word = strtok_r(line, blanks, &rest);
        const char *address = word ? host_normal(&scratch, word) : NULL;
        while (address && (word = strtok_r(NULL, blanks, &rest))) {
            const char *name = host_normal(&scratch, word);
            const char *other = same_text(host, address) ? name : same_text(host, name) ? address : NULL;
            if (other) {
                ARENA_PUSH(arena, *found, *count, arena_strdup(arena, other));
            }
        }
    }
    free(line);
    arena_free(&scratch);
    (void)fclose(file);
}

size_t book_names_of(struct book *book, struct arena *arena, const char *address, const char ***ret_names) {
    size_t count = 0;
    *ret_names = NULL;
    pthread_mutex_lock(&book->lock);
    const struct table_entry *entry = table_find(&book->addresses, address);
    const struct names *names = entry ? entry->value : NULL;
    while (names && count < NAMES_PER_ADDRESS && names->latest[count]) {
        ARENA_PUSH(arena, *ret_names, count, arena_strdup(arena, names->latest[count]));
    }
    pthread_mutex_unlock(&book->lock);
    if (count == 0) {
        search_hosts_file(arena, address, ret_names, &count);
    }
    return count;
}

bool book_is_loopback_alias(struct arena *arena, const char *name) {
    const char **addresses = NULL;
    size_t count = 0;
    search_hosts_file(arena, name, &addresses, &count);
    size_t loopback = 0;
    while (loopback < count && host_kind(addresses[loopback]) == HOST_LOOPBACK) {
        loopback++;
    }
    return count > 0 && loopback == count;
}
