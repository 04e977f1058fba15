/* `permwrap policy show`: the policy as JSON, and that JSON as tables. */
#include <string.h>
#include <unistd.h>

#include "policy/base/json.h"
#include "policy/config/loaded.h"
#include "policy/knowledge/baseline.h"
#include "policy/knowledge/model_keys.h"
#include "supervisor/commands/inspect/actions.h"
#include "supervisor/commands/inspect/output.h"
#include "supervisor/masks/values.h"
#include "supervisor/secrets/secrets.h"

static cJSON *add_object(cJSON *list) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

static cJSON *add_rule(cJSON *list, const char *surface, const struct entry *entry) {
    cJSON *rule = add_object(list);
    json_add_text(rule, "surface", surface);
    json_add_text(rule, "pattern", entry->pattern ? entry->pattern : "*");
    json_add_text(rule, "action", action_name(entry->action));
    json_add_text(rule, "origin", origin_name(entry->source->origin));
    json_add_text(rule, "file", entry->source->file);
    if (entry->source->file && entry->line) {
        cJSON_AddNumberToObject(rule, "line", entry->line);
    }
    json_add_text(rule, "reason", entry->reason);
    return rule;
}

/* Whether two groups are the _read and _write halves of the same written rules. */
static bool are_halves(const struct group *read, const struct group *write) {
    bool same = read->count == write->count && write->surfaces == read->surfaces << 1 &&
                (read->surfaces == SURFACE_PATH_READ || read->surfaces == SURFACE_EXTERNAL_READ) &&
                ends_with(read->name, "_read");
    for (size_t i = 0; same && i < read->count; i++) {
        const struct entry *one = read->rules[i].entry;
        const struct entry *other = write->rules[i].entry;
        same = one->pattern == other->pattern && one->source == other->source && one->action == other->action;
    }
    return same;
}

static void add_ruleset(cJSON *list, struct arena *arena, const struct ruleset *rules, const char *command) {
    for (size_t i = 0; i < rules->count; i++) {
        const struct group *group = &rules->groups[i];
        const char *name = group->name;
        if (i + 1 < rules->count && are_halves(group, group + 1)) {
            name = arena_strndup(arena, name, strlen(name) - strlen("_read"));
            i++;
        }
        for (size_t j = 0; j < group->count; j++) {
            json_add_text(add_rule(list, name, group->rules[j].entry), "command", command);
        }
    }
}

static void add_rules(cJSON *root, struct arena *arena, const struct policy *policy) {
    static const char *const keys[] = {"rules", "untrusted"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        cJSON *list = cJSON_AddArrayToObject(root, keys[i]);
        if (i < policy->layer_count) {
            add_rule(list, "*", &policy->layers[i].fallback);
            add_ruleset(list, arena, &policy->layers[i].rules, NULL);
        }
    }
    add_ruleset(cJSON_AddArrayToObject(root, "append"), arena, &policy->appended, NULL);
    cJSON *list = cJSON_AddArrayToObject(root, "commands");
    for (size_t i = 0; i < policy->command_count; i++) {
        add_ruleset(list, arena, &policy->commands[i].rules, policy->commands[i].text);
    }
    list = cJSON_AddArrayToObject(root, "approvals");
    for (size_t i = 0; i < policy->approvals.count; i++) {
        const struct grant *grant = &policy->approvals.items[i];
        const struct source source = {.origin = ORIGIN_APPROVAL, .file = grant->file};
        const struct entry entry = {.pattern = grant->pattern, .action = ACTION_ALLOW, .source = &source};
        cJSON_AddBoolToObject(add_rule(list, grant_surface(arena, grant), &entry), "exact", grant->exact);
    }
}

static const char *access_words(unsigned access) {
    return access == (ACCESS_READ | ACCESS_WRITE) ? "read, write" : access_name(access);
}

