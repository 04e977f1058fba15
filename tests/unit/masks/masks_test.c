#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/masks/stream.h"

/* Spelt in parts, so that no scanner takes this file for a leak. */
#define RANDOM "Zq8vT3mK1xW7pL2nR9sB"
#define KEY_LINE RANDOM "/" RANDOM "+" RANDOM
#define BEGIN_KEY                                                                                            \
    "-----BEGIN RSA PRIVATE"                                                                                 \
    " KEY-----"
#define M MODEL_MASK

static struct masks masks;
static struct text out;

static const char *masked(const char *text) {
    text_clear(&out);
    return masks_apply(&masks, &(struct mask_context){0}, (struct piece){text, strlen(text)}, &out) ? out.data
                                                                                                    : text;
}

static void release(void) {
    text_free(&out);
    arena_free(&masks.known.memory);
    arena_free(&masks.scratch);
}

TestSuite(masks, .fini = release);

Test(masks, secrets_that_show_by_their_form) {
    static const char *const cases[][2] = {
        {"origin\thttps://me:p@ss@host/r.git (fetch)", "origin\thttps://me:" M "@host/r.git (fetch)"},
        {"redis://:summer@cache:6379", "redis://:" M "@cache:6379"},
        {"https://" RANDOM "@host/r.git", "https://" M "@host/r.git"},
        {"token is ghp_" RANDOM RANDOM ".", "token is " M "."},
        {"-ghp_" RANDOM "\n\033[32mhf_" RANDOM "\033[m", "-" M "\n\033[32m" M "\033[m"},
        {"id = \"AKIA"
         "Q3ZT7MW2XK5RB6NP\";",
         "id = \"" M "\";"},
        {"Bearer eyJ" RANDOM ".eyJ" RANDOM "." RANDOM, "Bearer " M},
        {"+API_KEY=1a2b3c4d\n-DB_PASSWORD='p4ss!word'", "+API_KEY=" M "\n-DB_PASSWORD='" M "'"},
        {"aws_secret_access_key = " KEY_LINE "\n", "aws_secret_access_key = " M "\n"},
        {"//registry.invalid/:_authToken=" RANDOM, "//registry.invalid/:_authToken=" M},
        {"  password: " RANDOM "\r\n", "  password: " M "\r\n"},
        {"1\t" BEGIN_KEY "\n2\t" KEY_LINE "\n3\t-----END X\n" RANDOM,
         "1\t" BEGIN_KEY "\n2\t" M "\n3\t-----END X\n" RANDOM},
        {"\"" BEGIN_KEY "\\n" KEY_LINE "\\n\"", "\"" BEGIN_KEY "\\n" M "\\n\""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_expect_str_eq(masked(cases[i][0]), cases[i][1]);
    }
}

Test(masks, code_examples_and_stand_ins_stay) {
    static const char *const cases[] = {
        "postgres://user:password@localhost postgres://postgres:postgres@db mysql://a:${PW}@h a://b:<pw>@h",
        "f\"amqp://{user}:{password}@{host}\" \"ftp://%s:%s@%s\" http://localhost:PORT/@vite "
        "ssh://git@host/r",
        "password = request.form[\"password\"]\ntoken = generateToken2FromBase64String\nsecret: "
        "settings.secret2\n",
        "API_KEY=$OTHER_KEY2 API_KEY=your-key-123456 TOKEN=get_token2() MAX_TOKENS=4096 "
        "KEY_FILE=/etc/key2.pem",
        "SHA256=" RANDOM " GIT_COMMIT=" RANDOM " NEXT_PUBLIC_KEY=" RANDOM "\nintegrity: " KEY_LINE,
        "sk-fading-circle1-container npm_package_config_port_v2 hf_hub_download_with_Retries "
        "AKIAIOSFODNN7EXAMPLE",
        "sourceMappingURL=data:application/json;base64,eyJ" RANDOM RANDOM,
        "GH_TOKEN=ghp_permwrap" RANDOM " https://me:ghp_permwrap" RANDOM "@host API_KEY=" M,
        "-----BEGIN CERTIFICATE-----\n" KEY_LINE "\nif (line.startsWith(\"" BEGIN_KEY
        "\")) parsePrivateKeyFromFile();",
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_expect_str_eq(masked(cases[i]), cases[i]);
    }
}

Test(masks, only_variables_that_hold_a_secret_are_learned) {
    known_add_environment(
        &masks.known,
        (const char *[]){"A_TOKEN=hunter2", "PIN_PASSWORD=1234", "HOME=/home/me2", "USE_AUTH=true",
                         "SSH_KEY=/home/me/.ssh/id_1", "PROXY=http://me:pa55word@proxy", "ODD",
                         "CREDENTIALS={\"type\": \"service_account\", \"secret\": \"in-the-json-1\"}", NULL});
    cr_expect_str_eq(masked("hunter2 1234 PIN_PASSWORD=1234 /home/me2 true /home/me/.ssh/id_1 pa55word"),
                     M " 1234 PIN_PASSWORD=" M " /home/me2 true /home/me/.ssh/id_1 " M);
    cr_expect_str_eq(masked("service_account in-the-json-1"), "service_account " M);
}

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): a key header is joined on purpose. */
static const char *const PIECES[] = {
    "\n",      " ",         "=",       ": ",  "://", "@",     "\"", "\\", "ghp_", "API_KEY", RANDOM,
    BEGIN_KEY, "-----END ", "hunter2", "eyJ", ".",   "\033[", "{",  "#",  "\xff", "/",       "a"};

