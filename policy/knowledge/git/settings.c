#include "policy/knowledge/git/settings.h"

#include <string.h>

#include "policy/base/text.h"

#define SO_THAT " so that it "
#define SETS "sets "

void git_settings_add(struct git_settings *settings, struct arena *arena, const char *key,
                      const char *value) {
    ARENA_PUSH(arena, settings->items, settings->count, (struct git_setting){.key = key, .value = value});
}

const char *git_settings_value(const struct git_settings *settings, const char *key) {
    for (size_t i = settings->count; i-- > 0;) {
        if (strcmp(settings->items[i].key, key) == 0) {
            return settings->items[i].value;
        }
    }
    return NULL;
}

bool git_key_matches(const char *key, const char *patterns) {
    size_t length = strlen(key);
    for (const char *pattern = patterns; *pattern; pattern += strspn(pattern, " ")) {
        size_t size = strcspn(pattern, " ");
        size_t head = strcspn(pattern, " *");
        size_t tail = head < size ? size - head - 1 : 0;
        if ((head < size ? length >= head + tail : length == size) && memcmp(key, pattern, head) == 0 &&
            memcmp(key + length - tail, pattern + size - tail, tail) == 0) {
            return true;
        }
        pattern += size;
    }
    return false;
}

const char *git_setting_text(struct arena *arena, const struct git_setting *setting) {
    const char *key = setting->key;
    if (key[strcspn(key, " .")] == ' ') {
        return arena_printf(arena, "%s: %s", key, setting->value);
    }
    /* Only a subsection can hold an equals sign, which would blur where the key ends. */
    struct text text = {0};
    for (; *key; key++) {
        text_addf(&text, "%s%c", strchr("=\\", *key) ? "\\" : "", *key);
    }
    if (setting->value) {
        text_addf(&text, "=%s", setting->value);
    }
    const char *result = arena_printf(arena, SETS "%s", text_string(&text));
    text_free(&text);
    return result;
}

const char *git_approval_text(struct arena *arena, const char *file, const struct git_setting *setting) {
    return arena_printf(arena, "%s" SO_THAT "%s", file, git_setting_text(arena, setting));
}

const char *git_approval_parse(struct arena *arena, const char *text, struct git_setting *ret_setting) {
    const char *end = strstr(text, SO_THAT SETS);
    if (!end || text[0] != '/') {
        return NULL;
    }
    const char *at = end + strlen(SO_THAT SETS);
    char *key = arena_alloc(arena, strlen(at) + 1);
    for (size_t length = 0; *at && *at != '='; at++) {
        at += at[0] == '\\' && at[1];
        key[length++] = *at;
    }
    *ret_setting = (struct git_setting){.key = key, .value = *at ? at + 1 : "true"};
    return arena_strndup(arena, text, (size_t)(end - text));
}