static void add_confinement(cJSON *root, struct arena *arena, const struct policy *policy) {
    cJSON *list = cJSON_AddArrayToObject(root, "guards");
    for (const struct guard *guard = guards_first(policy->guards, ACCESS_WRITE); guard; guard = guard->next) {
        cJSON *item = add_object(list);
        json_add_text(item, "action", action_name(guard->action));
        json_add_text(item, "access", access_words(guard->access));
        json_add_text(item, "path", guard->path);
        json_add_text(item, "reason", guard->reason);
    }
    struct baseline baseline;
    baseline_build(&baseline, arena, policy->places, (const char *const *)environ);
    list = cJSON_AddArrayToObject(root, "baseline");
    for (size_t i = 0; i < baseline.count; i++) {
        cJSON *item = add_object(list);
        json_add_text(item, "action", baseline.entries[i].quiet ? "deny" : "allow");
        json_add_text(item, "access", access_words(baseline.entries[i].access));
        json_add_text(item, "path", baseline.entries[i].path);
        json_add_text(item, "reach", baseline_describe(&baseline.entries[i]));
    }
    list = cJSON_AddArrayToObject(root, "env");
    for (size_t i = 0; i < MODEL_KEY_COUNT + policy->settings.env_count; i++) {
        const struct env_rule rule = i < MODEL_KEY_COUNT ? (struct env_rule){MODEL_KEYS[i], false}
                                                         : policy->settings.env[i - MODEL_KEY_COUNT];
        cJSON *item = add_object(list);
        json_add_text(item, "action", rule.keep ? "allow" : "deny");
        json_add_text(item, "pattern", rule.pattern);
    }
}

static void add_secret(cJSON *list, struct arena *arena, const char *name, const char *treatment,
                       const struct secret *secret) {
    cJSON *item = add_object(list);
    json_add_text(item, "name", name);
    json_add_text(item, "treatment", treatment);
    const char **hosts = arena_alloc(arena, (secret->site_count + 1) * sizeof *hosts);
    for (size_t i = 0; i < secret->site_count; i++) {
        hosts[i] = endpoint_text(arena, secret->sites[i]);
    }
    json_add_list(item, "hosts", hosts);
}

static void add_secrets(cJSON *root, struct arena *arena, const struct policy *policy) {
    const struct judge judge = {.policy = policy,
                                .lookups = &DISK_LOOKUPS,
                                .arena = arena,
                                .baseline = judge_baseline(policy, arena)};
    const struct secrets secrets = secrets_collect(&judge, (const char *const *)environ);
    cJSON *list = cJSON_AddArrayToObject(root, "secrets");
    for (size_t i = 0; i < secrets.count; i++) {
        add_secret(list, arena, secrets.items[i].name, "stand-in", &secrets.items[i]);
    }
    for (size_t i = 0; i < policy->settings.secret_count; i++) {
        const struct secret_rule *rule = &policy->settings.secrets[i];
        if (!secrets_named(&secrets, rule->variable) &&
            secrets_rule_for(&policy->settings, rule->variable) == rule) {
            const struct secret unset = secret_of_rule(arena, rule);
            add_secret(list, arena, rule->variable, "not set", &unset);
        }
    }
    for (char **entry = environ; *entry; entry++) {
        const char *name = arena_strndup(arena, *entry, strcspn(*entry, "="));
        const char *value = *entry + strlen(name) + ((*entry)[strlen(name)] == '=');
        bool is_kept = settings_keep_variable(&policy->settings, name);
        bool is_secret = is_model_key(name) || (name_is_of_secret((struct piece){name, strlen(name)}) &&
                                                !value_is_path((struct piece){value, strlen(value)}));
        if (is_secret && !secrets_named(&secrets, name)) {
            add_secret(list, arena, name, is_kept ? "masked" : "removed", &(struct secret){0});
        }
    }
}

