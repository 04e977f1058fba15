#include "supervisor/agents/claude.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/agents.h"
#include "policy/knowledge/guards/user_files.h"
#include "policy/shell/literal.h"

static bool skip(const char **at, const char *expected) {
    bool found = starts_with(*at, expected);
    *at += found ? strlen(expected) : 0;
    return found;
}

/* Steps over "source SNAPSHOT && " and "shopt -u extglob && ", however they hide their errors. */
static bool skip_plain_step(struct arena *arena, const char **at) {
    if (skip(at, "source ")) {
        const char *file = literal_next_word(arena, at);
        const char *home = getenv("HOME");
        if (!file || !home ||
            strcmp(path_parent(arena, file), path_join(arena, home, ".claude/shell-snapshots")) != 0) {
            return false;
        }
    } else if (!skip(at, "shopt -u extglob")) {
        return false;
    }
    skip(at, " 2>/dev/null");
    skip(at, " || true");
    return skip(at, " && ");
}

static bool is_cwd_file(const char *file) {
    const char *name = path_basename(file);
    return file[0] == '/' && starts_with(name, "claude-") && ends_with(name, "-cwd");
}

bool claude_unwrap(struct arena *arena, const char *text, struct claude_text *ret_text) {
    /* The first `eval` is Claude's own: any in the command comes after it. */
    const char *eval = starts_with(text, "eval ") ? text : strstr(text, " && eval ");
    if (!eval) {
        return false;
    }
    skip(&eval, " && ");
    const char *at = eval + strlen("eval ");
    const char *command = literal_next_word(arena, &at);
    if (!skip(&at, " < /dev/null")) {
        skip(&at, " \\< /dev/null");
    }
    const char *file = command && skip(&at, " && pwd -P >| ") ? literal_next_word(arena, &at) : NULL;
    if (!file || *at || !is_cwd_file(file)) {
        return false;
    }
    bool plain = strcmp(path_parent(arena, file), "/tmp") == 0;
    for (at = text; plain && at < eval;) {
        plain = skip_plain_step(arena, &at);
    }
    *ret_text = (struct claude_text){command, file, plain && at == eval};
    return true;
}

bool claude_is_probe(const char *text) {
    if (strstr(text, " && pwd -P >| ")) {
        return false;
    }
    text += strspn(text, " \n");
    return starts_with(text, "\\builtin echo '--- claude-code-snapshot-started ---'\n") ||
           starts_with(text, "SNAPSHOT_FILE=") || strcmp(text, "env") == 0 ||
           (starts_with(text, "{ 'eval' '") && ends_with(text, "} && env"));
}

const char *claude_snapshot_file(struct arena *arena, const char *probe) {
    static const char assignment[] = "SNAPSHOT_FILE=";
    const char *at = strstr(probe, assignment);
    at = at ? at + strlen(assignment) : "";
    at = arena_strndup(arena, at, strcspn(at, "\n"));
    return literal_next_word(arena, &at);
}

const char *claude_folder(struct arena *arena, const struct places *places) {
    return agent_folder(arena, "CLAUDE_CONFIG_DIR", places->home, ".claude");
}

const char *claude_temp_folder(struct arena *arena) {
    return path_join(arena, agent_folder(arena, CLAUDE_TEMP_VARIABLE, "/", "tmp"),
                     arena_printf(arena, "claude-%u", getuid()));
}

const char *claude_scratchpad(struct arena *arena, const char *notes) {
    const char *folder = notes && notes[0] == '/' ? path_join(arena, notes, "../scratchpad") : NULL;
    return folder && path_below(folder, claude_temp_folder(arena)) ? folder : NULL;
}

/* A rule is a .gitignore pattern. It ends at a bracket, so that and its like become wildcards. */
static void add_read_rule(struct text *rules, const char *path) {
    text_add(rules, "Read(/");
    for (; *path; path++) {
        text_add_bytes(rules, strchr("()[]\\", *path) ? "?" : path, 1);
    }
    text_add(rules, "),");
}

const char *claude_login_argument(struct arena *arena, const struct places *places) {
    struct text rules = {0};
    for (const char *const *login = user_files_logins(arena, places, ".claude"); *login; login++) {
        add_read_rule(&rules, *login);
    }
    add_read_rule(&rules, path_join(arena, places->home, ".claude.json*"));
    add_read_rule(&rules, path_join(arena, places->config_home, "anthropic"));
    const char *argument = arena_printf(arena, "--disallowedTools=%.*s", (int)rules.length - 1, rules.data);
    text_free(&rules);
    return argument;
}
