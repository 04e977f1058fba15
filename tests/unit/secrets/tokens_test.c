#include <criterion/criterion.h>
#include <string.h>

#include "policy/knowledge/tokens.h"
#include "policy/rules/stand_in.h"
#include "supervisor/helpers/tls/http1.h"
#include "supervisor/settings/copy.h"
#include "tests/unit/policy/scratch.h"

TestSuite(tokens, .init = scratch_start, .fini = scratch_end);

/* Each SECRET is a token, and each @@ the stand-in of the first. */
static const struct sample {
    const char *file;
    const char *text;
    const char *copy;
    const char *sites;
} SAMPLES[] = {
    {".npmrc",
     "//a.test:8443/npm/:_authToken=SECRET\n//a.test/:username=me\nours=SECRET\nproxy=https://"
     "me:SECRET@p.test\n",
     "//a.test:8443/npm/:_authToken=@@\n//a.test/:username=me\nproxy=https://p.test\n", "a.test:8443"},
    {".npmrc", "always-auth=true\n_authToken=SECRET\nregistry=https://a.test/\n",
     "always-auth=true\n_authToken=@@\nregistry=https://a.test/\n", "a.test:443"},
    {".npmrc", "always-auth=true\n_authToken=SECRET\nregistry=http://a.test/\n", "registry=http://a.test/\n",
     ""},
    {".yarnrc.yml",
     "npmScopes:\n  a:\n    npmAuthIdent: \"me:SECRET\"\n    npmRegistryServer: https://a.test\n  b:\n    "
     "npmAuthToken: SECRET\n"
     "npmRegistries:\n  \"//c.test\":\n    npmAuthToken: SECRET\n",
     "npmScopes:\n  a:\n    npmAuthIdent: \"me:@@\"\n    npmRegistryServer: https://a.test\n  b:\n    "
     "npmAuthToken: @@\n"
     "npmRegistries:\n  \"//c.test\":\n    npmAuthToken: @@\n",
     "a.test:443 registry.npmjs.org:443 c.test:443"},
    {".bunfig.toml",
     "[install.scopes]\na = { token = 'SECRET', url = \"https://a.test\" }\nb = { token = 'x' }\n",
     "[install.scopes]\na = {token = '@@', url = \"https://a.test\"}\nb = {}\n", "a.test:443"},
    {".pypirc",
     "[distutils]\nindex-servers =\n  pypi\n  ours\n[pypi]\nusername = __token__\npassword = SECRET\n"
     "[ours]\nrepository = https://a.test/\npassword = SECRET\n[lost]\npassword = x\n",
     "[distutils]\nindex-servers =\n  pypi\n  ours\n[pypi]\nusername = __token__\npassword = @@\n"
     "[ours]\nrepository = https://a.test/\npassword = @@\n[lost]\n",
     "upload.pypi.org:443 a.test:443"},
    {".config/pip/pip.conf",
     "[global]\nextra-index-url =\n  https://SECRET@a.test/simple\n  http://me:SECRET@localhost/\n",
     "[global]\nextra-index-url =\n  https://@@@a.test/simple\n  http://me:@@@localhost/\n",
     "a.test:443 localhost:80"},
    {".git-credentials",
     "https://me:SECRET@a.test%3a8443\nhttp://me:other@b.test\nsmtp://me:SECRET@c.test\nSECRET\n",
     "https://me:@@@a.test%3a8443\n", "a.test:8443"},
    {".config/gh/hosts.yml",
     "a.test:\n  users:\n    me:\n      oauth_token: SECRET\n  user: me\n  other: SECRET\n",
     "a.test:\n  users:\n    me:\n      oauth_token: @@\n  user: me\n", "a.test:443"},
    {".netrc",
     "# SECRET\nmachine a.test login me password SECRET account SECRET\nmacdef m\nmachine SECRET\n\ndefault "
     "password SECRET\n",
     "machine a.test\n  login me\n  password @@\n", "a.test:443"},
};

Test(tokens, each_format_binds_its_tokens_to_their_hosts) {
    struct arena *arena = &scratch.arena;
    const struct places *places = policy_places(scratch_judge("{}").policy);
    for (const struct sample *sample = SAMPLES; sample < SAMPLES + COUNT(SAMPLES); sample++) {
        const struct settings_kind *file =
            settings_file_at(places, arena, path_join(arena, places->home, sample->file), NULL, NULL);
        const struct settings_copy copy = settings_copy(arena, file, sample->text, true);
        const char *expected = sample->copy;
        for (const char *mark; (mark = strstr(expected, "@@"));) {
            expected = arena_printf(arena, "%.*s%s%s", (int)(mark - expected), expected,
                                    copy.tokens[0].stand_in, mark + 2);
        }
        const char *sites = "";
        for (size_t i = 0; i < copy.token_count; i++) {
            cr_expect_str_eq(copy.tokens[i].value, "SECRET");
            sites =
                arena_printf(arena, "%s%s%s", sites, i ? " " : "", endpoint_text(arena, copy.tokens[i].site));
        }
        cr_expect_str_eq(sites, sample->sites, "%s: %s", sample->file, sites);
        cr_expect_str_eq(arena_strndup(arena, copy.text, strcspn(copy.text, "#")), expected, "%s", copy.text);
        cr_expect_null(strstr(settings_copy(arena, file, sample->text, false).text, "SECRET"));
    }
}

