#include "supervisor/monitor/recording/recording.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/decide/files/undo.h"
#include "policy/knowledge/profiles/rights.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/paths/permit.h"

enum kind { KIND_CHANGE, KIND_ADDITION, KIND_REMOVAL, KIND_MOVE, KIND_NAMELESS };

struct recording {
    enum kind kind;
    unsigned how;
    struct journal_file first;
    struct journal_file second; /* the source of a link, or the new name; unused if it is zeroed */
    const char *at_risk;        /* the name whose content the change destroys, or NULL */
};

/* The file that the run was first asked about. Later asks name it again, and so get the same answer. */
static char *_Atomic asked_about;
static atomic_bool has_told;

static enum coverage coverage_at(const struct run_plan *plan, struct arena *arena, const char *real) {
    return !plan->journal || !real || rights_is_state(plan->baseline->rights, arena, real)
               ? COVERAGE_NONE
               : undo_coverage(arena, plan->places, real);
}

static bool is_covered(struct call *call, const struct target *target) {
    enum coverage coverage =
        target->removed ? COVERAGE_NONE : coverage_at(call->plan, call->arena, target->real);
    return coverage == COVERAGE_IF_EXTERNAL ? permit_weigh(call, target, ACCESS_WRITE).external
                                            : coverage == COVERAGE_FULL;
}

static struct journal_file file_of(const struct target *target) {
    return (struct journal_file){.real = target->real,
                                 .folder = target->fd >= 0 ? target->fd : target->parent,
                                 .name = target->fd >= 0 || !target->real ? "" : path_basename(target->real),
                                 .info = target->exists ? &target->info : NULL};
}

static int begin_step(struct journal *journal, struct journal_step *step, const struct recording *recording) {
    switch (recording->kind) {
    case KIND_CHANGE:
        return journal_change(journal, step, &recording->first);
    case KIND_ADDITION:
        return journal_add(journal, step, &recording->first,
                           recording->second.info ? &recording->second : NULL);
    case KIND_REMOVAL:
        return journal_remove(journal, step, &recording->first, NULL);
    case KIND_MOVE:
        return journal_move(journal, step, &recording->first, &recording->second);
    case KIND_NAMELESS:
        return journal_change_nameless(journal, step, &recording->first);
    }
    return 0;
}

/* The store is closed to the ids that a process of root's may have taken. */
static int begin_as_supervisor(struct call *call, struct journal_step *step,
                               const struct recording *recording, unsigned more) {
    *step = (struct journal_step){.arena = call->arena, .how = recording->how | more};
    call_assume_ids(call, IDS_OWN);
    int result = begin_step(call->plan->journal, step, recording);
    call_assume_ids(call, IDS_CALLERS);
    return result;
}

static int ask_about_loss(struct call *call, const char *real, int cause) {
    char *expected = NULL;
    char *copy = strdup(real);
    if (!atomic_compare_exchange_strong(&asked_about, &expected, copy)) {
        free(copy);
    }
    const struct ruling ruling = undo_ask_about_loss(call->arena, asked_about ? asked_about : real, cause);
    return authorize(&call->auth, &ruling, 0);
}

static bool loses_own_file(struct call *call, const struct recording *recording) {
    const struct statx *info =
        recording->kind == KIND_REMOVAL ? recording->first.info
        : recording->kind == KIND_MOVE && !(recording->how & (STEP_EXCHANGE | STEP_TO_OUTSIDE))
            ? recording->second.info
            : NULL;
    return info && info->stx_nlink > 1 && made_has(call, FILE_MADE, info);
}

static int begin(struct call *call, struct journal_step *step, struct recording recording) {
    recording.how |= loses_own_file(call, &recording) ? STEP_OWN_FILE : 0U;
    if (recording.at_risk && undo_is_rebuilt(call->plan->places, recording.at_risk)) {
        recording.how |= STEP_REBUILT;
        recording.at_risk = NULL;
    }
    int result = begin_as_supervisor(call, step, &recording, recording.at_risk ? 0 : STEP_MAY_LOSE);
    if (result < 0 && recording.at_risk) {
        /* A file that is too large to copy may still be written. `changes` names it. */
        bool asks = recording.kind != KIND_CHANGE || (result != -EFBIG && result != -EACCES);
        result = asks ? ask_about_loss(call, recording.at_risk, result) : 0;
        result = result < 0 ? result : begin_as_supervisor(call, step, &recording, STEP_MAY_LOSE);
    }
    if (result == 0 && !step->journal && step->loss && !atomic_exchange(&has_told, true)) {
        report("cannot write the journal in %s: %s; some changes of this command cannot be undone",
               call->plan->places->journal_dir, strerror(-step->loss));
    }
    return result;
}

