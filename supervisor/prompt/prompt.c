#include "supervisor/prompt/prompt.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

const struct choice CHOICES[CHOICE_COUNT] = {
    {"Allow once", REPLY_ALLOW, 'y', false},
    {"Allow the rest of this command", REPLY_ALLOW_REST, 'c', false},
    {"Allow for this session", REPLY_SESSION, 's', false},
    {"Always allow", REPLY_ALWAYS, 'a', false},
    {"Always, in every project", REPLY_EVERYWHERE, 'e', false},
    {"Deny", REPLY_DENY, 'n', false},
    {"Deny the rest of this command", REPLY_DENY_REST, 'x', false},
    {"Deny with a reason", REPLY_DENY, 'r', true},
};

static const char *const UNIT_NAMES[] = {
    [UNIT_VALUE] = "value",
    [UNIT_PATTERN] = "pattern",
    [UNIT_FOLDER] = "folder",
    [UNIT_REPOSITORY] = "repository",
    [UNIT_NEW_FOLDER] = "new-folder",
    [UNIT_TOOL_FOLDER] = "tool-folder",
    [UNIT_NEED] = "need",
};

static const char *const WORDS[] = {
    [REPLY_DENY] = "deny",
    [REPLY_NOBODY] = "nobody",
    [REPLY_EXPIRED] = "expired",
    [REPLY_CANCELLED] = "cancelled",
    [REPLY_FAILED] = "failed",
    [REPLY_ALLOW] = "allow",
    [REPLY_SESSION] = "session",
    [REPLY_ALWAYS] = "always",
    [REPLY_REMEMBERED] = "remembered",
    [REPLY_AUTO] = "auto",
    [REPLY_DENY_REST] = "deny-rest",
    [REPLY_ALLOW_REST] = "allow-rest",
    [REPLY_EVERYWHERE] = "everywhere",
};

bool prompt_offers(const struct prompt *prompt, const struct choice *choice) {
    if (reply_grants(choice->kind) && prompt->count == 1 && prompt->asks[0].decision.is_once_only) {
        return false;
    }
    return prompt->offers_rest || (choice->kind != REPLY_ALLOW_REST && choice->kind != REPLY_DENY_REST);
}

bool ask_is_guard(const struct ask *ask) {
    return ask->decision.origin == ORIGIN_GUARD;
}

const char *ask_key(struct arena *arena, const struct ask *ask) {
    return arena_printf(arena, "%u %d %s %s", ask->decision.access, ask_is_guard(ask), ask->decision.surface,
                        ask->decision.value);
}

struct ask *prompt_next_open(const struct prompt *prompt, size_t *index) {
    while (*index < prompt->count) {
        struct ask *ask = &prompt->asks[(*index)++];
        if (!ask->covered) {
            return ask;
        }
    }
    return NULL;
}

struct ask *prompt_first_open(const struct prompt *prompt) {
    return prompt_next_open(prompt, &(size_t){0});
}

static bool ask_equal(const struct ask *one, const struct ask *other) {
    const struct decision *a = &one->decision;
    const struct decision *b = &other->decision;
    return a->access == b->access && same_rule(a, b) && same_text(a->value, b->value) &&
           same_text(one->unit.grant.pattern, other->unit.grant.pattern) && one->tree == other->tree &&
           one->whole == other->whole;
}

bool prompt_equal(const struct prompt *one, const struct prompt *other) {
    if (!same_text(one->project, other->project) || !same_text(one->cwd, other->cwd) ||
        !same_text(one->command, other->command)) {
        return false;
    }
    for (size_t i = 0, j = 0;;) {
        const struct ask *a = prompt_next_open(one, &i);
        const struct ask *b = prompt_next_open(other, &j);
        if (!a || !b) {
            return !a && !b;
        }
        if (!ask_equal(a, b)) {
            return false;
        }
    }
}

static void add_nullable(cJSON *json, const char *key, const char *value) {
    if (value) {
        json_add_text(json, key, value);
    } else {
        cJSON_AddNullToObject(json, key);
    }
}

static cJSON *ask_to_json(const struct ask *ask) {
    cJSON *json = cJSON_CreateObject();
    add_nullable(json, "surface", ask->decision.surface);
    add_nullable(json, "access", access_name(ask->decision.access));
    add_nullable(json, "value", ask->decision.value);
    add_nullable(json, "pattern", ask->decision.pattern);
    add_nullable(json, "origin", origin_name(ask->decision.origin));
    add_nullable(json, "file", ask->decision.file);
    cJSON_AddNumberToObject(json, "line", ask->decision.line);
    add_nullable(json, "reason", ask->decision.reason);
    add_nullable(json, "suggest", ask->unit.grant.pattern);
    cJSON_AddBoolToObject(json, "exact", ask->unit.grant.exact);
    cJSON_AddBoolToObject(json, "tree", ask->tree);
    cJSON_AddBoolToObject(json, "deletes", change_deletes(ask->decision.change));
    cJSON_AddBoolToObject(json, "onceOnly", ask->decision.is_once_only);
    add_nullable(json, "need", ask->decision.need);
    add_nullable(json, "unit", UNIT_NAMES[ask->unit.kind]);
    cJSON_AddBoolToObject(json, "whole", ask->whole);
    return json;
}

