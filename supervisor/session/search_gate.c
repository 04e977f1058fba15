#include "supervisor/session/search_gate.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/json.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/decide/offer.h"
#include "policy/knowledge/agents.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/masks/opened_files.h"
#include "supervisor/prompt/prompt.h"
#include "supervisor/search/tree.h"

enum { MOST_ENTRIES = 500000, MOST_NAMES = 200 };

struct search {
    const struct judge *judge;
    struct ruling root; /* what is asked about the folder is asked once, and covers what it holds */
    const char *wanted; /* for fnmatch: the names that may be searched; NULL for all */
    bool can_exclude;
    struct table names;
    struct text excluded;
    const struct decision *protected_file;
};

/* The file name part of a glob, in fnmatch's terms. NULL if agents may read it in some other way. */
static const char *wanted_names(struct arena *arena, const char *glob) {
    const char *slash = strrchr(glob, '/');
    const char *name = slash ? slash + 1 : glob;
    if (glob[0] == '!' || !name[0] || strpbrk(glob, "\\()|[ \t\n") || glob + strcspn(glob, "{,") < name) {
        return NULL;
    }
    struct text pattern = {0};
    int depth = 0;
    bool plain = true;
    for (; *name; name++) {
        depth += (*name == '{') - (*name == '}');
        plain &= depth >= 0 && (*name != ',' || depth > 0);
        const char *part = *name == '{' ? "@(" : *name == '}' ? ")" : *name == ',' ? "|" : NULL;
        text_add(&pattern, part ? part : *name == '?' ? "*" : (char[]){*name, '\0'});
    }
    const char *wanted = plain && depth == 0 ? arena_strdup(arena, text_string(&pattern)) : NULL;
    text_free(&pattern);
    return wanted;
}

/*
 * Whether the prompt about the searched folder already covers `ask`. It does not if approving it would grant
 * the folder alone and not what it holds, as for HOME or a guarded folder.
 */
static bool is_asked_of_root(const struct search *search, const struct decision *ask) {
    for (size_t i = 0; i < search->root.ask_count; i++) {
        if (same_rule(&search->root.asks[i], ask) &&
            !unit_of(search->judge, &search->root.asks[i]).grant.exact) {
            return true;
        }
    }
    return false;
}

static bool is_protected(const struct search *search, struct arena *arena, const char *real,
                         struct decision *ret_decision) {
    struct judge judge = *search->judge;
    judge.arena = arena;
    struct ruling ruling = RULING_EMPTY;
    struct file_facts facts = {.route = ROUTE_TOOL, .real = real};
    file_facts_look(&judge, &facts);
    ruling.keep_all = true;
    decide_file(&judge, &facts, ACCESS_READ, &ruling);
    opened_files_note(judge.policy, arena, &ruling);
    *ret_decision = ruling.deciding;
    for (size_t i = 0; ruling.deciding.action == ACTION_ASK && i < ruling.ask_count; i++) {
        if (!is_asked_of_root(search, &ruling.asks[i])) {
            *ret_decision = ruling.asks[i];
            return true;
        }
    }
    return ruling.deciding.action == ACTION_DENY;
}

static bool exclude(struct search *search, const char *name) {
    if (!search->can_exclude || search->names.count >= MOST_NAMES) {
        return false;
    }
    if (table_add(&search->names, search->judge->arena, name)) {
        text_add(&search->excluded, search->excluded.length ? "," : "");
        for (bool wild = false; *name; name++) {
            bool plain = isalnum((unsigned char)*name) || strchr("._-", *name);
            text_add(&search->excluded, plain ? (char[]){*name, '\0'} : wild ? "" : "*");
            wild = !plain;
        }
    }
    return true;
}

static void block(struct search *search, const struct decision *decision) {
    struct decision *kept = arena_alloc(search->judge->arena, sizeof *kept);
    *kept = *decision;
    kept->value = arena_strdup(search->judge->arena, decision->value);
    search->protected_file = kept;
}

