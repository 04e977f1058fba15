#include "policy/discover/named_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/knowledge/tools.h"
#include "policy/shell/script.h"
#include "policy/shell/spellings.h"

enum { MAX_SCRIPTS = 256, MAX_FOLDERS = 8 };

/* The lists are separated by spaces. */
static const char ROOT_VARIABLES[] =
    "CLAUDE_PROJECT_DIR GEMINI_PROJECT_DIR GEMINI_CWD CURSOR_PROJECT_DIR PWD "
    "workspaceFolder workspaceRoot ZED_WORKTREE_ROOT MISE_PROJECT_ROOT";
static const char SCRIPT_SUFFIXES[] = ".sh .bash .zsh .py .js .mjs .cjs .ts .mts .cts .rb .pl .php .lua .ps1";
static const char SOURCING_COMMANDS[] = ". source source_env source_env_if_exists";

struct search {
    struct guards *guards;
    const struct places *places;
    enum guard_kind kind;
    const char *cwd;
    struct arena arena;
    struct table read; /* the scripts that were */
};

/* Where a relative or computed path of one text may start. The first is the folder that the text starts in.
 */
struct folders {
    const char *items[MAX_FOLDERS];
    size_t count;
};

static void read_script(struct search *search, const char *script);

static void add_folder(struct folders *folders, const char *folder) {
    if (folder && folders->count < MAX_FOLDERS) {
        folders->items[folders->count++] = folder;
    }
}

/* A guard on an installed package would ask at each update, and its neighbours run unguarded anyway. */
static bool is_the_projects(const struct search *search, const char *path) {
    const struct places *places = search->places;
    return (path_below(path, places->project) ||
            (places->work_tree && path_below(path, places->work_tree))) &&
           !guards_exempt(search->guards, path) && !strstr(path, "/.venv/") && !strstr(path, "/venv/");
}

static bool has_script_suffix(const char *path) {
    const char *dot = strrchr(path_basename(path), '.');
    return dot && word_in(dot, SCRIPT_SUFFIXES);
}

/* What follows the last expansion in a word: "/x.sh" for "$DIR/x.sh". The word itself if it has none. */
static const char *after_expansions(const char *word) {
    const char *rest = word;
    for (const char *at = strpbrk(word, "$`"); at && *at; at++) {
        if (at >= rest && *at == '$' && at[1] != '(' && at[1] != '{') {
            rest = strchrnul(at, '/');
        } else if (strchr(")}`", *at)) {
            rest = at + 1;
        }
    }
    return rest;
}

/* The folder that the expansions in `word`, which end at `rest`, surely stand for; or NULL. */
static const char *known_folder(struct search *search, const char *word, const char *rest) {
    const char *start = arena_strndup(&search->arena, word, (size_t)(rest - word));
    const char *name = start + strspn(start, "${");
    if (word_in(arena_strndup(&search->arena, name, strcspn(name, ":}/")), ROOT_VARIABLES)) {
        return search->cwd;
    }
    if (word_in(start, "$HOME ${HOME}")) {
        return search->places->home;
    }
    return strstr(start, "--show-toplevel") ? search->places->work_tree : NULL;
}

/* `may_be_missing`: whoever makes the file decides what runs. */
static void consider(struct search *search, const char *path, bool is_run, bool may_be_missing) {
    if (!is_the_projects(search, path)) {
        return;
    }
    struct stat info;
    bool counts = stat(path, &info) < 0 ? may_be_missing
                                        : S_ISREG(info.st_mode) &&
                                              (is_run || (info.st_mode & S_IXUSR) || has_script_suffix(path));
    if (counts) {
        guards_add_resolved(search->guards, search->kind, GUARD_ENTRY, "/", path);
        read_script(search, path);
    }
}

static void consider_word(struct search *search, const struct folders *folders, const char *word,
                          bool is_run) {
    if (word[0] == '-' && strchr(word, '=')) {
        word = strchr(word, '=') + 1;
    }
    const char *rest = after_expansions(word);
    const char *sure = rest == word ? folders->items[0] : known_folder(search, word, rest);
    if (starts_with(word, "~/")) {
        sure = search->places->home;
        rest = word + 1;
    }
    if (!rest[0] || word[0] == '-' || (rest != word && rest[0] != '/') || strpbrk(rest, "*?\n")) {
        return;
    }
    rest += rest != word;
    if (sure) {
        consider(search, path_join(&search->arena, sure, rest), is_run, is_run);
    }
    for (size_t i = 0; i < folders->count; i++) {
        if (folders->items[i] != sure) {
            consider(search, path_join(&search->arena, folders->items[i], rest), is_run, false);
        }
    }
}

