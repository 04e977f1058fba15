#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/prompt/describe.h"

Test(prompt, only_the_four_answers_are_understood) {
    cr_assert_eq(reply_from_line(" allow\r").kind, REPLY_ALLOW);
    cr_assert_eq(reply_from_line("session").kind, REPLY_SESSION);
    cr_assert_eq(reply_from_line("always ").kind, REPLY_ALWAYS);
    struct reply refusal = reply_from_line("deny  not today\r");
    cr_assert_eq(refusal.kind, REPLY_DENY);
    cr_assert_str_eq(refusal.reason, "not today");
    const char *others[] = {"", "yes", "allow not", "allowed", "ALLOW", "remembered", "auto", "nobody"};
    for (size_t i = 0; i < COUNT(others); i++) {
        cr_assert_eq(reply_from_line(others[i]).kind, REPLY_FAILED, "%s", others[i]);
    }
}

Test(prompt, says_who_wants_what_by_which_rule) {
    setenv("HOME", "/home/u", 1);
    struct ask read = {.decision = {.access = ACCESS_READ,
                                    .surface = "external_directory",
                                    .value = "/data/a",
                                    .pattern = "*",
                                    .origin = ORIGIN_GLOBAL,
                                    .file = "/home/u/c.json",
                                    .line = 3},
                       .unit = {UNIT_FOLDER, {.pattern = "/data/*"}}};
    struct ask asks[] = {read, read, read};
    asks[1].decision.access = ACCESS_WRITE;
    asks[2].covered = true;
    struct text text = {0};
    prompt_describe(
        &text, &(struct prompt){asks, 3, "make", (const char *[]){"cc", "a b", NULL}, 7, "/p", "/p", false});
    cr_assert_str_eq(text.data, "permwrap: allow this?\n"
                                "  Command  make\n"
                                "  Program  cc 'a b'  (pid 7)\n"
                                "  Folder   /p\n"
                                "\n"
                                "  Wants to read and write /data/a\n"
                                "  Rule     external_directory \"*\" in ~/c.json:3\n"
                                "  Grant    read and write /data/*  (with \"session\" or \"always\")");
    text_free(&text);
}

Test(prompt, no_text_can_add_a_line_or_a_control_and_json_keeps_it) {
    unsigned seed = 5;
    for (int round = 0; round < 300; round++) {
        char noise[2000] = "";
        for (int i = rand_r(&seed) % (int)(sizeof noise - 1); i >= 0; i--) {
            noise[i] = (char)(1 + rand_r(&seed) % (round % 2 ? 127 : 255));
        }
        struct ask ask = {.decision = {.access = 1U << (round % 4),
                                       .surface = noise,
                                       .value = noise,
                                       .pattern = noise,
                                       .origin = ORIGIN_USER,
                                       .file = noise,
                                       .reason = noise},
                          .unit.grant.pattern = noise};
        struct prompt prompt = {&ask, 1, noise, (const char *[]){noise, NULL}, 1, noise, noise, false};
        struct text text = {0};
        prompt_describe(&text, &prompt);
        int lines = 0;
        for (const char *at = text.data; *at; at++) {
            lines += *at == '\n';
            cr_assert(*at == '\n' || ((unsigned char)*at >= ' ' && *at != 0x7f));
        }
        cr_assert_eq(lines, 7);

        struct arena arena = {0};
        struct prompt again;
        cJSON *json = prompt_to_json(&prompt);
        cr_assert_eq(prompt_from_json(&arena, json, &again), 0);
        cr_assert(round % 2 == 0 || prompt_equal(&prompt, &again));
        cJSON_Delete(json);
        arena_free(&arena);
        text_free(&text);
    }
}
