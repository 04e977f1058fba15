#include "policy/knowledge/git/keys.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/git/harmless_keys.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._"

static const struct {
    enum git_use use;
    const char *keys;
} USES[] = {
    {GIT_USE_COMMAND,
     "alias.* browser.*.cmd browser.*.path core.alternaterefscommand core.askpass core.editor core.fsmonitor "
     "core.gitproxy core.pager core.sshcommand credential.helper credential.*.helper diff.external "
     "diff.*.command diff.*.textconv difftool.*.cmd difftool.*.path filter.*.clean filter.*.process "
     "filter.*.smudge gc.recentobjectshook gpg.program gpg.*.program gpg.ssh.defaultkeycommand guitool.*.cmd "
     "hook.*.command imap.tunnel interactive.difffilter man.*.cmd man.*.path merge.*.driver mergetool.*.cmd "
     "mergetool.*.path pager.* remote.*.receivepack remote.*.uploadpack sendemail.*cmd sendemail.*smtpserver "
     "sequence.editor submodule.*.update tar.*.command trailer.*.cmd trailer.*.command "
     "uploadpack.packobjectshook"},
    {GIT_USE_HOOKS, "core.hookspath"},
    {GIT_USE_TEMPLATES, "init.templatedir"},
    {GIT_USE_INCLUDE, "include.path includeif.*.path"},
    {GIT_USE_READ, "core.excludesfile core.attributesfile commit.template " GIT_STORE_KEYS},
    {GIT_USE_WORK_TREE, "core.worktree"},
    {GIT_USE_URL, "remote.*.url remote.*.pushurl submodule.*.url"},
    {GIT_USE_REMOTE_NAME, "branch.*.remote branch.*.pushremote remote.pushdefault extensions.partialclone"},
};

enum git_use git_key_use(const char *key) {
    if (strcmp(key, GIT_KEY_REPOSITORY) == 0) {
        return GIT_USE_REPOSITORY;
    }
    if (strcmp(key, GIT_KEY_REMOTE) == 0) {
        return GIT_USE_URL;
    }
    for (size_t i = 0; i < COUNT(USES); i++) {
        if (git_key_matches(key, USES[i].keys)) {
            return USES[i].use;
        }
    }
    return GIT_USE_NONE;
}

const char *git_setting_command(const struct git_setting *setting) {
    if (!setting->value || git_setting_is_harmless(setting)) {
        return NULL;
    }
    return setting->value + (setting->value[0] == '!');
}

const char *git_url_path(const char *url) {
    if (starts_with(url, "file://")) {
        return url + strlen("file://");
    }
    return url[strcspn(url, ":/")] == ':' ? NULL : url;
}

/* For any other scheme, and for NAME::ADDRESS, git starts git-remote-NAME. */
static bool is_plain_url(const char *url) {
    const char *rest = url + strspn(url, NAME_CHARACTERS);
    if (starts_with(url, "file://")) {
        return url[strlen("file://")] == '/' && !strchr(url, '%');
    }
    if (starts_with(rest, "://")) {
        return git_key_matches(url, "http://* https://* ssh://* git://* git+ssh://* ssh+git://*") &&
               rest[strlen("://")] != '-';
    }
    return url[0] != '-' && !starts_with(rest, "::");
}

