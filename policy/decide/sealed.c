#include "policy/decide/sealed.h"

#include <string.h>
#include <sys/stat.h>

#include "policy/base/environment.h"
#include "policy/base/path.h"
#include "policy/base/text.h"

static const char BUILTINS[] = "cd echo pwd true false :";
/* No option of these runs other code. */
static const char INERT_TOOLS[] =
    "basename cat chmod cksum cmp comm cp cut dirname du grep gzip head ln ls md5sum "
    "mkdir mv nl paste readlink realpath rm rmdir sha1sum sha256sum stat tac tail tee "
    "touch tr uniq wc";
/* What tar starts to unpack an archive. */
static const char UNPACKERS[] = "gzip bzip2 xz zstd lzip lzop lbzip2 lzma compress";

static const struct tool {
    const char *name;
    const char *letters;  /* short options that run other code */
    const char *prefixes; /* and long ones, in their shortest spelling */
} TOOLS[] = {
    {"find", "", "-ok"},
    {"xargs", "", ""},
    {"sort", "", "--co"},
    {"sed", "", ""},
    {"diff", "l", "--p"},
    {"rg", "z", "--pre --search-zip --hostname-bin"},
    {"tar", "IFM", "--to-c --use --checkpoint --inf --new-v --rs --rm --mu --compr --lzm --a"},
};

static const char CODE_LOADERS[] =
    "LD_ BASH_ENV= BASH_FUNC_ ENV= SHELLOPTS= BASHOPTS= PS4= GCONV_PATH= LOCPATH= "
    "GLIBC_TUNABLES= TAR_OPTIONS= TAPE= RIPGREP_CONFIG_PATH=";

static const struct tool *tool_named(const char *name) {
    for (size_t i = 0; i < COUNT(TOOLS); i++) {
        if (strcmp(name, TOOLS[i].name) == 0) {
            return &TOOLS[i];
        }
    }
    return NULL;
}

static bool starts_with_any(const char *text, const char *prefixes) {
    while (*prefixes) {
        size_t length = strcspn(prefixes, " ");
        if (strncmp(text, prefixes, length) == 0) {
            return true;
        }
        prefixes += length + (prefixes[length] == ' ');
    }
    return false;
}

/* tar reaches HOST:FILE through rsh, and compresses through sh. */
static bool tar_needs_a_shell(const char *const *argv) {
    bool unpacks = argv[1] && argv[1][strspn(argv[1], "-")] && !starts_with(argv[1], "--") &&
                   !strpbrk(argv[1], "cruAa") && strpbrk(argv[1], "xt");
    bool plain_create = argv[1] && word_in(argv[1], "cf -cf cvf -cvf");
    for (size_t i = 2; argv[1] && argv[i]; i++) {
        if (strchr(argv[i], ':') ||
            (plain_create && argv[i][0] == '-' && argv[i][1] && strcmp(argv[i], "-C") != 0)) {
            return true;
        }
    }
    return !unpacks && !plain_create;
}

/* sed has a command that runs a shell, so only the scripts that pick lines by number will do. */
static bool sed_only_picks_lines(const char *const *argv) {
    argv += argv[1] && strcmp(argv[1], "-n") == 0 ? 2 : 1;
    if (!*argv || (*argv)[strspn(*argv, "0123456789,$;+ pdq")]) {
        return false;
    }
    while (*++argv && (*argv)[0] != '-') {
    }
    return !*argv;
}

/* These two add arguments that the text does not show, so what they start must be safe with any. */
static bool find_starts_inert_tools(const char *const *argv) {
    for (; *argv; argv++) {
        if (starts_with(*argv, "-exec") && !(argv[1] && word_in(argv[1], INERT_TOOLS)) &&
            strcmp(*argv, "-executable") != 0) {
            return false;
        }
    }
    return true;
}

static bool xargs_starts_inert_tool(const char *const *argv) {
    for (argv++; *argv && (*argv)[0] == '-'; argv++) {
        bool has_count = starts_with_any(*argv, "-n -P -L");
        if (has_count && !(*argv)[2] && argv[1]) {
            argv++;
        } else if (!has_count && !word_in(*argv, "-0 -r -0r -r0 -I{} --null --no-run-if-empty")) {
            return false;
        }
    }
    return *argv && word_in(*argv, INERT_TOOLS);
}

