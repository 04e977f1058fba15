/* Takes any text through the gate, and each of its commands through the judge of execs. */
#include <stdint.h>

#include "policy/base/path.h"
#include "policy/knowledge/tools.h"
#include "policy/shell/script.h"
#include "tests/unit/shell/fixture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char CONFIG[] =
    "{\"commandEffects\": {\"v\": {\"effects\": [\"read\"], \"unlessOption\": [\"-o\", \"--out\"],"
    "                              \"subcommands\": {\"s\": {\"effects\": []}}}},"
    " \"permission\": {\"*\": \"allow\", \"path\": {\"*.env\": \"ask\"}, \"external_directory\": \"ask\","
    "                  \"bash\": {\"git *\": \"ask\", \"rm *\": \"deny\"}}}";

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void check_command(const struct judge *judge, const struct shell_command *command) {
    const char *suggested = shell_suggest(judge->arena, command->text);
    require(strlen(suggested) <= strlen(command->text) + 1);
    shell_payload(command->argv);
    const struct lineage caller = {"/usr/bin/git", command->argv, NULL};
    const char *file = path_join(judge->arena, "/usr/bin", command->program);
    struct ruling ruling = RULING_EMPTY;
    judge_exec(judge, &(struct exec_request){file, command->program, command->argv, &caller}, &ruling);
    require(strcmp(command->program, "rm") != 0 || ruling.deciding.action == ACTION_DENY);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct arena arena;
    static struct policy *policy;
    static struct judge judge;
    if (!policy) {
        judge = fixture_judge(&arena, CONFIG, &policy);
    }
    /* An allocation of its own, so that a read past its end is seen. */
    char *text = strndup((const char *)data, size);
    struct ruling ruling = RULING_EMPTY;
    const struct shell_script *script = judge_shell(&judge, text, PROJECT, &ruling);
    require(ruling.deciding.surface);
    require(script->parsed || ruling.deciding.action != ACTION_ALLOW);
    for (size_t i = 0; i < script->command_count; i++) {
        const struct shell_command *command = &script->commands[i];
        require(strcmp(command->program, "rm") != 0 || ruling.deciding.action == ACTION_DENY);
        check_command(&judge, command);
    }
    free(text);
    arena_reset(&arena);
    return 0;
}
