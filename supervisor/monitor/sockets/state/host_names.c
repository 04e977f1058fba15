#include "supervisor/monitor/sockets/state/host_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/rules/host.h"

enum { MAX_ENTRIES = 1 << 14, NAMES_PER_ADDRESS = 16 };

struct names {
    const char *latest[NAMES_PER_ADDRESS];
};

/* Full tables are emptied. A connection whose name is forgotten is judged by its address. */
static const char *keep_name(struct host_names *known, const char *name) {
    if (known->names.count + known->addresses.count >= MAX_ENTRIES) {
        arena_free(&known->arena);
        known->arena = (struct arena){0};
        known->names = known->addresses = (struct table){0};
    }
    return table_put(&known->names, &known->arena, name)->key;
}

void host_names_add(struct host_names *known, const char *name) {
    pthread_mutex_lock(&known->lock);
    keep_name(known, name);
    pthread_mutex_unlock(&known->lock);
}

bool host_names_has(struct host_names *known, const char *name) {
    pthread_mutex_lock(&known->lock);
    bool found = table_find(&known->names, name) != NULL;
    pthread_mutex_unlock(&known->lock);
    return found;
}

void host_names_add_address(struct host_names *known, const char *address, const char *name) {
    pthread_mutex_lock(&known->lock);
    const char *kept = keep_name(known, name);
    struct table_entry *entry = table_put(&known->addresses, &known->arena, address);
    entry->value = entry->value ? entry->value : arena_alloc(&known->arena, sizeof(struct names));
    const char **latest = ((struct names *)entry->value)->latest;
    size_t place = 0;
    while (place < NAMES_PER_ADDRESS - 1 && latest[place] != kept) {
        place++;
    }
    memmove(latest + 1, latest, place * sizeof *latest);
    latest[0] = kept;
    pthread_mutex_unlock(&known->lock);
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

size_t host_names_of(struct host_names *known, struct arena *arena, const char *address,
                     const char ***ret_names) {
    size_t count = 0;
    *ret_names = NULL;
    pthread_mutex_lock(&known->lock);
    const struct table_entry *entry = table_find(&known->addresses, address);
    const struct names *names = entry ? entry->value : NULL;
    while (names && count < NAMES_PER_ADDRESS && names->latest[count]) {
        ARENA_PUSH(arena, *ret_names, count, arena_strdup(arena, names->latest[count]));
    }
    pthread_mutex_unlock(&known->lock);
    if (count == 0) {
        search_hosts_file(arena, address, ret_names, &count);
    }
    return count;
}

bool host_names_is_loopback_alias(struct arena *arena, const char *name) {
    const char **addresses = NULL;
    size_t count = 0;
    search_hosts_file(arena, name, &addresses, &count);
    size_t loopback = 0;
    while (loopback < count && host_kind(addresses[loopback]) == HOST_LOOPBACK) {
        loopback++;
    }
    return count > 0 && loopback == count;
}