static bool is_boolean(const char *value) {
    static const char *const words[] = {"", "true", "false", "yes", "no", "on", "off", "0", "1"};
    for (size_t i = 0; i < COUNT(words); i++) {
        if (strcasecmp(value, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_builtin_strategy(const char *value) {
    return word_in(value, "ort recursive resolve octopus ours subtree");
}

/* Whether each word of a value, with its quotes taken out, matches `patterns`, or with `wanted` false none.
 */
static bool words_match(const char *value, const char *patterns, bool wanted) {
    while (*(value += strspn(value, " \t\n\r"))) {
        char start[64];
        size_t length = 0;
        for (; *value && !strchr(" \t\n\r", *value); value++) {
            if (!strchr("'\"\\", *value) && length + 1 < sizeof start) {
                start[length++] = *value;
            }
        }
        start[length] = '\0';
        if (git_key_matches(start, patterns) != wanted) {
            return false;
        }
    }
    return true;
}

static bool has_plain_merge_options(const char *value) {
    return words_match(value,
                       "--ff --no-ff --ff-only --squash --no-squash --commit --no-commit --edit --no-edit "
                       "--log --no-log --stat --no-stat --signoff --autostash --rebase --no-rebase --abort "
                       "--continue --skip --autosquash -i --prune --all --tags --force-with-lease -u origin "
                       "HEAD",
                       true);
}

/* Some subcommands take a program as an argument. Others only have options that write or quote a file. */
static bool is_plain_alias(const char *value) {
    if (git_key_matches(value, "!* -*")) {
        return false;
    }
    char name[32] = "";
    size_t length = strcspn(value, " ");
    memcpy(name, value, length < sizeof name ? length : 0);
    if (word_in(name, "cherry-pick fetch merge pull push rebase revert")) {
        return has_plain_merge_options(value + length);
    }
    return word_in(name,
                   "add blame branch checkout commit describe diff for-each-ref log ls-files reflog "
                   "reset restore rev-list rev-parse shortlog show show-branch stash status switch tag") &&
           words_match(value, "--ou* --fil* --te* -F* -t*", false);
}

/* git makes the name of a shell library or of a remote out of it. */
static bool is_plain_name(const char *value) {
    return !value[strspn(value, NAME_CHARACTERS)];
}

static bool is_path_in_work_tree(const char *value) {
    return !strchr("/~%:", value[0]) && !path_climbs(value, false);
}

static bool has_plain_apply_options(const char *value) {
    return words_match(value,
                       "-q -C* -p* --whitespace=* --ignore-whitespace --ignore-space-change --directory=* "
                       "--exclude=* --include=* --reject",
                       true);
}

/* A value is harmless if it passes `test`, or is one of the words in `values`. */
static const struct {
    const char *keys;
    bool (*test)(const char *value);
    const char *values;
} BY_VALUE[] = {
    {"alias.*", is_plain_alias, ""},
    {"branch.*.mergeoptions", has_plain_merge_options, ""},
    {"commit.template", is_path_in_work_tree, ""},
    {"core.fsmonitor", is_boolean, ""},
    {"core.hookspath", NULL, "/dev/null"},
    {"core.pager", NULL, "cat"},
    {"core.protecthfs core.protectntfs http.sslverify merge.*.driver", NULL, "true"},
    {"diff.tool diff.guitool merge.tool merge.guitool", is_plain_name, ""},
    {"extensions.refstorage", NULL, "files reftable"},
    {"pager.*", is_boolean, "cat"},
    {"pull.octopus pull.twohead options.strategy", is_builtin_strategy, ""},
    {"submodule.*.update", NULL, "checkout rebase merge none"},
};

static bool is_harmless_value(const char *key, const char *value) {
    if (strcmp(key, GIT_KEY_STRATEGY) == 0) {
        return !value[0] || is_builtin_strategy(value);
    }
    if (strcmp(key, GIT_KEY_APPLY) == 0) {
        return has_plain_apply_options(value);
    }
    for (size_t i = 0; i < COUNT(BY_VALUE); i++) {
        if (git_key_matches(key, BY_VALUE[i].keys)) {
            return (value[0] && word_in(value, BY_VALUE[i].values)) ||
                   (BY_VALUE[i].test && BY_VALUE[i].test(value));
        }
    }
    return false;
}

bool git_setting_is_harmless(const struct git_setting *setting) {
    const char *value = setting->value ? setting->value : "true";
    if (setting->leads_astray) {
        return false;
    }
    /* git_settings_of gives each of a group's members, and each URL in place of a name, a setting of its own.
     */
    enum git_use use = git_key_use(setting->key);
    if (use == GIT_USE_WORK_TREE || use == GIT_USE_REPOSITORY || use == GIT_USE_REMOTE_NAME ||
        starts_with(setting->key, "remotes.")) {
        return true;
    }
    if (use == GIT_USE_URL) {
        return is_plain_url(value);
    }
    return git_key_matches(setting->key, GIT_HARMLESS_KEYS) || is_harmless_value(setting->key, value);
}