Test(tokens, the_table_is_well_formed) {
    struct arena *arena = &scratch.arena;
    for (const struct token_service *service = TOKEN_SERVICES; service->variables; service++) {
        const char *names = arena_printf(arena, "%s %s", service->variables, service->shared_variables);
        const char *hosts = service->hosts;
        for (const char *word; (word = next_word(arena, &names));) {
            cr_expect(!word[0] || token_variable_fits(word), "%s", word);
        }
        for (const char *word; (word = next_word(arena, &hosts));) {
            cr_expect(!word[0] || site_parse(arena, word, &(struct endpoint){0}), "%s", word);
        }
    }
}

Test(tokens, a_domain_covers_only_the_names_below_it) {
    struct endpoint site;
    cr_assert(site_parse(&scratch.arena, "*.A.test", &site));
    cr_expect(site_covers(site, (struct endpoint){"x.y.a.test", 443}));
    cr_expect_not(site_covers(site, (struct endpoint){"a.test", 443}));
    cr_expect_not(site_covers(site, (struct endpoint){"xa.test", 443}));
    cr_expect_not(site_covers(site, (struct endpoint){"x.a.test", 80}));
}

Test(tokens, a_stand_in_depends_only_on_the_name_and_the_shape) {
    struct arena *arena = &scratch.arena;
    const char *made = stand_in_for(arena, "A", "ghp_aaaaaaaaaaaaaaaaaaaaZ", 4);
    cr_expect_str_eq(made, stand_in_for(arena, "A", "ghp_0123456789-_ABCDEFGHI", 4));
    cr_expect_str_neq(made, stand_in_for(arena, "B", "ghp_aaaaaaaaaaaaaaaaaaaaZ", 4));
    cr_expect_eq(strlen(stand_in_for(arena, "A", "x", 0)), 16);
}

#define TOKEN "the-real-token-0123456789"
#define STAND_IN "permwrapStandIn0123456789"

static bool take_note(void *is_logged, enum swap_event event, unsigned token) {
    (void)event;
    (void)token;
    return *(bool *)is_logged;
}

static const char *passed(const char *verified, bool is_local, bool is_logged, const char *requests,
                          unsigned seed) {
    unsigned char order[] = "\xbb\x01\0a.test\0" TOKEN "\0" STAND_IN "\0";
    order[offsetof(struct swap_order, is_local)] = is_local;
    struct swap swap = {.verified = verified, .report = take_note, .context = &is_logged};
    struct http1 stream = {0};
    struct text output = {0};
    swap_read_order(&swap, order, sizeof order);
    for (size_t step; *requests; requests += step) {
        step = strnlen(requests, 1 + (size_t)rand_r(&seed) % 60);
        cr_assert_null(http1_pass(&stream, &swap, requests, step, &output));
    }
    const char *text = arena_strdup(&scratch.arena, output.data);
    text_free(&output);
    http1_free(&stream);
    arena_free(&swap.arena);
    return text;
}

#define REQUESTS(key)                                                                                        \
    "PUT /" STAND_IN " HTTP/1.1\r\nHost: A.test:443\r\nKey: " key "\r\nContent-Length: 25\r\n\r\n" STAND_IN  \
    "GET / HTTP/1.1\r\nHost: b.test\r\nKey: " STAND_IN "\r\n\r\nGET / HTTP/1.0\r\nHost: a.test\r\nKey: " key \
    "\r\n\r\n"

Test(tokens, only_headers_for_the_proven_host_are_swapped_however_they_are_split) {
    for (unsigned seed = 0; seed < 300; seed++) {
        cr_assert_str_eq(passed("a.test", false, true, REQUESTS(STAND_IN), seed), REQUESTS(TOKEN));
    }
    cr_expect_str_eq(passed(NULL, true, true, REQUESTS(STAND_IN), 0), REQUESTS(TOKEN));
    cr_expect_str_eq(passed(NULL, false, true, REQUESTS(STAND_IN), 0), REQUESTS(STAND_IN));
    cr_expect_str_eq(passed("b.test", false, true, REQUESTS(STAND_IN), 0), REQUESTS(STAND_IN));
    cr_expect_str_eq(passed("a.test", false, false, REQUESTS(STAND_IN), 0), REQUESTS(STAND_IN));
}

Test(tokens, an_echo_is_hidden_wherever_it_is_split) {
    static const unsigned char order[] = "\xbb\x01\0a.test\0" TOKEN "\0" STAND_IN "\0";
    struct swap swap = {0};
    swap_read_order(&swap, order, sizeof order);
    for (size_t split = 0; split < sizeof "a " TOKEN " b"; split++) {
        char echo[] = "a " TOKEN " b";
        size_t sent = split - swap_hide(&swap, echo, split);
        cr_expect_eq(swap_hide(&swap, echo + sent, strlen(echo + sent)), 0);
        cr_expect_str_eq(echo, "a " STAND_IN " b");
    }
    arena_free(&swap.arena);
}
