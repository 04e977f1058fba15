#include "policy/decide/harmless_change.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/config/document.h"
#include "policy/rules/wildcard.h"

static const char BLANKS[] = " \t\r\n";
static const char PLAIN_TOML[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
/* Gemini's word for trusting the folder above the one that it names. */
static const char TRUST_PARENT[] = "\"TRUST_PARENT\"";

/* Gathers all that a file says apart from its harmless keys. Two files must agree on that. */
struct reader {
    const struct agent_rights *rights;
    const struct profile_keys *keys;
    struct arena *arena;
    struct text rest;
};

static bool is_listed(const char *key, const char *patterns) {
    return patterns && wildcard_in(key, patterns);
}

static bool trust_starts_nothing(const struct reader *reader, const char *folder) {
    const char *names = reader->rights->profile->project_settings;
    for (const char *name; (name = next_word(reader->arena, &names));) {
        if (access(path_join(reader->arena, folder, name), F_OK) == 0) {
            return false;
        }
    }
    return true;
}

static bool trusts_own_project(const struct reader *reader, const char *key, const char *value) {
    const struct places *places = reader->rights->places;
    const char *pattern = reader->keys->trust;
    const char *star = pattern ? strchr(pattern, '*') : NULL;
    const char *folders[] = {places->project, places->work_tree};
    for (size_t i = 0; star && i < COUNT(folders) && folders[i]; i++) {
        if (same_text(key, arena_printf(reader->arena, "%.*s%s%s", (int)(star - pattern), pattern, folders[i],
                                        star + 1))) {
            return !same_text(value, TRUST_PARENT) && trust_starts_nothing(reader, folders[i]) &&
                   trust_starts_nothing(reader, places->project);
        }
    }
    return false;
}

static bool is_harmless(const struct reader *reader, const char *key, const char *value) {
    if (trusts_own_project(reader, key, value)) {
        return true;
    }
    /* Where all keys but some are harmless, those are written out as empty or false by default. */
    return is_listed(key, reader->keys->harmless) &&
           (!is_listed(key, reader->keys->except) || word_in(value, "false null [] {}"));
}

/* A key may hold dots itself, so `exact` spells the same path without doubt. */
static void read_json(struct reader *reader, const cJSON *object, const char *key, const char *exact) {
    for (const cJSON *member = object->child; member; member = member->next) {
        const char *inner = arena_printf(reader->arena, "%s%s%s", key, key[0] ? "." : "", member->string);
        const char *spelt =
            arena_printf(reader->arena, "%s%zu:%s", exact, strlen(member->string), member->string);
        if (cJSON_IsObject(member)) {
            read_json(reader, member, inner, spelt);
            continue;
        }
        char *value = cJSON_PrintUnformatted(member);
        if (!value || !is_harmless(reader, inner, value)) {
            text_addf(&reader->rest, "%s=%s\n", spelt, value ? value : "");
        }
        cJSON_free(value);
    }
}

static bool read_json_text(struct reader *reader, const char *text) {
    if (!text[strspn(text, BLANKS)]) {
        return true;
    }
    struct document document = {.file = "", .text = text};
    /* Parsers differ in which of two equal keys they keep. */
    bool is_read = jsonc_parse(&document, reader->arena, &(struct error){""}) == 0 && !document.repeat_count;
    if (is_read) {
        read_json(reader, document.root, "", "");
    }
    cJSON_Delete(document.root);
    return is_read;
}

/* A key or a table's name without its quotes, or NULL if it is not made of plain and quoted parts. */
static const char *toml_name(struct arena *arena, const char *name) {
    char *plain = arena_alloc(arena, name ? strlen(name) + 1 : 1);
    bool is_quoted = false;
    for (char *end = plain; name && *name; name++) {
        if (*name == '"') {
            is_quoted = !is_quoted;
        } else if (is_quoted ? *name != '\\' : strchr(PLAIN_TOML, *name) != NULL) {
            *end++ = *name;
        } else {
            return NULL;
        }
    }
    return is_quoted || !plain[0] ? NULL : plain;
}

static bool is_plain_toml_value(const char *value) {
    if (!value || value[0] != '"') {
        return value && !value[strspn(value, PLAIN_TOML)];
    }
    return same_text(value + 1 + strcspn(value + 1, "\"\\"), "\"");
}

/* What a header puts in front of each key, or NULL if it is not a simple one. */
static const char *toml_table(struct arena *arena, const char *header) {
    const char *name = ends_with(header, "]")
                           ? toml_name(arena, arena_strndup(arena, header + 1, strlen(header) - 2))
                           : NULL;
    return name ? arena_printf(arena, "%s.", name) : NULL;
}

static bool is_harmless_line(const struct reader *reader, const char *table, const char *line) {
    struct arena *arena = reader->arena;
    const char *key = toml_name(arena, trimmed(arena, next_field(arena, &line, '=')));
    const char *value = trimmed(arena, line);
    return table && key && is_plain_toml_value(value) &&
           is_harmless(reader, arena_printf(arena, "%s%s", table, key), value);
}

/* Only simple lines can be harmless. Any other must stay as it is, in the table that it is in. */
static bool read_toml(struct reader *reader, const char *text) {
    /* In a string of many lines, a line that looks harmless would be a part of the string. */
    if (strstr(text, "\"\"\"") || strstr(text, "'''")) {
        return false;
    }
    const char *header = "";
    const char *table = "";
    for (const char *raw; (raw = next_field(reader->arena, &text, '\n'));) {
        const char *line = trimmed(reader->arena, raw);
        if (line && line[0] == '[') {
            header = line;
            table = toml_table(reader->arena, line);
            text_add(&reader->rest, table ? "" : line);
        } else if (line && !is_harmless_line(reader, table, line)) {
            text_addf(&reader->rest, "%s\n%s\n", header, line);
        }
    }
    return true;
}

/* For some parsers it ends a line, and so a comment. */
static bool has_lone_return(const char *text) {
    while ((text = strchr(text, '\r')) && text[1] == '\n') {
        text++;
    }
    return text != NULL;
}

bool settings_change_is_harmless(const struct agent_rights *rights, struct arena *arena,
                                 const struct settings_change *change) {
    struct reader before = {rights, rights_settings_at(rights, change->real), arena, {0}};
    struct reader after = before;
    bool (*read)(struct reader *, const char *) =
        ends_with(change->real, ".toml") ? read_toml : read_json_text;
    bool is_same = before.keys && (same_text(change->before, change->after) ||
                                   (!has_lone_return(change->after) && read(&before, change->before) &&
                                    read(&after, change->after) &&
                                    same_text(text_string(&before.rest), text_string(&after.rest))));
    text_free(&before.rest);
    text_free(&after.rest);
    return is_same;
}
