/* The store has a folder for each project, and in that one for each run that changed something. */
#pragma once

#include "policy/base/error.h"
#include "policy/base/places.h"
#include "supervisor/journal/store/format.h"

/* A run, as its header describes it. */
struct stored_run {
    const char *folder;
    const char *id;  /* as in the audit log */
    int64_t started; /* at its first change */
    /* Why it cannot be read, or NULL. If it is set, the texts are empty. */
    const char *damage;
    enum run_kind kind;
    struct journal_progress progress;
    uint64_t first_record; /* an offset */
    const char *project;
    const char *session; /* "" outside an agent's session */
    const char *command;
    /*
     * Of an undo or redo: the ids of the runs whose records it went by, between spaces. A "+" comes before
     * each that it was to take back whole.
     */
    const char *targets;
    bool is_live;
};

struct stored_runs {
    struct stored_run *items; /* oldest first */
    size_t count;
};

const char *store_project_folder(struct arena *arena, const struct places *places);
const char *store_run_folder(struct arena *arena, const char *project_folder, int64_t started,
                             const char *id);
/* Adds the runs in a project's folder, which need not exist. With `id`, only that one. Returns 0 or -errno.
 */
int store_list(struct stored_runs *runs, struct arena *arena, const char *project_folder, const char *id);
/* The same for every project. */
int store_list_all(struct stored_runs *runs, struct arena *arena, const char *journal_dir, const char *id);
/* Reads the header again, for a run that may have gone on. */
void store_refresh(struct stored_run *run, struct arena *arena);
/* Corrects `kept_bytes` in the header of a run that has ended, after files have left its folder. */
void store_recount(const struct stored_run *run);
/* What a file of this size is counted as. */
uint64_t store_room_for(uint64_t size);
/* Keeps other undos and the removal of old runs out. Returns a descriptor that holds the lock, or -errno. */
int store_lock(const char *project_folder, bool waits);
/* Whether the disk under a descriptor has too little room to take so many more bytes. */
bool store_is_short_of_room(int fd, uint64_t wanted);
