#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/text.h"
#include "supervisor/audit/write/mask.h"

static struct arena arena;

static const char *masked(const char *text) {
    struct masker masker = {0};
    const char *result = mask_text(&masker, &arena, text);
    arena_free(&masker.memory);
    return result;
}

static void release(void) {
    arena_free(&arena);
}

TestSuite(mask, .fini = release);

Test(mask, secrets_in_shell_text) {
    static const char *const cases[][2] = {
        {"API_TOKEN=abc make", "API_TOKEN=*** make"},
        {"export DB_PASSWORD='a b;c' && make", "export DB_PASSWORD='***' && make"},
        {"PGPASSWORD=a\\ b psql", "PGPASSWORD=*** psql"},
        {"env 'SECRET_KEY_BASE=a b' rails", "env 'SECRET_KEY_BASE=***' rails"},
        {"sh -c \"MYSQL_PWD=\\\"a b\\\" mysql\"", "sh -c \"MYSQL_PWD=\\\"***\\\" mysql\""},
        {"sh -c 'TOKEN=abc make; ls'", "sh -c 'TOKEN=*** make; ls'"},
        {"tool --password abc --api-key=def x", "tool --password *** --api-key=*** x"},
        {"tool --token \\\n  abc x", "tool --token \\\n  *** x"},
        {"docker run --env=TOKEN='a b' x", "docker run --env=TOKEN='***' x"},
        {"git clone https://me:p@ss@host/x", "git clone https://me:***@host/x"},
        {"git clone https://0123456789abcdef01@host/x", "git clone https://***@host/x"},
        {"psql postgres://me:abc@db:5432/x", "psql postgres://me:***@db:5432/x"},
        {"curl 'h/?a=1&access_token=abc&key=def&b=2'", "curl 'h/?a=1&access_token=***&key=***&b=2'"},
        {"curl -H 'Authorization: Bearer abc' h", "curl -H 'Authorization: Bearer ***' h"},
        {"curl -H \"Authorization: Digest a=b, c\" h", "curl -H \"Authorization: ***\" h"},
        {"curl -H 'Cookie: a=b; c=d' -H X-Api-Key:abc h", "curl -H 'Cookie: ***' -H X-Api-Key:*** h"},
        {"curl -sSLu me:abc -HX-Token:abc h", "curl -sSLu me:*** -HX-Token:*** h"},
        {"git clone https://abc@host/x https://me:a/b@host",
         "git clone https://***@host/x https://me:***@host"},
        {"git clone https://0123456789abcdef0123:x@host", "git clone https://***:***@host"},
        {"TOKEN=$'a\\'b c' DBPASS+=abc x", "TOKEN=***' DBPASS+=*** x"},
        {"echo -n abc | docker login --password-stdin", "echo -n *** | docker login --password-stdin"},
        {"curl -u me:abc h", "curl -u me:*** h"},
        {"curl -d '{\"user\":\"me\",\"password\": \"a b\"}' h",
         "curl -d '{\"user\":\"me\",\"password\": \"***\"}' h"},
        {"sudo mysql -uroot -pabc db", "sudo mysql -uroot -p*** db"},
        {"docker login -p abc; mkdir -p d", "docker login -p ***; mkdir -p d"},
        {"sshpass -p abc ssh -p 22 h", "sshpass -p *** ssh -p 22 h"},
        {"aws configure set aws_secret_access_key abc", "aws configure set aws_secret_access_key ***"},
        {"VERIFY_TOKEN=abc SINGLE_USE_TOKEN=truer x", "VERIFY_TOKEN=*** SINGLE_USE_TOKEN=*** x"},
        {"java -Ddb.password=abc X", "java -Ddb.password=*** X"},
        {"cat <<E\nit's\npassword: abc\napiKey = \"d e\"\nE",
         "cat <<E\nit's\npassword: ***\napiKey = \"***\"\nE"},
        {"echo ghp_"
         "0123456789abcdefghijABCD.",
         "echo ***."},
        {"echo '-----BEGIN RSA PRIVATE"
         " KEY-----\nabc\n-----END RSA'",
         "echo '***-----END RSA'"},
        {"tool dummy123; TOKEN=dummy123", "tool ***; TOKEN=***"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_expect_str_eq(masked(cases[i][0]), cases[i][1]);
    }
}

Test(mask, ordinary_commands_stay_whole) {
    static const char *const cases[] = {
        "git commit --author='A <a@b>' -m 'fix the token parser'",
        "TOKEN=$(cat file) tool --token \"$TOKEN\" -H \"Authorization: Bearer ${TOKEN}\"",
        "TOKEN= make; PWD=/x; TOKEN_FILE=/a/b SSH_AUTH_SOCK=/s tool --max-tokens 5",
        "sort --key=2 -u a; mkdir -p a; ssh -p 22 git@host; docker run -p 80:80 -u 1:1 x",
        "npm run auth:login; cargo test token::parse; vi src/token.c:12",
        "docker login --password-stdin host; psql --no-password db",
        "grep -rn 'password=' src; grep \"token: \" file",
        "git clone ssh://git@host:22/x; curl http://host:80/a@b",
        "cat file | gh auth login --with-token; GIT_CONFIG_KEY_0=safe.directory curl http://h:$PORT/@a",
        "git -c log.showSignature=false -c http.emptyAuth=True log --show-signature HEAD",
        "git config log.showSignature true; tool --skip-auth run --use-token=no AUTH=0",
        "docker run -e MYSQL_ALLOW_EMPTY_PASSWORD=yes -e REQUIRE_AUTH=optional x",
        "npm_config_cache_folder_name=x pip install scikit-learn task-0123456789abcdef0123",
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_expect_str_eq(masked(cases[i]), cases[i]);
    }
}

Test(mask, a_secret_is_followed_from_the_environment_and_from_earlier_records) {
    struct masker masker = {0};
    mask_learn_environment(&masker,
                           (char *[]){(char *)"MY_TOKEN=dummy-one-1", (char *)"MY_KEY=/etc/passwd", NULL});
    mask_text(&masker, &arena, "PASSWORD=dummy22; tool $PASSWORD");
    const char **argv =
        mask_argv(&masker, &arena, (const char *[]){"tool", "xdummy22", "dummy-one-1", "/etc/passwd", NULL});
    cr_assert_str_eq(argv[1], "x***");
    cr_assert_str_eq(argv[2], "***");
    cr_assert_str_eq(argv[3], "/etc/passwd");
    cr_assert_str_eq(mask_name(&masker, &arena, "/token=a/dummy22"), "/token=a/***");
    arena_free(&masker.memory);
}

Test(mask, any_value_is_hidden_under_any_nesting) {
    static const char alphabet[] = "QZQZ '\"\\;&|=:@(){}#*";
    static const char *const forms[] = {"TOKEN=%s make", "tool --password %s x", "tool --api-key=%s x"};
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        char secret[12] = "Q";
        for (int i = 1, length = rand_r(&seed) % 11; i < length; i++) {
            secret[i] = alphabet[rand_r(&seed) % (sizeof alphabet - 1)];
        }
        struct text quoted = {0};
        text_add_quoted(&quoted, secret);
        const char *form = forms[round % 3];
        const char *hole = strchr(form, '%');
        const char *text = arena_printf(&arena, "%.*s%s%s", (int)(hole - form), form, quoted.data, hole + 2);
        for (int depth = rand_r(&seed) % 3; depth > 0; depth--) {
            text_clear(&quoted);
            text_add_quoted(&quoted, text);
            text = arena_printf(&arena, "sh -c %s", quoted.data);
        }
        text_free(&quoted);
        if (strpbrk(masked(text), "QZ")) {
            cr_assert_fail("%s gave %s", text, masked(text));
        }
    }
}

Test(mask, long_repetitive_text_is_handled, .timeout = 60) {
    static const char *const pieces[] = {
        "token=\"", "token='a",           "://",      "sk-",    "eyJ",     "\"\\",     "a",
        "Bearer ",  "-----BEGIN PRIVATE", "cookie: ", "a://b:", "echo a|", "token=$A", " "};
    for (size_t i = 0; i < COUNT(pieces); i++) {
        struct text text = {0};
        while (text.length < 1 << 20) {
            text_add(&text, pieces[i]);
        }
        text_add(&text, "\n'\"\nPASSWORD=dummy123");
        cr_assert_null(strstr(masked(text.data), "dummy123"), "%s", pieces[i]);
        text_free(&text);
        arena_reset(&arena);
    }
}
