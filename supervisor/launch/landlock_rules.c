#include "supervisor/launch/landlock_rules.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/path_rules.h"
#include "policy/decide/files/file.h"
#include "policy/knowledge/guards/guards.h"
#include "policy/knowledge/toolchains.h"
#include "policy/knowledge/workspace.h"
#include "supervisor/kernel/syscalls.h"
#include "supervisor/monitor/sockets/network.h"

enum { MAX_DEPTH = 16 };

struct ruleset {
    const struct landlock *landlock;
    struct arena *arena;
    const struct run_plan *plan;
    const struct places *places;
};

/* The deepest folder or file that holds every match of a form. */
static const char *anchor_of(struct arena *arena, const struct form *form) {
    if (form->text[0] != '/') {
        return "/";
    }
    const char *literal = arena_strndup(arena, form->text, form->literal);
    return form->text[form->literal] ? path_parent(arena, literal) : literal;
}

static void grant_run(const struct ruleset *ruleset, const char *real) {
    struct runnable *runnable = ruleset->plan->runnable;
    if (landlock_grant(ruleset->landlock, real, FS_RUN)) {
        ARENA_PUSH(ruleset->arena, runnable->paths, runnable->count, real);
    }
}

/* A ruleset can never be widened, so whatever a prompt could later allow to run is granted now. Returns
 * whether that is the whole disk. */
static bool grant_runnable_by_rules(const struct ruleset *ruleset, bool may_ask) {
    struct path_rule *rules = NULL;
    size_t count = policy_path_rules(ruleset->plan->policy, ruleset->arena, ACCESS_READ, &rules);
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        if (rules[i].external && rules[i].role == ROLE_MAIN && rules[i].pattern.shape == SHAPE_CATCH_ALL) {
            first = i; /* it hides all before it */
        }
    }
    for (size_t i = first; i < count; i++) {
        const struct path_rule *rule = &rules[i];
        bool can_allow = rule->action == ACTION_ALLOW || (rule->action == ACTION_ASK && may_ask);
        for (size_t j = 0;
             rule->external && rule->role != ROLE_TIGHTEN && can_allow && j < rule->pattern.count; j++) {
            const char *anchor = anchor_of(ruleset->arena, &rule->pattern.forms[j]);
            grant_run(ruleset, anchor);
            if (strcmp(anchor, "/") == 0) {
                return true;
            }
        }
    }
    return false;
}

/* For a linked tool or the workspace, which the policy may still deny. */
static void grant_if_needed(const struct ruleset *ruleset, const char *real) {
    if (!real) {
        return;
    }
    const struct judge judge = plan_judge(ruleset->plan, ruleset->arena);
    struct ruling ruling = RULING_EMPTY;
    decide_file(&judge,
                &(struct file_facts){.route = ROUTE_SYSCALL, .real = real, .holds = FACT_TOOLS_NEED_IT},
                ACCESS_READ, &ruling);
    if (ruling.deciding.action == ACTION_ALLOW) {
        grant_run(ruleset, real);
    }
}

static void grant_linked_tools(const struct ruleset *ruleset, const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) {
            const char *name = path_join(ruleset->arena, folder, entry->d_name);
            grant_if_needed(ruleset, toolchains_linked_tool(ruleset->places, ruleset->arena, name));
        }
    }
    closedir(listing);
}

/* The monitor opens every file, so a process needs no right but to run programs. */
static void grant_for_kernel_engine(const struct ruleset *ruleset, bool may_ask) {
    const struct baseline *baseline = ruleset->plan->baseline;
    if (grant_runnable_by_rules(ruleset, may_ask)) {
        return;
    }
    grant_run(ruleset, ruleset->places->project);
    grant_if_needed(ruleset, workspace_root(ruleset->places, ruleset->arena));
    for (size_t i = 0; i < baseline->count; i++) {
        const struct baseline_entry *entry = &baseline->entries[i];
        if (entry->runnable ||
            (!entry->quiet && (entry->extent == EXTENT_TREE || entry->extent == EXTENT_PREFIX))) {
            grant_run(ruleset, entry->path);
        }
    }
    const char *names = TOOL_LINK_FOLDERS;
    for (const char *name; (name = next_word(ruleset->arena, &names));) {
        grant_linked_tools(ruleset, path_join(ruleset->arena, ruleset->places->home, name));
    }
    for (const char *folder = ruleset->places->project; folder[1];) {
        folder = path_parent(ruleset->arena, folder);
        grant_run(ruleset, path_join(ruleset->arena, folder, "node_modules"));
    }
}