static void read_command(struct search *search, struct folders *folders,
                         const struct shell_command *command) {
    const char *const *argv = command->argv;
    if (!argv[0]) {
        return;
    }
    const char *name = path_basename(argv[0]);
    const struct tool *tool = tool_find(name);
    if (strchr(argv[0], '/')) {
        consider_word(search, folders, argv[0], true);
    }
    const char *const *hosted =
        word_in(name, SOURCING_COMMANDS) ? argv + 1 : hosted_argv(&search->arena, name, argv);
    if (hosted && hosted[0]) {
        /* `python -m pytest` names no file. */
        consider_word(search, folders, hosted[0],
                      strpbrk(hosted[0], "./") || tool->operands != OPERANDS_SCRIPT);
    } else if ((tool->traits & TOOL_ENTERS) && argv[1]) {
        const char *rest = after_expansions(argv[1]);
        add_folder(folders,
                   path_join(&search->arena, search->cwd, rest + (rest != argv[1] && rest[0] == '/')));
    }
    /* Any program that is not known may be a launcher. */
    for (size_t i = 1; (hosted || tool == &UNKNOWN_TOOL || tool->operands == OPERANDS_SUBCOMMAND) && argv[i];
         i++) {
        consider_word(search, folders, argv[i], false);
    }
}

static void read_text(struct search *search, const char *text, const char *script_folder) {
    struct folders folders = {0};
    add_folder(&folders, search->cwd);
    add_folder(&folders, script_folder);
    const struct shell_script *script = shell_read(&search->arena, text);
    for (size_t i = 0; i < script->command_count; i++) {
        read_command(search, &folders, &script->commands[i]);
    }
}

/* Without a #! line, a file is run by the shell, unless its name tells of another language. */
static bool is_shell(struct arena *arena, const char *path, const char *text) {
    if (!starts_with(text, "#!")) {
        return !starts_with(text, "\177ELF") && (ends_with(path, "sh") || !has_script_suffix(path));
    }
    const char *line = arena_strndup(arena, text + 2, strcspn(text + 2, "\r\n"));
    for (const char *word; (word = next_word(arena, &line));) {
        if (tool_find(path_basename(word))->operands == OPERANDS_SHELL) {
            return true;
        }
    }
    return false;
}

static void read_script(struct search *search, const char *script) {
    if (search->read.count >= MAX_SCRIPTS || !table_add(&search->read, &search->arena, script)) {
        return;
    }
    const char *text = named_files_text(&search->arena, script);
    if (text && is_shell(&search->arena, script, text)) {
        read_text(search, text, path_parent(&search->arena, script));
    }
}

const char *named_files_text(struct arena *arena, const char *path) {
    struct stat info;
    if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) || info.st_size > SHELL_MAX_LENGTH) {
        return NULL;
    }
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char *text = NULL;
    return fd >= 0 && file_read_fd(arena, fd, SHELL_MAX_LENGTH, &text, NULL) == 0 ? text : NULL;
}

void guard_files_of_command(struct guards *guards, enum guard_kind kind, const char *cwd,
                            const char *command) {
    struct search search = {.guards = guards, .places = guards_places(guards), .kind = kind, .cwd = cwd};
    read_text(&search, command, NULL);
    arena_free(&search.arena);
}

void guard_files_of_script(struct guards *guards, enum guard_kind kind, const char *cwd, const char *script) {
    struct search search = {.guards = guards, .places = guards_places(guards), .kind = kind, .cwd = cwd};
    read_script(&search, script);
    arena_free(&search.arena);
}

void guard_script_argument(struct guards *guards, enum guard_kind kind, const char *cwd, const char *word) {
    struct search search = {.guards = guards, .places = guards_places(guards), .kind = kind, .cwd = cwd};
    consider_word(&search, &(struct folders){{cwd}, 1}, word, false);
    arena_free(&search.arena);
}

void guard_loaded_code(struct guards *guards, enum guard_kind kind, const char *path) {
    const struct search search = {.guards = guards, .places = guards_places(guards)};
    /* A project that is itself the plugin is there to be written. */
    if (is_the_projects(&search, path) && !path_below(search.places->project, path)) {
        guards_add_resolved(guards, kind, GUARD_TREE, "/", path);
    }
}
