#include "supervisor/prompt/describe.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/decide/network.h"
#include "policy/knowledge/needs.h"

/* The command is context and may be cut short. What is asked about gets more room. */
enum { CONTEXT_ROOM = 300, VALUE_ROOM = 1200, MOST_ASKS = 12 };

/* Long text loses its middle, since the end of a path or a command says as much as its start. */
static void add_clipped(struct text *out, const char *string, size_t room) {
    struct text visible = {0};
    text_add_visible(&visible, string);
    const char *all = text_string(&visible);
    if (visible.length <= room) {
        text_add(out, all);
    } else {
        size_t head = room / 2;
        size_t tail = visible.length - room / 2;
        while ((all[head] & 0xc0) == 0x80) {
            head--;
        }
        while ((all[tail] & 0xc0) == 0x80) {
            tail++;
        }
        text_addf(out, "%.*s [... %zu bytes not shown ...] %s", (int)head, all, tail - head, all + tail);
    }
    text_free(&visible);
}

static void add_path(struct text *out, const char *path) {
    const char *home = getenv("HOME");
    const char *below = home && home[0] == '/' && home[1] ? path_below(path, home) : NULL;
    text_add(out, below && *below ? "~/" : "");
    add_clipped(out, below && *below ? below : path, VALUE_ROOM);
}

static void add_label(struct text *out, const char *label) {
    text_addf(out, "\n  %-9s", label);
}

static void add_context(struct text *out, const struct prompt *prompt) {
    if (prompt->command) {
        add_label(out, "Command");
        add_clipped(out, prompt->command, CONTEXT_ROOM);
    }
    if (prompt->pid && prompt->argv && prompt->argv[0]) {
        struct text argv = {0};
        text_add_argv(&argv, prompt->argv);
        add_label(out, "Program");
        add_clipped(out, text_string(&argv), CONTEXT_ROOM);
        text_addf(out, "  (pid %d)", prompt->pid);
        text_free(&argv);
    }
    if (prompt->cwd) {
        add_label(out, "Folder");
        add_path(out, prompt->cwd);
    }
}

static const char *verb_of(unsigned access) {
    switch (access) {
    case ACCESS_READ:
        return "read";
    case ACCESS_WRITE:
        return "write";
    case ACCESS_READ | ACCESS_WRITE:
        return "read and write";
    case ACCESS_EXEC:
        return "run";
    case ACCESS_CONNECT:
        return "connect to";
    default:
        return "use";
    }
}

static void add_action(struct text *out, const struct decision *decision, unsigned access, const char *verb,
                       const char *value) {
    bool is_inbound = access == ACCESS_CONNECT && starts_with(value, INBOUND_HOST ":");
    text_addf(out, "%s ", is_inbound ? "let other machines connect:" : verb ? verb : verb_of(access));
    if (access & (ACCESS_READ | ACCESS_WRITE)) {
        add_path(out, value);
        return;
    }
    if (!access) {
        text_add_visible(out, decision->surface);
        text_add(out, " ");
    }
    add_clipped(out, value, VALUE_ROOM);
}

static void add_wish(struct text *out, const struct decision *decision, unsigned access) {
    static const char *const verbs[CHANGE_NOTHING + 1] = {[CHANGE_REMOVAL] = "delete",
                                                          [CHANGE_FOLDER_REMOVAL] = "delete",
                                                          [CHANGE_NEW_FOLDER] = "make the folder"};
    add_action(out, decision, access, access & ACCESS_WRITE ? verbs[decision->change] : NULL,
               decision->value);
}

static void add_rule(struct text *out, const struct decision *decision) {
    add_label(out, "Rule");
    text_add_visible(out, decision->surface);
    text_add(out, decision->pattern ? " \"" : ", by default");
    if (decision->pattern) {
        add_clipped(out, decision->pattern, CONTEXT_ROOM);
        text_add(out, "\"");
    }
    if (decision->file) {
        text_add(out, " in ");
        add_path(out, decision->file);
        if (decision->line) {
            text_addf(out, ":%d", decision->line);
        }
    } else if (decision->origin) {
        text_add(out, " (");
        text_add_visible(out, origin_name(decision->origin));
        text_add(out, ")");
    }
    if (decision->reason) {
        text_add(out, ": ");
        add_clipped(out, decision->reason, CONTEXT_ROOM);
    }
}

static void add_request(struct text *out, const char *label, const struct ask *ask, unsigned access) {
    add_label(out, label);
    add_wish(out, &ask->decision, access);
    text_add(out, ask->tree ? "  (and what it holds)" : "");
}

static const char NO_GRANT[] = "none: this is asked each time";

