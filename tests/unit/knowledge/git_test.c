#include <criterion/criterion.h>
#include <errno.h>

#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/knowledge/git/contents.h"
#include "policy/knowledge/git/keys.h"
#include "tests/unit/policy/scratch.h"

TestSuite(git, .init = scratch_start, .fini = scratch_end);

static bool is_harmless(const char *text) {
    const char *equals = strchr(text, '=');
    return git_setting_is_harmless(&(struct git_setting){
        .key = equals ? arena_strndup(&scratch.arena, text, (size_t)(equals - text)) : text,
        .value = equals ? equals + 1 : NULL});
}

static void expect_harmless(const char *settings, bool expected) {
    for (const char *text; (text = next_field(&scratch.arena, &settings, '|'));) {
        cr_expect_eq(is_harmless(text), expected, "%s", text);
    }
}

Test(git, harmless_settings) {
    expect_harmless("user.name=!x|core.bare|branch.a.b/c.merge=refs/heads/x|remote.o.url=https://h/r|"
                    "remote.o.pushurl=git@h:a/b|remote.o.url=ssh://[::1]/r|remote.o.url=../r|core.fsmonitor|"
                    "core.fsmonitor=FALSE|pager.log=false|submodule.a.update=rebase|alias.lg=log --graph|"
                    "alias.p=pull --ff-only|pull.twohead=ort|core.hookspath=/dev/null|diff.c.xfuncname=^f",
                    true);
}

Test(git, settings_that_ask) {
    expect_harmless(
        "core.fsmonitor=./x|core.editor=vi|core.sshcommand=x|core.hookspath=h|pager.log=less|"
        "remote.o.url=ext::sh|remote.o.url=made-up://x|remote.o.url=-oProxyCommand=x:r|"
        "remote.o.url=ssh://-oProxyCommand=x/r|remote.o.url=file:///a%2Fb|remote.o.vcs=x|"
        "remote.o.uploadpack=x|remote.fetch.proxy=x|submodule.a.update=!x|submodule.a.gitdir=x|"
        "alias.a=!x|alias.a=-c a.b=c log|alias.a=rebase -x x|alias.a=log '--out'put=x|"
        "alias.a=bisect run x|alias.a=fetch --upload-pack=x|alias.a.command=!x|pull.twohead=x|"
        "branch.m.mergeoptions=-s x|diff.tool=../x|diff.c.textconv=x|merge.m.driver=x|"
        "filter.f.clean=x|hook.h.command=x|gc.recentobjectshook=x|include.path=x|"
        "url.a.insteadof=b|http.proxy=x|http.sslverify=false|credential.helper=x|"
        "commit.template=~/.ssh/id|extensions.refstorage=files:///x|core.protectntfs=false|made.up=1",
        false);
}

Test(git, no_key_that_takes_a_program_is_harmless_under_any_subsection) {
    const char *keys =
        "browser.%.cmd credential.%.helper diff.%.command difftool.%.path filter.%.smudge gpg.%.program "
        "includeif.%.path merge.%.driver mergetool.%.cmd remote.%.receivepack trailer.%.cmd tar.%.command";
    for (const char *key; (key = next_word(&scratch.arena, &keys));) {
        for (const char *names = "a name fetch key a.binary umask .", *name;
             (name = next_word(&scratch.arena, &names));) {
            const char *mark = strchr(key, '%');
            const char *text =
                arena_printf(&scratch.arena, "%.*s%s%s=./x", (int)(mark - key), key, name, mark + 1);
            cr_expect_not(is_harmless(text), "%s", text);
        }
    }
}

Test(git, an_approval_names_its_setting_without_doubt) {
    const struct git_setting settings[] = {
        {"a.b=c.d", "e", false}, {"a.b", "c.d=e", false}, {"a.b\\.c", "\\", false}};
    for (size_t i = 0; i < COUNT(settings); i++) {
        struct git_setting read;
        const char *text = git_approval_text(&scratch.arena, "/p/config", &settings[i]);
        cr_assert_str_eq(git_approval_parse(&scratch.arena, text, &read), "/p/config");
        cr_expect(same_text(read.key, settings[i].key) && same_text(read.value, settings[i].value), "%s",
                  text);
    }
}

Test(git, git_itself_reads_configs_and_follows_no_include) {
    const struct judge judge = scratch_judge("{}");
    const char text[] =
        "\xef\xbb\xbf[Core]HooksPath=\"a\\\n b\" ;c\n[include]path=/etc/passwd\n[a \"B\"]c\n[bad";
    struct git_settings read;
    cr_expect_eq(git_config_parse(&scratch.arena, policy_places(judge.policy),
                                  (struct git_bytes){text, strlen(text)}, &read),
                 -EINVAL);
    cr_assert_eq(read.count, 3);
    cr_expect_str_eq(git_settings_value(&read, "core.hookspath"), "a b");
    cr_expect(same_text(read.items[2].key, "a.B.c") && !read.items[2].value);
}

Test(git, only_new_settings_ask) {
    const struct judge judge = scratch_judge("{'yoloMode': true}");
    struct git_setting items[] = {
        {"core.editor", "vi", false}, {"user.name", "a", false}, {"core.pager", "x", false}};
    const struct git_settings before = {items, 1};
    const struct git_settings after = {items, COUNT(items)};
    struct file_facts facts = {.real = scratch_path("home/project/.git/config"),
                               .git = {.is_about_content = true, .before = &before, .after = &after}};
    struct ruling ruling = RULING_EMPTY;
    decide_file(&judge, &facts, ACCESS_WRITE, &ruling);
    cr_assert_eq(ruling.ask_count, 1);
    cr_expect(ends_with(ruling.asks->value, "/.git/config so that it sets core.pager=x"));

    facts.git.before = &after;
    facts.git.after = &before;
    ruling = RULING_EMPTY;
    decide_file(&judge, &facts, ACCESS_WRITE, &ruling);
    cr_expect_eq(ruling.deciding.action, ACTION_ALLOW);
}
