#include "policy/decide/files/class.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/knowledge/folders.h"
#include "policy/knowledge/profiles/rights.h"

static enum baseline_class class_in_proc(struct inquiry *inquiry) {
    const char *real = inquiry->facts->real;
    /* An agent's keys are in there, and it reads files for the model. */
    const struct agent_rights *rights = inquiry->judge->baseline->rights;
    if (rights && rights->profile && word_in(path_basename(real), "environ mem")) {
        return CLASS_FOREIGN;
    }
    bool reads = inquiry->access == ACCESS_READ;
    bool is_open = (reads && baseline_shows_of_any_process(real)) || holds(inquiry, FACT_OWN_PROCESS) ||
                   (reads && baseline_lists_descriptors(real) && holds(inquiry, FACT_PROJECT_PROCESS));
    return is_open ? CLASS_FULL : CLASS_FOREIGN;
}

static enum baseline_class class_by_entry(struct inquiry *inquiry, const struct baseline_entry *entry) {
    if (entry->quiet) {
        return CLASS_PROBE;
    }
    switch (entry->extent) {
    case EXTENT_SHARED:
        return holds(inquiry, FACT_WORLD_READABLE) ? CLASS_SHARED : CLASS_NONE;
    case EXTENT_PUBLIC:
        return holds(inquiry, FACT_WORLD_READABLE) ? CLASS_FULL : CLASS_NONE;
    case EXTENT_MADE:
        return holds(inquiry, FACT_MADE_BY_RUN) ? CLASS_FULL : CLASS_NONE;
    case EXTENT_ENTRY:
        return holds(inquiry, FACT_ONLY_USED) ? CLASS_FULL : CLASS_NONE;
    case EXTENT_ANCESTOR:
        /* Name rules bind a workspace's packages as they do the project's. */
        return strstr(inquiry->facts->real, "/node_modules/") ? CLASS_SHARED : CLASS_FULL;
    case EXTENT_PREFIX:
        /* Its own folder may be made, but not moved or replaced: that would change more than its parts. */
        return inquiry->access == ACCESS_READ || inquiry->facts->real[entry->length] ||
                       inquiry->facts->change == CHANGE_NEW_FOLDER
                   ? CLASS_FULL
                   : CLASS_NONE;
    case EXTENT_TREE:
        break;
    }
    return CLASS_FULL;
}

/* A symlink that a command has left, as for AGENTS.md, must not lead the agent to hand its login to the
 * model. */
static bool is_led_by_command(const struct inquiry *inquiry) {
    const char *called = inquiry->facts->called;
    return called && !path_below(inquiry->facts->real, inquiry->places->project) &&
           places_are_open_at(inquiry->places, called) && !same_text(called, inquiry->facts->real);
}

static bool is_agents_own(struct inquiry *inquiry) {
    const struct file_facts *facts = inquiry->facts;
    const struct agent_rights *rights = inquiry->judge->baseline->rights;
    if (!rights || facts->route != ROUTE_SYSCALL || is_led_by_command(inquiry)) {
        return false;
    }
    return rights_cover(rights, inquiry->judge->arena, facts->real, inquiry->access, facts->change) ||
           (rights_cover_if_made(rights, inquiry->judge->arena, facts->real) &&
            (holds(inquiry, FACT_IS_NEW) || holds(inquiry, FACT_CREATED_BY_RUN)));
}

enum baseline_class file_classify(struct inquiry *inquiry) {
    const struct file_facts *facts = inquiry->facts;
    if (!inquiry->judge->baseline || !facts->real) {
        return CLASS_NONE;
    }
    if (facts->route == ROUTE_SYSCALL && path_proc_pid(facts->real)) {
        return class_in_proc(inquiry);
    }
    /* Whose process it is will be known once the command runs. */
    if (path_proc_pid(facts->real) || (facts->route == ROUTE_COMMAND && holds(inquiry, FACT_OWN_PROCESS))) {
        return facts->route == ROUTE_COMMAND ? CLASS_FULL : CLASS_NONE;
    }
    inquiry->is_agents_own = is_agents_own(inquiry);
    if (inquiry->is_agents_own) {
        return CLASS_FULL;
    }
    if (inquiry->access == ACCESS_READ && holds(inquiry, FACT_SETTINGS_COPY)) {
        return CLASS_COPY;
    }
    bool makes_tool_home =
        facts->change == CHANGE_NEW_FOLDER && folder_holds_tool_folders(inquiry->places, facts->real);
    if (makes_tool_home || holds(inquiry, FACT_OWN_TERMINAL)) {
        return CLASS_FULL;
    }
    inquiry->answer.entry = baseline_find(inquiry->judge->baseline, facts->real, inquiry->access);
    return inquiry->answer.entry ? class_by_entry(inquiry, inquiry->answer.entry) : CLASS_NONE;
}