static void add_grant(struct text *out, const struct ask *ask, unsigned access) {
    static const char *const kinds[UNIT_NEED + 1] = {[UNIT_VALUE] = "just this, ",
                                                     [UNIT_REPOSITORY] = "a repository, ",
                                                     [UNIT_NEW_FOLDER] = "a new folder, ",
                                                     [UNIT_TOOL_FOLDER] = "a tool's own folder, "};
    const struct need *need = ask->unit.kind == UNIT_NEED ? need_named(ask->decision.need) : NULL;
    add_label(out, "Grant");
    if (ask->decision.is_once_only) {
        text_add(out, NO_GRANT);
        return;
    }
    if (need) {
        text_add(out, need->purpose);
    } else {
        add_action(out, &ask->decision, access | ask->unit.grant.access, NULL, ask->unit.grant.pattern);
    }
    text_addf(out, "  (%s%s)", kinds[ask->unit.kind] ? kinds[ask->unit.kind] : "",
              ask->whole ? "even with \"once\"" : "with \"session\" or \"always\"");
}

/* A path that is both read and written is two asks, but reads better as one. */
static bool is_other_direction(const struct ask *one, const struct ask *other) {
    const struct decision *a = &one->decision;
    const struct decision *b = &other->decision;
    return !other->covered && (a->access ^ b->access) == (ACCESS_READ | ACCESS_WRITE) && same_rule(a, b) &&
           same_text(a->value, b->value) && same_text(one->unit.grant.pattern, other->unit.grant.pattern) &&
           one->tree == other->tree;
}

struct item {
    const struct ask *ask; /* NULL after the last */
    unsigned access;
};

static struct item next_item(const struct prompt *prompt, size_t *index) {
    const struct ask *ask = prompt_next_open(prompt, index);
    struct item item = {ask, ask ? ask->decision.access : 0};
    if (ask && *index < prompt->count && is_other_direction(ask, ask + 1)) {
        item.access |= prompt->asks[(*index)++].decision.access;
    }
    return item;
}

static bool shares_rule_and_grant(struct item one, struct item other) {
    if (other.ask && one.ask->decision.need && same_text(one.ask->decision.need, other.ask->decision.need)) {
        return true;
    }
    return other.ask && one.access == other.access && same_rule(&one.ask->decision, &other.ask->decision) &&
           same_text(one.ask->unit.grant.pattern, other.ask->unit.grant.pattern);
}

/* Such an ask is always alone in its prompt. */
static void describe_outside(struct text *out, const struct prompt *prompt, const struct decision *ask) {
    text_add(out, "permwrap: run this OUTSIDE THE SANDBOX?");
    add_context(out, prompt);
    text_add(out, "\n");
    add_label(out, "Runs");
    add_clipped(out, ask->value, VALUE_ROOM);
    add_label(out, "Warning");
    add_clipped(out, ask->reason ? ask->reason : "", VALUE_ROOM);
    add_label(out, "");
    text_add(out, "No rule holds for it or for what it starts, such as the project's scripts.");
    add_label(out, "Grant");
    text_add(out, ask->is_once_only ? NO_GRANT : "just this command  (with \"session\" or \"always\")");
}

void prompt_describe(struct text *out, const struct prompt *prompt) {
    if (prompt->count == 1 && decision_is_outside(&prompt->asks[0].decision)) {
        describe_outside(out, prompt, &prompt->asks[0].decision);
        return;
    }
    text_add(out, "permwrap: allow this?");
    add_context(out, prompt);
    size_t index = 0;
    for (struct item item = next_item(prompt, &index), next; item.ask; item = next) {
        bool in_full = index <= MOST_ASKS || ask_is_guard(item.ask);
        text_add(out, in_full ? "\n" : "");
        add_request(out, in_full ? "Wants to" : "And to", item.ask, item.access);
        while (shares_rule_and_grant(item, next = next_item(prompt, &index))) {
            if (next.access != item.access ||
                !same_text(next.ask->decision.value, item.ask->decision.value)) {
                add_request(out, "And to", next.ask, next.access);
            }
        }
        if (in_full) {
            add_rule(out, &item.ask->decision);
            add_grant(out, item.ask, item.access);
        } else {
            /* Past the first few, an ask still gets one line, so that nothing is approved unseen. */
            text_add(out, "  (grant: ");
            add_path(out, item.ask->unit.grant.pattern);
            text_add(out, ")");
        }
    }
}

cJSON *prompt_to_described_json(const struct prompt *prompt) {
    struct text text = {0};
    prompt_describe(&text, prompt);
    cJSON *json = prompt_to_json(prompt);
    json_add_text(json, "text", text_string(&text));
    text_free(&text);
    return json;
}

void describe_ask_briefly(struct text *out, const struct decision *ask) {
    add_label(out, "Wants to");
    add_wish(out, ask, ask->access);
    add_rule(out, ask);
}
