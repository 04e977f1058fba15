#include "supervisor/confine/services.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/environment.h"
#include "policy/base/text.h"
#include "policy/decide/outside.h"
#include "policy/shell/literal.h"
#include "supervisor/agents/shell_call.h"
#include "supervisor/context/locate.h"
#include "supervisor/kernel/inherited.h"
#include "supervisor/launch/environment.h"
#include "supervisor/session/tool_gate.h"

static const char HOOK_END[] = " || exit 2";
/* They change only what the hook says to the agent. */
static const char HOOK_VARIABLES[] = "CLAUDE_CODE_ENTRYPOINT";
static const char HTTPS[] = "https://";
static const char URL_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                     "-._~:/?=&%+,@";

/* The words of the program, or of the text that a shell is given for a hook. */
static const char *const *words_of(struct arena *arena, const struct handed_program *program) {
    const char *text = shell_call_text(program->argv);
    if (!text || !ends_with(text, HOOK_END)) {
        return program->argv;
    }
    const char *const *words =
        literal_words(arena, arena_strndup(arena, text, strlen(text) - strlen(HOOK_END)));
    return words ? words : program->argv;
}

bool services_is_subcommand(struct arena *arena, const struct handed_program *program) {
    const char *const *words = words_of(arena, program);
    if (!words[0] || !same_text(path_basename(words[0]), "permwrap")) {
        return false;
    }
    if (same_text(words[1], "serve")) {
        return !words[2];
    }
    return same_text(words[1], "hook") && agent_named(words[2]) &&
           (!words[3] || (same_text(words[3], "--timeout") && words[4] && !words[5]));
}

static int run_subcommand(const struct confinement *confinement, struct arena *arena,
                          const struct handed_program *program) {
    const char *const *words = words_of(arena, program);
    int count = 0;
    while (words[count]) {
        count++;
    }
    const char *names = HOOK_VARIABLES;
    for (const char *name; (name = next_word(arena, &names));) {
        const char *value = environment_get(program->environment, name);
        if (value) {
            setenv(name, value, 1);
        }
    }
    setenv(CONFINED_VARIABLE, "1", 1);
    char **argv = arena_alloc(arena, (size_t)count * sizeof *argv);
    memcpy(argv, words + 1, (size_t)count * sizeof *argv);
    int status = (same_text(words[1], "serve") ? confinement->serve : confinement->hook)(count - 1, argv);
    fflush(stdout);
    return status;
}

static bool is_login_page(const struct profile *profile, struct arena *arena, const char *url) {
    if (!starts_with(url, HTTPS) || url[strspn(url, URL_CHARACTERS)]) {
        return false;
    }
    const char *host = url + strlen(HTTPS);
    return word_in(arena_strndup(arena, host, strcspn(host, "/")), profile->login_hosts);
}

/* A browser cannot work in a run. The agent can reach these hosts anyway, and chooses nothing but the page.
 */
static int open_page(const struct confinement *confinement, struct arena *arena, const char *url) {
    struct policy *policy = NULL;
    struct error error;
    if (locate_policy_at(confinement->places, confinement->options, &policy, &error) < 0 || chdir("/") < 0) {
        return STATUS_FAILURE;
    }
    const struct judge judge = {.policy = policy, .lookups = &DISK_LOOKUPS, .arena = arena};
    const char *path = getenv("PATH");
    setenv("PATH", outside_safe_path(&judge, path ? path : "/usr/bin:/bin"), 1);
    struct inherited inherited;
    inherited_list(&inherited, arena);
    inherited_close(&inherited);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        inherited_silence(fd);
    }
    const char *const *environment = environment_inherit(arena, policy).entries;
    /* In a session of its own, since the browser outlives the agent. */
    if (fork() == 0) {
        setsid();
        const char *openers = BROWSER_OPENERS;
        for (const char *name; (name = next_word(arena, &openers));) {
            execvpe(name, as_mutable((const char *[]){name, url, NULL}), as_mutable(environment));
        }
        _exit(STATUS_NOT_FOUND);
    }
    return 0;
}

static bool opens_browser(const struct handed_program *program) {
    const char *browser = getenv("BROWSER");
    const char *name = path_basename(program->path);
    return program->argv[0] && program->argv[1] && !program->argv[2] &&
           (word_in(name, BROWSER_OPENERS) || (browser && same_text(name, path_basename(browser))));
}

bool services_run(const struct confinement *confinement, struct arena *arena,
                  const struct handed_program *program, int *ret_status) {
    const struct profile *profile = confinement->installation.profile;
    if (profile && opens_browser(program) && is_login_page(profile, arena, program->argv[1])) {
        *ret_status = open_page(confinement, arena, program->argv[1]);
        return true;
    }
    if (services_is_subcommand(arena, program)) {
        *ret_status = run_subcommand(confinement, arena, program);
        return true;
    }
    return false;
}