cJSON *prompt_to_json(const struct prompt *prompt) {
    static const char *const no_argv[] = {NULL};
    cJSON *json = ask_to_json(prompt_first_open(prompt));
    add_nullable(json, "command", prompt->command);
    json_add_list(json, "argv", prompt->argv ? prompt->argv : no_argv);
    cJSON_AddNumberToObject(json, "pid", prompt->pid);
    add_nullable(json, "project", prompt->project);
    add_nullable(json, "cwd", prompt->cwd);
    cJSON_AddBoolToObject(json, "offersRest", prompt->offers_rest);
    cJSON *asks = cJSON_AddArrayToObject(json, "asks");
    size_t index = 0;
    for (const struct ask *ask; (ask = prompt_next_open(prompt, &index));) {
        cJSON_AddItemToArray(asks, ask_to_json(ask));
    }
    return json;
}

static struct ask ask_from_json(const cJSON *json) {
    struct decision decision = {
        .action = ACTION_ASK,
        .access = access_from_name(json_text(json, "access")),
        .surface = json_text(json, "surface"),
        .value = json_text(json, "value"),
        .pattern = json_text(json, "pattern"),
        .origin = origin_from_name(json_text(json, "origin")),
        .file = json_text(json, "file"),
        .line = (int)json_count(json, "line"),
        .reason = json_text(json, "reason"),
        .change = json_flag(json, "deletes") ? CHANGE_REMOVAL : CHANGE_ANY,
        .is_once_only = json_flag(json, "onceOnly"),
        .need = json_text(json, "need"),
    };
    struct unit unit = {
        UNIT_NEED,
        {decision.surface, decision.access, json_text(json, "suggest"), .exact = json_flag(json, "exact")}};
    while (unit.kind > UNIT_VALUE && !same_text(json_text(json, "unit"), UNIT_NAMES[unit.kind])) {
        unit.kind--;
    }
    if (unit.kind == UNIT_NEED) {
        unit.grant.surface = NEED_SURFACE;
        unit.grant.access = 0;
    } else if (unit.kind >= UNIT_NEW_FOLDER) {
        unit.grant.access = ACCESS_READ | ACCESS_WRITE;
    }
    return (struct ask){.decision = decision,
                        .unit = unit,
                        .whole = json_flag(json, "whole"),
                        .tree = json_flag(json, "tree")};
}

int prompt_from_json(struct arena *arena, const cJSON *json, struct prompt *prompt) {
    *prompt = (struct prompt){
        .command = json_text(json, "command"),
        .argv = json_list(arena, json, "argv"),
        .pid = (pid_t)json_count(json, "pid"),
        .project = json_text(json, "project"),
        .cwd = json_text(json, "cwd"),
        .offers_rest = json_flag(json, "offersRest"),
    };
    const cJSON *asks = cJSON_GetObjectItemCaseSensitive(json, "asks");
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, asks) {
        struct ask ask = ask_from_json(item);
        if (!ask.decision.surface || !ask.decision.value || !ask.unit.grant.pattern) {
            return -EINVAL;
        }
        ARENA_PUSH(arena, prompt->asks, prompt->count, ask);
    }
    return prompt->count && prompt->project ? 0 : -EINVAL;
}

bool reply_allows(enum reply_kind kind) {
    return kind >= REPLY_ALLOW;
}

bool reply_grants(enum reply_kind kind) {
    return kind == REPLY_SESSION || kind == REPLY_ALWAYS || kind == REPLY_EVERYWHERE;
}

const char *reply_word(enum reply_kind kind) {
    return WORDS[kind];
}

struct reply reply_from_word(const char *word, const char *reason) {
    for (size_t kind = 0; kind < COUNT(WORDS); kind++) {
        if (same_text(word, WORDS[kind])) {
            struct reply reply = {.kind = (enum reply_kind)kind};
            snprintf(reply.reason, sizeof reply.reason, "%s", reason ? reason : "");
            return reply;
        }
    }
    return reply_failure("the answer was not understood");
}

struct reply reply_from_line(const char *line) {
    static const char blanks[] = " \t\r";
    line += strspn(line, blanks);
    size_t length = strcspn(line, blanks);
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)length, line);
    struct reply reply = reply_from_word(word, line + length + strspn(line + length, blanks));
    for (char *end = strchr(reply.reason, '\0'); end > reply.reason && strchr(blanks, end[-1]);) {
        *--end = '\0';
    }
    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        if (reply.kind == CHOICES[i].kind && !(reply_allows(reply.kind) && reply.reason[0])) {
            return reply;
        }
    }
    return reply_failure("the answer \"%.60s\" is not allow, session, always, everywhere or deny", line);
}

struct reply reply_from_error(int error, const char *who) {
    if (error == -ETIMEDOUT || error == -ECANCELED) {
        return (struct reply){.kind = error == -ETIMEDOUT ? REPLY_EXPIRED : REPLY_CANCELLED};
    }
    if (error == -ENODATA || error == -EPIPE || error == -ECONNRESET) {
        return reply_failure("%s ended without an answer", who);
    }
    if (error == -EMSGSIZE) {
        return reply_failure("%s sent a line longer than %d MiB", who, LINE_LIMIT >> 20);
    }
    return reply_failure("%s failed: %s", who, strerror(-error));
}

struct reply reply_failure(const char *format, ...) {
    struct reply reply = {.kind = REPLY_FAILED};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reply.reason, sizeof reply.reason, format, arguments);
    va_end(arguments);
    return reply;
}