static const char *if_it_has_content(const struct target *file) {
    return file->exists && S_ISREG(file->info.stx_mode) && file->info.stx_size > 0 ? file->real : NULL;
}

int record_change(struct call *call, struct journal_step *ret_step, const struct target *file, unsigned how) {
    *ret_step = (struct journal_step){0};
    bool is_regular = S_ISREG(file->info.stx_mode);
    if (call->plan->journal && file->removed && is_regular && file->info.stx_nlink > 0 &&
        undo_coverage(call->arena, call->plan->places, file->real) != COVERAGE_NONE) {
        return begin(call, ret_step,
                     (struct recording){.kind = KIND_NAMELESS, .how = how, .first = file_of(file)});
    }
    /* Opening a FIFO or a device changes nothing, and the command's own output is not its change. */
    bool is_only_used = (how & STEP_CONTENT) && !(how & STEP_REPLACES) &&
                        (!is_regular || inherited_has(&call->plan->inherited, &file->info, ACCESS_WRITE));
    if (is_only_used || !is_covered(call, file)) {
        return 0;
    }
    return begin(call, ret_step,
                 (struct recording){.kind = KIND_CHANGE,
                                    .how = how,
                                    .first = file_of(file),
                                    .at_risk = how & RECORDING_TRUNCATES ? if_it_has_content(file) : NULL});
}

int record_addition(struct call *call, struct journal_step *ret_step, const struct target *entry,
                    const struct target *source) {
    *ret_step = (struct journal_step){0};
    struct recording recording = {.kind = KIND_ADDITION, .first = file_of(entry)};
    if (source && source->info.stx_nlink > 0) {
        bool is_source_covered = is_covered(call, source);
        /* What is written under a name outside is not seen, so the content is kept now. */
        if (is_source_covered && !is_covered(call, entry)) {
            return record_change(call, ret_step, source, STEP_CONTENT | STEP_OPEN_ENDED);
        }
        recording.second = file_of(source);
        recording.second.real = is_source_covered ? source->real : NULL;
    }
    return is_covered(call, entry) ? begin(call, ret_step, recording) : 0;
}

long remove_recorded(struct call *call, const struct target *entry, int flags) {
    struct journal_step step = {0};
    const struct recording recording = {
        .kind = KIND_REMOVAL, .first = file_of(entry), .at_risk = if_it_has_content(entry)};
    int result = entry->exists && is_covered(call, entry) ? begin(call, &step, recording) : 0;
    return result < 0 ? result : record_end(&step, or_errno(unlinkat(entry->parent, entry->name, flags)));
}

int record_move(struct call *call, struct journal_step *ret_step, const struct target *from,
                const struct target *to, bool exchanges) {
    *ret_step = (struct journal_step){0};
    bool leaves = is_covered(call, from);
    bool arrives = is_covered(call, to);
    /* A rename between two names of one file does nothing. */
    if (!(leaves || arrives) || (to->exists && same_file(&from->info, &to->info))) {
        return 0;
    }
    const char *at_risk = !arrives     ? from->real
                          : !exchanges ? if_it_has_content(to)
                          : !leaves    ? to->real
                                       : NULL;
    return begin(call, ret_step,
                 (struct recording){.kind = KIND_MOVE,
                                    .how = (exchanges ? STEP_EXCHANGE : 0U) |
                                           (leaves ? 0U : STEP_FROM_OUTSIDE) |
                                           (arrives ? 0U : STEP_TO_OUTSIDE),
                                    .first = file_of(from),
                                    .second = file_of(to),
                                    .at_risk = at_risk});
}

long record_end(struct journal_step *step, long result) {
    journal_end(step, result >= 0, -1);
    return result;
}

void record_own_change(const struct run_plan *plan, struct arena *arena, struct journal_step *ret_step,
                       int folder, const char *real, bool removes) {
    *ret_step = (struct journal_step){.arena = arena,
                                      .how = STEP_MAY_LOSE | (removes ? 0U : STEP_CONTENT | STEP_REPLACES)};
    struct statx info;
    const struct recording recording = {.kind = removes ? KIND_REMOVAL : KIND_CHANGE,
                                        .first = {real, folder, path_basename(real), &info}};
    enum coverage coverage = coverage_at(plan, arena, real);
    if ((coverage == COVERAGE_IF_EXTERNAL ? !baseline_find(plan->baseline, real, ACCESS_WRITE)
                                          : coverage == COVERAGE_FULL) &&
        handle_stat(folder, recording.first.name, &info) == 0) {
        begin_step(plan->journal, ret_step, &recording);
    }
}
