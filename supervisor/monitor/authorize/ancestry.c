#include "supervisor/monitor/authorize/ancestry.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/kernel/hash_set.h"
#include "supervisor/kernel/process.h"

enum { MAX_DEPTH = 128, SWEEP_BYTES = 256 << 10 };

static void release(struct ancestry *ancestry, struct program *program) {
    while (program && --program->holders == 0) {
        struct program *parent = program->parent;
        ancestry->bytes -= program->size;
        free(program);
        program = parent;
    }
}

void ancestry_release(struct ancestry *ancestry, struct program *program) {
    if (program) {
        pthread_mutex_lock(&ancestry->lock);
        release(ancestry, program);
        pthread_mutex_unlock(&ancestry->lock);
    }
}

static struct program **link_to(struct ancestry *ancestry, pid_t pid) {
    struct program **link = &ancestry->buckets[(size_t)pid % COUNT(ancestry->buckets)];
    while (*link && (*link)->pid != pid) {
        link = &(*link)->next_in_bucket;
    }
    return link;
}

static void forget(struct ancestry *ancestry, struct program **link) {
    struct program *program = *link;
    *link = program->next_in_bucket;
    release(ancestry, program);
}

/* Drops the records of processes that have ended. Nothing reports the exit of a grandchild, so this looks
 * whenever the records have doubled in size. */
static void sweep(struct ancestry *ancestry) {
    if (ancestry->bytes < SWEEP_BYTES + 2 * ancestry->bytes_after_sweep) {
        return;
    }
    for (size_t i = 0; i < COUNT(ancestry->buckets); i++) {
        for (struct program **link = &ancestry->buckets[i]; *link;) {
            if (getpgid((*link)->pid) < 0) {
                forget(ancestry, link);
            } else {
                link = &(*link)->next_in_bucket;
            }
        }
    }
    ancestry->bytes_after_sweep = ancestry->bytes;
}

static struct program *recorded(struct ancestry *ancestry, pid_t pid, uint64_t started, uint64_t image) {
    pthread_mutex_lock(&ancestry->lock);
    struct program *program = *link_to(ancestry, pid);
    if (program && program->started != started) {
        program = NULL;
    }
    /* A record is made before the exec, which may fail, and a parent may exec again after it has forked. */
    while (program && program->image != image) {
        program = program->parent;
    }
    if (program) {
        program->holders++;
    }
    pthread_mutex_unlock(&ancestry->lock);
    return program;
}

struct program *ancestry_find(struct ancestry *ancestry, pid_t pid, uint64_t *ret_started) {
    struct statx image;
    if (process_image(pid, &image) < 0) {
        return NULL;
    }
    pid_t supervisor = getpid();
    struct process_stat info;
    for (int depth = 0; depth < MAX_DEPTH && pid != supervisor && process_stat(pid, &info) == 0; depth++) {
        if (depth == 0) {
            *ret_started = info.started;
        }
        struct program *program = recorded(ancestry, pid, info.started, hash_file(0, &image));
        if (program) {
            return program;
        }
        pid = info.parent;
    }
    return NULL;
}

static struct program *copy_program(const struct exec_record *record) {
    size_t count = 0;
    size_t size = sizeof(struct program) + sizeof(char *) + strlen(record->file) + 1;
    for (; record->argv[count]; count++) {
        size += sizeof(char *) + strlen(record->argv[count]) + 1;
    }
    struct program *program = must_realloc(NULL, size);
    const char **argv = (const char **)(program + 1);
    char *text = (char *)(argv + count + 1);
    *program = (struct program){.lineage = {text, argv, NULL}, .pid = record->pid, .size = size};
    text = stpcpy(text, record->file) + 1;
    for (size_t i = 0; i < count; i++) {
        argv[i] = text;
        text = stpcpy(text, record->argv[i]) + 1;
    }
    argv[count] = NULL;
    return program;
}

struct program *ancestry_record(struct ancestry *ancestry, const struct exec_record *record) {
    struct program *program = copy_program(record);
    struct process_stat info = {.started = record->started};
    if (!info.started) {
        process_stat(record->pid, &info);
    }
    program->started = info.started;
    program->image = hash_file(0, record->image);
    program->holders = 2; /* the table and the caller */

    pthread_mutex_lock(&ancestry->lock);
    struct program *parent = record->caller;
    parent = parent && parent->depth == MAX_DEPTH ? parent->parent : parent;
    if (parent) {
        parent->holders++;
        program->parent = parent;
        program->lineage.parent = &parent->lineage;
        program->depth = parent->depth + 1;
    }
    program->serial = ++ancestry->serial;
    sweep(ancestry);
    struct program **link = link_to(ancestry, record->pid);
    if (*link) {
        forget(ancestry, link);
    }
    program->next_in_bucket = *link;
    *link = program;
    ancestry->bytes += program->size;
    pthread_mutex_unlock(&ancestry->lock);
    return program;
}
