#include "policy/config/validate.h"

#include <string.h>

#include "policy/base/json.h"
#include "policy/base/text.h"
#include "policy/config/spelling.h"
#include "policy/rules/host.h"
#include "policy/rules/ruleset.h"
#include "policy/rules/wildcard.h"

/*
 * Rules are indexed by their first or last bytes. A pattern with a wildcard at both ends has neither, so
 * every look-up tries all of those, and their number is limited.
 */
enum { MAX_WARNINGS = 20, MAX_UNANCHORED = 5000 };

struct checker {
    const struct document *document;
    struct arena *arena;
    struct warnings *warnings;
    struct error *error;
    size_t *unanchored;
};

typedef int check_function(const struct checker *checker, const cJSON *item);

struct key {
    const char *name;
    check_function *check;
};

#define FAIL(checker, item, ...)                                                                             \
    document_fail((checker)->document, document_line(item), (checker)->error, __VA_ARGS__)

void warnings_add(struct warnings *warnings, struct arena *arena, const char *text) {
    if (warnings->count < MAX_WARNINGS) {
        ARENA_PUSH(arena, warnings->items, warnings->count, text);
    }
}

static int expect(const struct checker *checker, const cJSON *item, bool holds, const char *wanted) {
    return holds ? 0 : FAIL(checker, item, "\"%.200s\" must be %s", item->string, wanted);
}

const char *validate_pattern_bytes(const char *pattern) {
    if (!pattern[0]) {
        return "it is empty";
    }
    if (strlen(pattern) > MAX_PATTERN_BYTES) {
        return "it is longer than 4096 bytes";
    }
    return wildcard_is_cheap(pattern) ? NULL : "it has a ? among more than 256 bytes between two *";
}

const char *validate_pattern(const char *pattern) {
    return text_is_utf8(pattern) ? validate_pattern_bytes(pattern)
                                 : "it is not valid UTF-8; save the file as UTF-8";
}

static int check_name(const struct checker *checker, const cJSON *item, const char *name) {
    /* Text copied from a web page or a terminal brings these along, and the rule then matches nothing. */
    if (spelling_has_invisible(name)) {
        warnings_add(checker->warnings, checker->arena,
                     arena_printf(checker->arena, "%s:%d: \"%.80s\" holds an invisible character",
                                  checker->document->file, document_line(item), name));
    }
    const char *fault = validate_pattern(name);
    return fault ? FAIL(checker, item, "cannot use \"%.80s\": %s", name, fault) : 0;
}

/* An object whose names the user chooses. */
static int check_map(const struct checker *checker, const cJSON *map, check_function *check) {
    int result = expect(checker, map, cJSON_IsObject(map), "an object");
    for (const cJSON *item = map->child; item && result == 0; item = item->next) {
        result = check_name(checker, item, item->string) < 0 ? -EINVAL : check(checker, item);
    }
    return result;
}

static const struct key *find_key(const struct key *keys, const char *name) {
    while (keys->name && strcmp(keys->name, name) != 0) {
        keys++;
    }
    return keys->name ? keys : NULL;
}

static int check_near_miss(const struct checker *checker, const cJSON *item, const struct key *keys) {
    for (; keys->name; keys++) {
        if (spelling_is_near(item->string, keys->name)) {
            return FAIL(checker, item, "unknown key \"%s\"; did you mean \"%s\"?", item->string, keys->name);
        }
    }
    return 0;
}

/* An object with fixed keys. */
static int check_record(const struct checker *checker, const cJSON *record, const struct key *keys) {
    int result = expect(checker, record, cJSON_IsObject(record), "an object");
    for (const cJSON *item = record->child; item && result == 0; item = item->next) {
        const struct key *key = find_key(keys, item->string);
        if (key) {
            result = key->check(checker, item);
        } else if ((result = check_near_miss(checker, item, keys)) == 0) {
            result =
                FAIL(checker, item, "unknown key \"%.200s\" in \"%.200s\"", item->string, record->string);
        }
    }
    return result;
}

static int check_nothing(const struct checker *checker, const cJSON *item) {
    (void)checker;
    (void)item;
    return 0;
}

static int check_boolean(const struct checker *checker, const cJSON *item) {
    return expect(checker, item, cJSON_IsBool(item), "true or false");
}

static int check_text(const struct checker *checker, const cJSON *item) {
    return expect(checker, item, cJSON_IsString(item) && item->valuestring[0], "a string that is not empty");
}

static bool is_whole(const cJSON *item, double least) {
    return cJSON_IsNumber(item) && item->valuedouble >= least && item->valuedouble < 0x1p53 &&
           item->valuedouble == (double)(long)item->valuedouble;
}

static int check_positive(const struct checker *checker, const cJSON *item) {
    return expect(checker, item, is_whole(item, 1), "a whole number above 0");
}

static int check_count(const struct checker *checker, const cJSON *item) {
    return expect(checker, item, is_whole(item, 0), "a whole number");
}