static bool is_wanted(const struct search *search, const char *name) {
    return !search->wanted || fnmatch(search->wanted, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Returns false if what is below the entry need not be looked at. */
static bool check_entry(struct search *search, struct arena *scratch, const FTSENT *entry) {
    bool is_folder = entry->fts_info == FTS_D;
    struct decision decision;
    if (entry->fts_level == 0 || entry->fts_info == FTS_DP || (is_folder && !search->can_exclude) ||
        !is_wanted(search, entry->fts_name) || !is_protected(search, scratch, entry->fts_path, &decision)) {
        return true;
    }
    if (!exclude(search, entry->fts_name)) {
        block(search, &decision);
    }
    return false;
}

static enum search_ruling check_suspect(void *context, const char *real, bool is_folder) {
    struct search *search = context;
    struct arena scratch = {0};
    struct decision decision;
    const char *name = path_basename(real);
    bool is_found = !search->protected_file && (is_folder || is_wanted(search, name)) &&
                    is_protected(search, &scratch, real, &decision);
    if (is_found && !is_folder && !exclude(search, name)) {
        block(search, &decision);
    }
    arena_free(&scratch);
    return is_found && is_folder ? SEARCH_UNSURE : SEARCH_ALLOW;
}

/* In the project, the listings that searches keep spare most of the walk. False if it is needed after all. */
static bool check_by_listings(struct search *search, const char *root) {
    const struct judge *judge = search->judge;
    const struct places *places = policy_places(judge->policy);
    AUTO_FD int handle = handle_open(AT_FDCWD, root, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    if (handle < 0 || !path_below(root, places->project) ||
        (places->is_inside_run && places->is_inside_run())) {
        return false;
    }
    struct survey survey = {.arena = judge->arena,
                            .places = places,
                            .suspects = suspects_of_project(judge->policy, judge->arena),
                            .weigh = check_suspect,
                            .context = search,
                            .deadline_ms = survey_deadline()};
    return search_tree_survey(&(struct search_tree){.root = handle, .real = root}, &survey);
}

/* Search tools do not follow the symlinks that they meet, so every name that is walked here is real. */
static void walk(struct search *search, char *root) {
    FTS *tree = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    struct arena scratch = {0};
    size_t count = 0;
    for (FTSENT *entry; tree && !search->protected_file && count < MOST_ENTRIES && (entry = fts_read(tree));
         count++) {
        arena_reset(&scratch);
        if (!check_entry(search, &scratch, entry)) {
            fts_set(tree, entry, FTS_SKIP);
        }
    }
    arena_free(&scratch);
    if (!tree || fts_close(tree) < 0 || count == MOST_ENTRIES) {
        block(search, &(struct decision){.access = ACCESS_READ,
                                         .surface = "grep",
                                         .value = root,
                                         .pattern = "<too-many-files>",
                                         .origin = ORIGIN_BUILTIN});
    }
}

struct search_verdict search_gate_judge(const struct judge *judge, const struct tool_call *call,
                                        bool takes_exclusions) {
    if (tool_kind_of(call->tool) != TOOL_GREP) {
        return (struct search_verdict){0};
    }
    const char *glob = json_text(call->input, "glob");
    glob = glob && glob[0] ? glob : NULL;
    struct search search = {
        .judge = judge,
        .wanted = glob ? wanted_names(judge->arena, glob) : NULL,
        .can_exclude = takes_exclusions && !glob,
    };
    for (const char *const *root = tool_gate_paths(judge, call); *root; root++) {
        /* A confined agent's searcher gets a run, which skips the project's protected files by itself. */
        if (getenv(CONFINED_VARIABLE) && path_below(*root, policy_places(judge->policy)->project)) {
            continue;
        }
        search.root = RULING_EMPTY;
        struct file_facts facts = {.route = ROUTE_TOOL, .real = *root};
        file_facts_look(judge, &facts);
        decide_file(judge, &facts, ACCESS_READ, &search.root);
        if (search.root.deciding.action != ACTION_DENY && !check_by_listings(&search, *root)) {
            walk(&search, arena_strdup(judge->arena, *root));
        }
    }
    struct search_verdict verdict = {.protected_file = search.protected_file};
    if (search.excluded.length) {
        verdict.glob = arena_printf(judge->arena, "!{%s}", text_string(&search.excluded));
    }
    text_free(&search.excluded);
    return verdict;
}