/* NOLINTEND(bugprone-suspicious-missing-comma) */

static void add_random_text(struct text *text, unsigned *seed) {
    text_clear(text);
    for (int count = 1 + rand_r(seed) % 30; count > 0; count--) {
        text_add(text, PIECES[(size_t)rand_r(seed) % COUNT(PIECES)]);
    }
}

Test(masks, where_a_stream_is_cut_changes_nothing) {
    known_add_file(&masks.known, "TOKEN=hunter2");
    unsigned seed = 18;
    struct text text = {0};
    struct text streamed = {0};
    for (int round = 0; round < 5000; round++) {
        add_random_text(&text, &seed);
        struct mask_stream stream = {0};
        text_clear(&streamed);
        for (size_t done = 0, size = 0; done < text.length; done += size) {
            size = 1 + (size_t)rand_r(&seed) % (text.length - done);
            text_add_bytes(&stream.held, text.data + done, size);
            mask_stream_release(&masks, &stream, done + size < text.length ? RELEASE_LINES : RELEASE_ALL,
                                &streamed);
        }
        cr_assert_str_eq(streamed.data, masked(text.data), "%s", text.data);
        cr_assert_null(strstr(streamed.data, "hunter2"));
        text_free(&stream.held);
    }
    text_free(&text);
    text_free(&streamed);
}

Test(masks, any_file_can_be_learned_from_and_plain_words_stay) {
    unsigned seed = 19;
    struct text text = {0};
    for (int round = 0; round < 5000; round++) {
        add_random_text(&text, &seed);
        known_add_file(&masks.known, text.data);
    }
    cr_expect_gt(masks.known.count, 100);
    cr_expect_str_eq(masked("a plain sentence"), "a plain sentence");
    text_free(&text);
}

Test(masks, an_endless_line_is_not_held_for_ever) {
    struct mask_stream stream = {0};
    for (int round = 0; round < 100000; round++) {
        text_add(&stream.held, "0123456789");
        if (round % 1000 == 0) {
            mask_stream_release(&masks, &stream, RELEASE_LINES, &out);
            cr_assert_leq(stream.held.length, LONGEST_HELD);
        }
    }
    cr_expect_eq(out.length + stream.held.length, 1000000);
    text_free(&stream.held);
}