/* One tree that the preload engine grants for one access. */
struct grant_walk {
    const struct ruleset *ruleset;
    const struct baseline_entry *entry;
    unsigned access;
    const struct path_rule *rules;
    size_t rule_count;
};

static bool has_exception_below(const struct grant_walk *walk, const char *folder) {
    if (guards_lie_below(policy_guards(walk->ruleset->plan->policy), folder, walk->access)) {
        return true;
    }
    for (size_t i = 0; i < walk->rule_count; i++) {
        const struct pattern *pattern = &walk->rules[i].pattern;
        for (size_t j = 0;
             walk->rules[i].action != ACTION_ALLOW && pattern->shape == SHAPE_ANCHORED && j < pattern->count;
             j++) {
            if (path_below(anchor_of(walk->ruleset->arena, &pattern->forms[j]), folder)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_allowed(const struct grant_walk *walk, const char *real, const struct stat *info) {
    const struct judge judge = plan_judge(walk->ruleset->plan, walk->ruleset->arena);
    const struct file_facts facts = {.route = ROUTE_SYSCALL,
                                     .real = real,
                                     .holds = FACT_ONLY_USED |
                                              (info->st_mode & S_IROTH ? FACT_WORLD_READABLE : 0U)};
    struct ruling ruling = RULING_EMPTY;
    return decide_file(&judge, &facts, walk->access, &ruling).in_baseline &&
           ruling.deciding.action == ACTION_ALLOW;
}

/* Landlock only grants, so a tree with exceptions is granted piece by piece. */
static void grant_tree(const struct grant_walk *walk, const char *real, int depth) {
    struct stat info;
    if (lstat(real, &info) < 0 || S_ISLNK(info.st_mode) || !is_allowed(walk, real, &info)) {
        return;
    }
    bool has_secrets = walk->entry->extent == EXTENT_PUBLIC && path_below(real, "/etc");
    bool is_prefix = walk->entry->extent == EXTENT_PREFIX && depth == 0;
    if (!S_ISDIR(info.st_mode) || !(has_secrets || is_prefix || has_exception_below(walk, real))) {
        landlock_grant(walk->ruleset->landlock, real, walk->access == ACCESS_READ ? FS_READ : FS_WRITE);
        return;
    }
    DIR *folder = depth < MAX_DEPTH ? opendir(real) : NULL;
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!word_in(entry->d_name, ". ..") &&
            (!is_prefix || baseline_has_part(walk->entry, entry->d_name))) {
            grant_tree(walk, path_join(walk->ruleset->arena, real, entry->d_name), depth + 1);
        }
    }
    closedir(folder);
}

/* With no listener, this is all that holds a program that goes around the shim. */
static void grant_for_preload_engine(const struct ruleset *ruleset) {
    const struct baseline *baseline = ruleset->plan->baseline;
    landlock_grant(ruleset->landlock, ruleset->places->project, FS_READ | FS_WRITE);
    for (unsigned access = ACCESS_READ; access <= ACCESS_WRITE; access++) {
        struct path_rule *rules = NULL;
        size_t count = policy_path_rules(ruleset->plan->policy, ruleset->arena, access, &rules);
        for (size_t i = 0; i < baseline->count; i++) {
            const struct baseline_entry *entry = &baseline->entries[i];
            bool is_tree = entry->extent == EXTENT_TREE || entry->extent == EXTENT_PUBLIC ||
                           entry->extent == EXTENT_PREFIX;
            bool is_device = entry->extent == EXTENT_ENTRY && entry->access & ACCESS_WRITE;
            if (!entry->quiet && (entry->access & access) && (is_tree || is_device)) {
                grant_tree(&(struct grant_walk){ruleset, entry, access, rules, count}, entry->path, 0);
            }
        }
    }
}

int landlock_rules_build(struct landlock *landlock, struct arena *arena, const struct run_plan *plan, int abi,
                         bool may_ask) {
    int result = landlock_create(landlock, abi, !plan->network->open);
    if (result < 0) {
        return result;
    }
    const struct ruleset ruleset = {landlock, arena, plan, policy_places(plan->policy)};
    if (plan->variant & RUN_PRELOAD) {
        grant_for_preload_engine(&ruleset);
    } else {
        grant_for_kernel_engine(&ruleset, may_ask);
    }
    return 0;
}
