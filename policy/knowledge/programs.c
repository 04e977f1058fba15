#include "policy/knowledge/programs.h"

#include <string.h>

#include "policy/base/text.h"

/* The lists are separated by spaces. Nix puts a wrapper in a program's place, and renames it .NAME-wrapped.
 */
static const struct {
    enum known_program program;
    const char *name;
    const char *files;      /* the names that its file can have */
    const char *multi_call; /* files that act as this program when argv[0] has its name */
    const char *own_folder; /* where it keeps helpers named NAME-..., or NULL */
} PROGRAMS[] = {
    {PROGRAM_GIT, "git", "git .git-wrapped", "", "/git-core/"},
    {PROGRAM_RM, "rm", "rm gnurm grm", "coreutils busybox toybox uutils uu-coreutils", NULL},
};

bool program_is_installed(const struct places *places, const char *real) {
    if (real[0] != '/' || starts_with(real, "/memfd:") || path_below(real, places->project) ||
        path_below(real, places->cache_dir) || path_below(real, places->temp_dir)) {
        return false;
    }
    return path_below(real, places->home) || !(path_below(real, "/tmp") || path_below(real, "/var/tmp") ||
                                               path_below(real, "/dev") || path_below(real, "/proc"));
}

enum known_program program_by_name(const char *real, const char *const *argv) {
    const char *file = path_basename(real);
    for (size_t i = 0; i < COUNT(PROGRAMS); i++) {
        const char *name = PROGRAMS[i].name;
        bool is_called = argv[0] && strcmp(path_basename(argv[0]), name) == 0;
        bool is_helper = PROGRAMS[i].own_folder && starts_with(file, name) && file[strlen(name)] == '-' &&
                         strstr(real, PROGRAMS[i].own_folder);
        if (word_in(file, PROGRAMS[i].files) || is_helper ||
            (is_called && word_in(file, PROGRAMS[i].multi_call))) {
            return PROGRAMS[i].program;
        }
    }
    return PROGRAM_OTHER;
}

enum known_program program_identify(const struct places *places, const char *real, const char *const *argv) {
    return program_is_installed(places, real) ? program_by_name(real, argv) : PROGRAM_OTHER;
}
