#include "policy/knowledge/destructive.h"

#include <string.h>

#include "policy/base/text.h"

/* The lists are separated by spaces. */
static const struct {
    const char *programs;
    const char *subcommands; /* NULL for any */
    const char *words;       /* it destroys only with one of these among its arguments; NULL for always */
    const char *letters;     /* or with one of these short options */
} DESTRUCTIVE[] = {
    {.programs = "rm rmdir unlink shred dd truncate mv rsync wipefs mkfs rimraf trash dropdb"},
    {"cp ln install", .words = "--force", .letters = "f"},
    {"find", .words = "-delete"},
    {"git", .subcommands = "clean reset restore rm prune filter-branch filter-repo"},
    {"git", "checkout switch", "-- . --force --discard-changes --ours --theirs", "fBC"},
    {"git", "branch tag", "--delete --force", "dDfM"},
    {"git", "push", "--force --force-with-lease --delete --mirror --prune", "fd"},
    {"git", "stash worktree reflog remote", .words = "drop clear remove rm prune expire delete"},
    {"docker podman", .words = "rm rmi prune down"},
    {"kubectl helm gh gcloud az aws terraform tofu pulumi", .words = "delete destroy uninstall rm"},
};

static bool has_any(const char *const *argv, const char *words, const char *letters) {
    for (argv++; *argv; argv++) {
        bool is_short_option = (*argv)[0] == '-' && (*argv)[1] != '-';
        if (word_in(*argv, words) || (letters && is_short_option && strpbrk(*argv, letters))) {
            return true;
        }
    }
    return false;
}

bool command_destroys(const char *name, const char *subcommand, const char *const *argv) {
    for (size_t i = 0; i < COUNT(DESTRUCTIVE); i++) {
        if (word_in(name, DESTRUCTIVE[i].programs) &&
            (!DESTRUCTIVE[i].subcommands || word_in(subcommand, DESTRUCTIVE[i].subcommands)) &&
            (!DESTRUCTIVE[i].words || has_any(argv, DESTRUCTIVE[i].words, DESTRUCTIVE[i].letters))) {
            return true;
        }
    }
    return false;
}