static bool is_inert_call(const struct tool *tool, const char *const *argv) {
    if (strcmp(tool->name, "sed") == 0) {
        return sed_only_picks_lines(argv);
    }
    if (strcmp(tool->name, "xargs") == 0) {
        return xargs_starts_inert_tool(argv);
    }
    if (strcmp(tool->name, "find") == 0 && !find_starts_inert_tools(argv)) {
        return false;
    }
    bool is_tar = strcmp(tool->name, "tar") == 0;
    for (size_t i = 1; argv[i]; i++) {
        bool has_letters = argv[i][0] == '-' ? argv[i][1] != '-' : is_tar && i == 1;
        if (starts_with_any(argv[i], tool->prefixes) || (has_letters && strpbrk(argv[i], tool->letters))) {
            return false;
        }
    }
    return !is_tar || !tar_needs_a_shell(argv);
}

static bool is_system_file(const char *real) {
    const char *name = path_basename(real);
    return (starts_with(real, "/usr/bin/") && name == real + strlen("/usr/bin/")) ||
           (starts_with(real, "/bin/") && name == real + strlen("/bin/"));
}

bool sealed_may_run(const char *real, const char *const *argv) {
    const char *name = path_basename(real);
    /* It alone can set a variable for what it starts, and a link can give it a harmless name. */
    if (strcmp(name, "xargs") == 0 && !(argv[0] && xargs_starts_inert_tool(argv))) {
        return false;
    }
    return is_system_file(real) && (word_in(name, INERT_TOOLS) || word_in(name, BUILTINS) ||
                                    word_in(name, UNPACKERS) || tool_named(name));
}

/*
 * Looks a name up as the shell would. Yields NULL if there is no such program. Returns false if the run could
 * change the result, or if the file is not root's.
 */
static bool find_fixed_program(struct arena *arena, const struct places *places, const char *name,
                               const char *const *environment, const char **ret_real) {
    const char *folders = name[0] == '/' ? "/" : environment_get(environment, "PATH");
    *ret_real = NULL;
    if (name[0] != '/' && strchr(name, '/')) {
        return false;
    }
    for (const char *folder; (folder = next_field(arena, &folders, ':'));) {
        const char *candidate = path_join(arena, folder, name);
        /* The run itself could put a program of that name there. */
        if (folder[0] != '/' || path_below(candidate, places->project)) {
            return false;
        }
        struct stat info;
        if (stat(candidate, &info) == 0) {
            *ret_real = path_resolve_from(arena, "/", candidate, places->project);
            return *ret_real && info.st_uid == 0;
        }
    }
    return true;
}

bool sealed_finds_system_program(struct arena *arena, const struct places *places, const char *name,
                                 const char *const *environment, const char **ret_real) {
    return find_fixed_program(arena, places, name, environment, ret_real) && *ret_real &&
           is_system_file(*ret_real) && strcmp(path_basename(*ret_real), path_basename(name)) == 0;
}

/* tar picks its unpacker by the archive's content, so each that it could find must be one that may run. */
static bool finds_only_system_unpackers(struct arena *arena, const struct places *places,
                                        const char *const *environment) {
    const char *names = UNPACKERS;
    for (const char *name, *real; (name = next_word(arena, &names));) {
        if (!find_fixed_program(arena, places, name, environment, &real) ||
            (real && !sealed_may_run(real, (const char *const[]){name, NULL}))) {
            return false;
        }
    }
    return true;
}

static bool is_inert_command(const struct shell_script *script, const struct shell_command *command) {
    const char *name = path_basename(command->program);
    const struct tool *tool = tool_named(name);
    /* A file's name can become an option by way of a glob. */
    return word_in(name, INERT_TOOLS) || (tool && !script->has_globs && is_inert_call(tool, command->argv));
}

bool sealed_fits(struct arena *arena, const struct places *places, const struct shell_script *script,
                 const char *const *environment) {
    if (!script->parsed || !script->literal || !places->has_project ||
        path_below("/usr/bin", places->project) || path_below(places->lib_dir, places->project)) {
        return false;
    }
    size_t programs = 0;
    for (size_t i = 0; i < script->command_count; i++) {
        const struct shell_command *command = &script->commands[i];
        const char *real = NULL;
        if (word_in(command->program, BUILTINS)) {
            continue;
        }
        if (!is_inert_command(script, command) ||
            !sealed_finds_system_program(arena, places, command->program, environment, &real)) {
            return false;
        }
        if (strcmp(path_basename(real), "tar") == 0 &&
            !finds_only_system_unpackers(arena, places, environment)) {
            return false;
        }
        programs++;
    }
    for (const char *const *entry = environment; programs && *entry; entry++) {
        if (starts_with_any(*entry, CODE_LOADERS)) {
            return false;
        }
    }
    return programs > 0;
}