static cJSON *describe(struct arena *arena, const struct policy *policy) {
    cJSON *root = cJSON_CreateObject();
    json_add_text(root, "project", policy->places->has_project ? policy->places->project : NULL);
    cJSON_AddBoolToObject(root, "yoloMode", policy->yolo);
    cJSON *list = cJSON_AddArrayToObject(root, "scopes");
    for (size_t i = 0; i < policy->scopes.count; i++) {
        const struct scope *scope = policy->scopes.items[i];
        cJSON *item = add_object(list);
        json_add_text(item, "origin", origin_name(scope->source.origin));
        json_add_text(item, "file", scope->source.file);
        cJSON_AddBoolToObject(item, "trusted", scope->trusted);
    }
    add_rules(root, arena, policy);
    add_confinement(root, arena, policy);
    add_secrets(root, arena, policy);
    return root;
}

static const struct section {
    const char *key;
    const char *title;
    const char *columns;
} SECTIONS[] = {
    {"scopes", "Scopes, weakest first", "origin file trusted"},
    {"rules", "Rules: the last match decides, and the surface * is the default",
     "surface pattern action origin file reason"},
    {"untrusted", "Rules with the untrusted project files: they decide only where they are stricter",
     "surface pattern action origin file reason"},
    {"append", "Appended rules: they replace any answer but a deny",
     "surface pattern action origin file reason"},
    {"commands", "Rules for a command and all it starts: they replace any answer but an allow",
     "command surface pattern action origin file reason"},
    {"approvals", "Saved approvals: they answer asks", "surface pattern exact"},
    {"guards", "Guards: an ask yields only to a rule that names the path", "action access path reason"},
    {"baseline", "Baseline: what running programs may use without a rule", "action access path reach"},
    {"env", "Environment: a denied variable is removed, and the last match decides", "action pattern"},
    {"secrets", "Secrets in this environment and in your settings: a stand-in works only at its hosts",
     "name treatment hosts"},
};

static const char *cell(struct arena *arena, const cJSON *row, const char *column) {
    if (strcmp(column, "trusted") == 0) {
        return json_flag(row, column) ? "" : "(not trusted)";
    }
    if (strcmp(column, "exact") == 0) {
        return json_flag(row, column) ? "(exact)" : "";
    }
    if (strcmp(column, "hosts") == 0) {
        const char *joined = "";
        for (const char **host = json_list(arena, row, column); *host; host++) {
            joined = arena_printf(arena, "%s%s ", joined, *host);
        }
        return joined;
    }
    const char *text = json_text(row, column);
    if (strcmp(column, "file") == 0 && json_count(row, "line")) {
        return arena_printf(arena, "line %ld", json_count(row, "line"));
    }
    return text ? text : "";
}

static void add_table(struct text *out, struct arena *arena, const cJSON *rows, const char *columns) {
    enum { MAX_COLUMNS = 8, WIDEST = 44 };
    int widths[MAX_COLUMNS] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (const cJSON *row = rows->child; row; row = row->next) {
            struct text line = {0};
            const char *rest = columns;
            const char *column = NULL;
            for (size_t i = 0; (column = next_word(arena, &rest)); i++) {
                const char *text = cell(arena, row, column);
                int width = (int)strnlen(text, WIDEST);
                widths[i] = width > widths[i] ? width : widths[i];
                text_addf(&line, "%-*s  ", widths[i], text);
            }
            if (pass == 1) {
                output_line(out, "  %s", trimmed(arena, text_string(&line)));
            }
            text_free(&line);
        }
    }
}

int policy_show_command(const struct policy_request *request) {
    cJSON *root = describe(request->arena, request->policy);
    if (request->json) {
        output_json(request->out, root);
        return 0;
    }
    const char *project = json_text(root, "project");
    output_line(request->out, "Project: %s", project ? project : "none, so every path is external");
    if (request->policy->yolo) {
        output_line(request->out, "yoloMode is on: every ask is allowed, except a guard's.");
    }
    for (size_t i = 0; i < COUNT(SECTIONS); i++) {
        const cJSON *rows = cJSON_GetObjectItemCaseSensitive(root, SECTIONS[i].key);
        if (rows->child) {
            text_addf(request->out, "\n%s\n", SECTIONS[i].title);
            add_table(request->out, request->arena, rows, SECTIONS[i].columns);
        }
    }
    cJSON_Delete(root);
    return 0;
}
