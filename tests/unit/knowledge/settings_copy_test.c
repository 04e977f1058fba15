#include <criterion/criterion.h>
#include <string.h>

#include "policy/base/text.h"
#include "supervisor/settings/copy.h"
#include "tests/unit/policy/scratch.h"

TestSuite(settings_copy, .init = scratch_start, .fini = scratch_end);

/* Each @@ stands for a secret. */
static const struct sample {
    const char *file;
    const char *text;
    const char *copy;
} SAMPLES[] = {
    {".npmrc",
     "\xef\xbb\xbfsave-exact = true\r\n; "
     "//old/:_authToken=@@\r\n//r.test/:_authToken=@@\r\n_auth=\"@@\"\n@@\n"
     "//r.test/:_password=@@\n@token:registry=https://me:@@@r.test/npm/ # "
     "@@\nours=@@\n//e.test/:_authToken=${TOKEN}\n"
     "proxy=http://me:a'b/@@@p.test:80\nregistry=https://r.test/aB3xK9pQ2mZ7wL4c/?key=@@\n",
     "save-exact = true\n@token:registry=https://r.test/npm/\n//e.test/:_authToken=${TOKEN}\n"
     "proxy=http://p.test:80\nregistry=https://r.test/withheld/\n"},
    {".yarnrc", "registry \"https://r.test\"\n\"//r.test/:_authToken\" \"@@\"\n\"--add.exact\" true\n",
     "registry \"https://r.test\"\n\"--add.exact\" true\n"},
    {".config/pip/pip.conf",
     "[global]\ncert = /ca.pem\nproxy: me:@@@p.test:80\nextra-index-url =\n  https://@@@a.test/simple\n  "
     "https://b.test\n"
     "[install]\nuser = yes\npassword = @@\n  @@\n",
     "[global]\ncert = /ca.pem\nproxy: p.test:80\nextra-index-url =\n  https://a.test/simple\n  "
     "https://b.test\n"
     "[install]\nuser = yes\n"},
    {".gradle/gradle.properties",
     "org.gradle.jvmargs=-Xmx2g -Dhttp.proxyPassword=@@ \\\n  "
     "-Dfile.encoding=UTF-8\nsigning.key=@@\\\n@@\nmine=@@\n"
     "! @@\nuseLocal=true\n",
     "org.gradle.jvmargs=-Xmx2g  \\\n  -Dfile.encoding=UTF-8\nuseLocal=true\n"},
    {".curlrc", "-sS\n--location\nuser = \"me:@@\"\n-H \"X: @@\"\n--connect-timeout 5\n-b a=@@\n",
     "-sS\n--location\n--connect-timeout 5\n"},
    {".yarnrc.yml",
     "nodeLinker: pnp # @@\nnpmRegistries:\n  \"//r.test\":\n    npmAuthToken: >-\n      @@\nnpmScopes:\n  "
     "a:\n"
     "    npmAuthIdent: \"me:@@\"\n    npmRegistryServer: https://a.test\n  b: {npmAuthToken: @@}\n"
     "unsafeHttpWhitelist:\n- a.test\nnpmAuthToken: \"${TOKEN:-}\"\n",
     "nodeLinker: pnp\nnpmScopes:\n  a:\n    npmRegistryServer: https://a.test\nunsafeHttpWhitelist:\n- "
     "a.test\n"
     "npmAuthToken: \"${TOKEN:-}\"\n"},
    {".bunfig.toml",
     "[install] # @@\nregistry = { url = \"https://r.test\", token = '@@' }\npassword = \"\"\"\n@@\n\"\"\"\n"
     "[[index]]\nurls = [\n \"https://me:@@@a.test\", # @@\n 'b',\n]\ntoken = \"$TOKEN\"\n",
     "[install]\nregistry = {url = \"https://r.test\"}\n[[index]]\nurls = [\"https://a.test\", 'b']\ntoken = "
     "\"$TOKEN\"\n"},
    {".m2/settings.xml",
     "<?xml version='1.0'?><!-- @@ --><settings "
     "a='@@'><offline/><server><id>s</id><password><![CDATA[@@]]></password>"
     "<httpHeaders><value>@@</value></httpHeaders></server><properties><mine>@@</mine></properties></"
     "settings>",
     "<settings><offline></offline>\n<server><id>s</id>\n</server>\n<properties></properties>\n</"
     "settings>\n"},
};

static struct settings_copy copy_of(const char *name, const char *text) {
    static const struct places *places;
    places = places ? places : policy_places(scratch_judge("{}").policy);
    const struct settings_kind *file =
        settings_file_at(places, &scratch.arena, path_join(&scratch.arena, places->home, name), NULL, NULL);
    cr_assert_not_null(file, "%s", name);
    return settings_copy(&scratch.arena, file, text, false);
}

static char *with_secret(const char *text, const char *secret) {
    struct text filled = {0};
    for (const char *mark; (mark = strstr(text, "@@")); text = mark + 2) {
        text_addf(&filled, "%.*s%s", (int)(mark - text), text, secret);
    }
    char *whole = arena_printf(&scratch.arena, "%s%s", text_string(&filled), text);
    text_free(&filled);
    return whole;
}

Test(settings_copy, settings_stay_and_credentials_go) {
    for (size_t i = 0; i < COUNT(SAMPLES); i++) {
        const struct settings_copy copy = copy_of(SAMPLES[i].file, with_secret(SAMPLES[i].text, "Hunter2"));
        const char *note = strstr(copy.text, "permwrap left");
        cr_assert_not_null(note);
        cr_expect_str_eq(arena_strndup(&scratch.arena, copy.text, strlen(SAMPLES[i].copy)), SAMPLES[i].copy);
        cr_expect_leq(note - copy.text, strlen(SAMPLES[i].copy) + strlen("<!-- "), "%s", copy.text);
        cr_expect(copy.lacks_credentials);
    }
}

Test(settings_copy, only_what_is_not_known_is_named) {
    cr_expect_null(copy_of(".npmrc", "_auth=a\nfund=false\n").unknown);
    cr_expect_str_eq(copy_of(".npmrc", "ours=a\n").unknown, "ours");
    cr_expect_not_null(copy_of(".bunfig.toml", "a = [").unknown);
    cr_expect_str_eq(copy_of(".npmrc", "fund=false").text, "fund=false\n");
}

Test(settings_copy, no_secret_is_in_any_copy) {
    static const char letters[] = "abcXYZ0189+_.-";
    unsigned state = 5;
    for (int round = 0; round < 2000; round++) {
        char secret[40] = "Qz";
        state = state * 1103515245U + 12345U;
        for (size_t i = 2, length = 4 + (state >> 16) % 32; i < length; i++) {
            state = state * 1103515245U + 12345U;
            secret[i] = letters[(state >> 16) % strlen(letters)];
        }
        const struct sample *sample = &SAMPLES[round % COUNT(SAMPLES)];
        char *text = with_secret(sample->text, secret);
        cr_assert_null(strstr(copy_of(sample->file, text).text, "Qz"), "%s", text);
        /* A damaged file may give any copy, but must be read to its end. */
        text[(state >> 8) % strlen(text)] = "\"'[{<\n\\:= "[round % 11];
        cr_assert_not_null(copy_of(sample->file, text).text);
    }
}