static int check_list(const struct checker *checker, const cJSON *list) {
    int result = expect(checker, list, cJSON_IsArray(list) && cJSON_GetArraySize(list) <= MAX_LIST_ITEMS,
                        "a list of at most 1000 strings");
    for (const cJSON *item = list->child; item && result == 0; item = item->next) {
        result = cJSON_IsString(item) ? check_name(checker, list, item->valuestring)
                                      : expect(checker, list, false, "a list of strings");
    }
    return result;
}

static bool is_one_of(const cJSON *item, const char *words) {
    return cJSON_IsString(item) && word_in(item->valuestring, words);
}

bool validate_action(const cJSON *item) {
    const char *text = cJSON_GetStringValue(item);
    return same_text(text, "allow") || same_text(text, "ask") || same_text(text, "deny");
}

static int check_action(const struct checker *checker, const cJSON *item) {
    if (validate_action(item)) {
        return 0;
    }
    if (!cJSON_IsString(item)) {
        return expect(checker, item, false, "\"allow\", \"ask\" or \"deny\"");
    }
    return FAIL(checker, item,
                "\"%.200s\" has the unknown action \"%.80s\"; write \"allow\", \"ask\" or \"deny\"",
                item->string, item->valuestring);
}

static int check_reason(const struct checker *checker, const cJSON *item) {
    size_t characters = 0;
    for (const char *at = cJSON_GetStringValue(item); at && *at; at++) {
        characters += ((unsigned char)*at & 0xC0) != 0x80;
    }
    return expect(checker, item,
                  cJSON_IsString(item) && characters <= MAX_REASON_CHARACTERS &&
                      text_is_utf8(item->valuestring),
                  "UTF-8 text of at most 500 characters");
}

static int check_rule(const struct checker *checker, const cJSON *item) {
    static const struct key keys[] = {{"action", check_action}, {"reason", check_reason}, {0}};
    const char *pattern = item->string;
    if (strchr("*?", pattern[0]) && strchr("*?", pattern[strlen(pattern) - 1]) &&
        ++*checker->unanchored > MAX_UNANCHORED) {
        return FAIL(checker, item, "more than %d patterns both start and end with a wildcard",
                    MAX_UNANCHORED);
    }
    if (!cJSON_IsObject(item)) {
        return check_action(checker, item);
    }
    if (check_record(checker, item, keys) < 0) {
        return -EINVAL;
    }
    const char *action = json_text(item, "action");
    return expect(checker, item, action && strcmp(action, "deny") == 0,
                  "an action, or {\"action\": \"deny\", \"reason\": ...}: only a deny takes a reason");
}

static int check_surface(const struct checker *checker, const cJSON *item) {
    const char *name = item->string;
    if ((starts_with(name, "path_") || starts_with(name, "external_directory_")) && !strpbrk(name, "*?") &&
        !surface_bit(name, 0)) {
        return FAIL(checker, item, "unknown surface \"%.200s\"; the directions are _read and _write", name);
    }
    return cJSON_IsObject(item) ? check_map(checker, item, check_rule) : check_action(checker, item);
}

static int check_permission(const struct checker *checker, const cJSON *item) {
    return check_map(checker, item, check_surface);
}

/* Rules that are added to the merged ones, where there is no default to set. */
static int check_additions(const struct checker *checker, const cJSON *item) {
    const cJSON *fallback = cJSON_GetObjectItemCaseSensitive(item, "*");
    if (fallback) {
        return FAIL(checker, fallback, "\"%.200s\" cannot set the default \"*\"; name a surface",
                    item->string);
    }
    return check_permission(checker, item);
}

static int check_commands(const struct checker *checker, const cJSON *item) {
    return check_map(checker, item, check_additions);
}

static int check_shell_tool(const struct checker *checker, const cJSON *item) {
    static const struct key keys[] = {{"commandArgument", check_text}, {"workdirArgument", check_text}, {0}};
    if (check_record(checker, item, keys) < 0) {
        return -EINVAL;
    }
    return expect(checker, item, json_text(item, "commandArgument"), "an object with \"commandArgument\"");
}

static int check_shell_tools(const struct checker *checker, const cJSON *item) {
    return check_map(checker, item, check_shell_tool);
}

static int check_effects(const struct checker *checker, const cJSON *item) {
    bool valid = cJSON_IsArray(item) || is_one_of(item, "read write");
    for (const cJSON *effect = item->child; effect; effect = effect->next) {
        valid &= is_one_of(effect, "read write");
    }
    return expect(checker, item, valid, "\"read\", \"write\" or a list of those");
}

static int check_command_effects(const struct checker *checker, const cJSON *item);

static int check_command_effect(const struct checker *checker, const cJSON *item) {
    static const struct key keys[] = {{"effects", check_effects},
                                      {"unlessOption", check_list},
                                      {"subcommands", check_command_effects},
                                      {0}};
    return cJSON_IsObject(item) ? check_record(checker, item, keys) : check_effects(checker, item);
}

