#include "supervisor/prompt/tool_grants.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "supervisor/kernel/clock.h"

enum { GRANT_DRAFT = ACCESS_CONNECT << 1, NOTE_NAMED = GRANT_DRAFT << 1 };

struct tool_grant {
    long until_ms;
    unsigned access; /* or one of the above */
    uint64_t rule;
    char path[PATH_MAX];
};

static struct {
    pthread_mutex_t lock;
    size_t added;
    struct tool_grant grants[64];
} * table;

int tool_grants_share(void) {
    void *memory = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return -errno;
    }
    table = memory;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    return -pthread_mutex_init(&table->lock, &attributes);
}

/* A holder that was killed has left no half of a grant in force, since the time is set last. */
static void lock(void) {
    if (pthread_mutex_lock(&table->lock) == EOWNERDEAD) {
        pthread_mutex_consistent(&table->lock);
    }
}

static uint64_t rule_of(const struct decision *decision) {
    return table_hash(decision->surface) ^ table_hash(decision->pattern ? decision->pattern : "") ^
           decision->origin;
}

static bool is_about_file(const struct decision *decision) {
    return (decision->access & (ACCESS_READ | ACCESS_WRITE)) && decision->value[0] == '/';
}

static void add(unsigned access, uint64_t rule, const char *text) {
    if (!table || strlen(text) >= PATH_MAX) {
        return;
    }
    lock();
    struct tool_grant *grant = &table->grants[table->added++ % COUNT(table->grants)];
    __atomic_store_n(&grant->until_ms, 0, __ATOMIC_SEQ_CST);
    grant->access = access;
    grant->rule = rule;
    stpcpy(grant->path, text);
    __atomic_store_n(&grant->until_ms, now_ms() + AGENT_ANSWER_MS, __ATOMIC_SEQ_CST);
    pthread_mutex_unlock(&table->lock);
}

void tool_grants_add(const struct decision *approved) {
    if (is_about_file(approved)) {
        add(approved->access, rule_of(approved), approved->value);
    }
}

void tool_grants_add_draft(const struct decision *approved) {
    if (is_about_file(approved) && approved->access == ACCESS_WRITE && approved->origin != ORIGIN_GUARD) {
        add(GRANT_DRAFT, rule_of(approved), approved->value);
    }
}

void tool_grants_add_file(const char *real) {
    add(ACCESS_WRITE, 0, real);
}

void tool_grants_note_call(const char *summary) {
    if (summary && strstr(summary, "://")) {
        add(ACCESS_CONNECT, 0, summary);
    }
}

void tool_grants_note_named(const struct decision *ask) {
    if (is_about_file(ask) && ask->access == ACCESS_READ) {
        add(NOTE_NAMED, 0, ask->value);
    }
}

/* Agents write NAME.tmp.123 or .NAME.123.tmp, and rename it. */
static bool is_draft_of(const char *draft, const char *file) {
    const char *name = path_basename(file);
    size_t folder = (size_t)(name - file);
    const char *rest =
        strncmp(draft, file, folder) == 0 && !strchr(draft + folder, '/') ? draft + folder : "";
    rest += rest[0] == '.' && !starts_with(rest, name);
    return starts_with(rest, name) && rest[strlen(name)] == '.' && strstr(rest + strlen(name), ".tmp");
}

static bool covers(const struct tool_grant *grant, const struct decision *ask) {
    bool is_same_file = strcmp(grant->path, ask->value) == 0;
    if (grant->access == GRANT_DRAFT) {
        return ask->access == ACCESS_WRITE && rule_of(ask) == grant->rule &&
               is_draft_of(grant->path, ask->value);
    }
    if (grant->access == ACCESS_READ) {
        /* A `.env` in a folder that may be searched is another rule's to ask about. */
        return ask->access == ACCESS_READ &&
               (is_same_file || (path_below(ask->value, grant->path) && rule_of(ask) == grant->rule &&
                                 ask->origin != ORIGIN_GUARD));
    }
    /* A tool that writes also reads the old content, and makes the folders on the way. */
    return is_same_file || is_draft_of(ask->value, grant->path) ||
           (ask->change == CHANGE_NEW_FOLDER && path_below(grant->path, ask->value));
}

/* `accesses` are the kinds of grant to look at. */
static bool any(unsigned accesses, bool (*test)(const struct tool_grant *, const struct decision *),
                const struct decision *ask) {
    if (!table) {
        return false;
    }
    bool found = false;
    long now = now_ms();
    lock();
    for (size_t i = 0; !found && i < COUNT(table->grants) && i < table->added; i++) {
        const struct tool_grant *grant = &table->grants[i];
        found = grant->until_ms > now && (grant->access & accesses) && test(grant, ask);
    }
    pthread_mutex_unlock(&table->lock);
    return found;
}

bool tool_grants_cover(const struct decision *ask, bool only_reads) {
    return is_about_file(ask) &&
           any(only_reads ? ACCESS_READ : ACCESS_READ | ACCESS_WRITE | GRANT_DRAFT, covers, ask);
}

static bool mentions(const struct tool_grant *grant, const struct decision *host) {
    return strstr(grant->path, host->value) != NULL;
}

bool tool_grants_mention(const char *host) {
    return any(ACCESS_CONNECT, mentions, &(struct decision){.value = host});
}

static bool is_same_value(const struct tool_grant *grant, const struct decision *ask) {
    return strcmp(grant->path, ask->value) == 0;
}

bool tool_grants_was_named(const struct decision *ask) {
    return ask->access == ACCESS_READ && any(NOTE_NAMED, is_same_value, ask);
}