static int check_command_effects(const struct checker *checker, const cJSON *item) {
    return check_map(checker, item, check_command_effect);
}

static int check_variable(const struct checker *checker, const cJSON *item) {
    return expect(checker, item, is_one_of(item, "allow deny"), "\"allow\" or \"deny\"");
}

static int check_env(const struct checker *checker, const cJSON *item) {
    return check_map(checker, item, check_variable);
}

static int check_hosts(const struct checker *checker, const cJSON *list) {
    int result = check_list(checker, list) < 0
                     ? -EINVAL
                     : expect(checker, list, list->child, "a list of at least one host");
    for (const cJSON *item = list->child; item && result == 0; item = item->next) {
        struct endpoint site;
        if (!site_parse(checker->arena, item->valuestring, &site)) {
            result = FAIL(checker, item,
                          "\"%.200s\" is no host; write HOST, HOST:PORT or *.DOMAIN, without https://",
                          item->valuestring);
        }
    }
    return result;
}

static int check_secret(const struct checker *checker, const cJSON *item) {
    static const struct key keys[] = {{"hosts", check_hosts}, {0}};
    if (strpbrk(item->string, "*?= ")) {
        return FAIL(checker, item, "\"%.200s\" must be the name of one variable", item->string);
    }
    if (check_record(checker, item, keys) < 0) {
        return -EINVAL;
    }
    return expect(checker, item, item->child, "an object with \"hosts\"");
}

static int check_secrets(const struct checker *checker, const cJSON *item) {
    return check_map(checker, item, check_secret);
}

static int check_audit(const struct checker *checker, const cJSON *item) {
    static const struct key keys[] = {
        {"syslog", check_boolean}, {"maxBytes", check_positive}, {"keepFiles", check_count}, {0}};
    return check_record(checker, item, keys);
}

static int check_undo(const struct checker *checker, const cJSON *item) {
    static const struct key keys[] = {{"enabled", check_boolean},
                                      {"maxDays", check_positive},
                                      {"maxBytes", check_positive},
                                      {"maxCopyBytes", check_count},
                                      {0}};
    return check_record(checker, item, keys);
}

static int check_sandbox(const struct checker *checker, const cJSON *item) {
    static const struct key keys[] = {
        {"env", check_env}, {"secrets", check_secrets}, {"audit", check_audit}, {"undo", check_undo}, {0}};
    return check_record(checker, item, keys);
}

static const struct key UPSTREAM_KEYS[] = {
    {"permission", check_permission},
    {"yoloMode", check_boolean},
    {"piInfrastructureReadPaths", check_list},
    {"shellTools", check_shell_tools},
    {"commandEffects", check_command_effects},
    {"promptTimeoutMs", check_count},
    /* These concern upstream's own dialogs and logs. */
    {"$schema", check_nothing},
    {"debugLog", check_boolean},
    {"permissionReviewLog", check_boolean},
    {"doublePressToConfirm", check_boolean},
    {"toolInputPreviewMaxLength", check_positive},
    {"toolTextSummaryMaxLength", check_positive},
    {"forwardingTimeoutMs", check_count},
    {"promptMaxRows", check_count},
    {"promptFieldMaxWidth", check_count},
    {"reviewLogFieldMaxWidth", check_count},
    {"authorizerChain", check_nothing},
    {"permissionDialogKeys", check_nothing},
    {"promptNotifications", check_nothing},
    {0},
};

static const struct key OWN_KEYS[] = {
    {"commands", check_commands}, {"append", check_additions}, {"sandbox", check_sandbox}, {0}};

int validate_config(const struct document *document, bool own, struct arena *arena, struct warnings *warnings,
                    struct error *error) {
    const struct checker checker = {document, arena, warnings, error, &(size_t){0}};
    int result = 0;
    for (const cJSON *item = document->root->child; item && result == 0; item = item->next) {
        const struct key *own_key = find_key(OWN_KEYS, item->string);
        const struct key *key = own_key ? own_key : find_key(UPSTREAM_KEYS, item->string);
        if (own_key && !own) {
            result = FAIL(&checker, item, "\"%s\" belongs in permwrap's own config.json or a --config file",
                          item->string);
        } else if (key) {
            result = key->check(&checker, item);
        } else if (check_near_miss(&checker, item, UPSTREAM_KEYS) < 0 ||
                   check_near_miss(&checker, item, OWN_KEYS) < 0) {
            result = -EINVAL;
        } else {
            bool is_surface = surface_bit(item->string, ACCESS_READ) != 0;
            warnings_add(warnings, arena,
                         arena_printf(arena, "%s:%d: the unknown key \"%.200s\" is ignored%s", document->file,
                                      document_line(item), item->string,
                                      is_surface ? "; rules go inside \"permission\"" : ""));
        }
    }
    return result;
}
