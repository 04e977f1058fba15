#include "policy/knowledge/git/contents.h"

#include <errno.h>
#include <string.h>

#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/knowledge/git/keys.h"

int git_config_parse(struct arena *arena, const struct places *places, struct git_bytes bytes,
                     struct git_settings *ret_settings) {
    *ret_settings = (struct git_settings){0};
    char *list = NULL;
    size_t length = 0;
    int result =
        bytes.length ? places->list_git_config(arena, places, bytes.data, bytes.length, &list, &length) : 0;
    for (size_t at = 0; at < length;) {
        char *key = list + at;
        at += strlen(key) + 1;
        char *value = strchr(key, '\n');
        if (value) {
            *value++ = '\0';
        }
        git_settings_add(ret_settings, arena, key, value);
    }
    return result;
}

/* Where git expects the name of a remote and finds none, it takes the text for a URL. */
static void add_urls_for_names(struct arena *arena, struct git_settings *settings) {
    struct table known = {0};
    size_t count = settings->count;
    for (size_t i = 0; i < count; i++) {
        const struct git_setting *setting = &settings->items[i];
        /* An empty value clears the list of URLs, and git ignores a name that starts with a slash. */
        if (git_key_matches(setting->key, "remote.*.url") && !starts_with(setting->key, "remote./")) {
            table_put(&known, arena, setting->key)->value =
                setting->value && setting->value[0] ? arena : NULL;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct git_setting setting = settings->items[i];
        bool is_group = starts_with(setting.key, "remotes.");
        const char *names =
            is_group || git_key_use(setting.key) == GIT_USE_REMOTE_NAME ? setting.value : NULL;
        while (names && *names) {
            const char *name = arena_strndup(arena, names, strcspn(names, is_group ? " \t\n" : ""));
            names += strlen(name) + (names[strlen(name)] != '\0');
            struct table_entry *entry = table_put(&known, arena, arena_printf(arena, "remote.%s.url", name));
            if (!entry->value && name[0]) {
                entry->value = arena;
                git_settings_add(settings, arena, GIT_KEY_REMOTE, name);
            }
        }
    }
}

static const char *without_nuls(struct arena *arena, struct git_bytes bytes) {
    struct text text = {0};
    for (size_t at = 0; at <= bytes.length; at += strlen(bytes.data + at) + 1) {
        text_addf(&text, "%s%s", at ? "\\0" : "", bytes.data + at);
    }
    const char *result = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return result;
}

static int read_config(struct arena *arena, const struct places *places, struct git_bytes bytes,
                       struct git_settings *settings) {
    int result = git_config_parse(arena, places, bytes, settings);
    add_urls_for_names(arena, settings);
    if (result == -EINVAL) {
        git_settings_add(settings, arena, GIT_KEY_INVALID, without_nuls(arena, bytes));
        return 0;
    }
    return result;
}

/* Takes a line, with its end, off the front of `rest`. */
static struct git_bytes next_line(struct git_bytes *rest) {
    const char *end = memchr(rest->data, '\n', rest->length);
    const struct git_bytes line = {rest->data, end ? (size_t)(end - rest->data) + 1 : rest->length};
    *rest = (struct git_bytes){rest->data + line.length, rest->length - line.length};
    return line;
}

static char *without_line_ends(struct arena *arena, struct git_bytes bytes) {
    while (bytes.length && (bytes.data[bytes.length - 1] == '\n' || bytes.data[bytes.length - 1] == '\r')) {
        bytes.length--;
    }
    return arena_strndup(arena, bytes.data, bytes.length);
}

/* No other step starts with an x, or with "exec". */
static const char *command_of_step(struct arena *arena, struct git_bytes line) {
    const char *step = without_line_ends(arena, line);
    step += strspn(step, " \t");
    size_t length = starts_with(step, "exec") ? strlen("exec") : step[0] == 'x';
    return length ? step + length + strspn(step + length, " \t") : NULL;
}

/* Lines of remotes/NAME start with "URL:", "Push:" or "Pull:". branches/NAME is a URL and maybe #BRANCH. */
static const char *url_of_line(struct arena *arena, struct git_bytes line, bool is_first) {
    char *text = trimmed(arena, without_line_ends(arena, line));
    if (text && starts_with(text, "URL:")) {
        return trimmed(arena, text + strlen("URL:"));
    }
    return text && is_first ? arena_strndup(arena, text, strcspn(text, "#")) : NULL;
}

static void read_lines(struct arena *arena, enum git_file file, struct git_bytes bytes,
                       struct git_settings *settings) {
    for (bool is_first = true; bytes.length; is_first = false) {
        const struct git_bytes line = next_line(&bytes);
        const char *value =
            file == GIT_FILE_TODO ? command_of_step(arena, line) : url_of_line(arena, line, is_first);
        if (value) {
            git_settings_add(settings, arena, file == GIT_FILE_TODO ? GIT_KEY_EXEC : GIT_KEY_REMOTE, value);
        }
    }
}

int git_settings_of(struct arena *arena, const struct places *places, enum git_file file,
                    struct git_bytes bytes, struct git_settings *ret_settings) {
    *ret_settings = (struct git_settings){0};
    if (file == GIT_FILE_CONFIG) {
        return read_config(arena, places, bytes, ret_settings);
    }
    if (file == GIT_FILE_TODO || file == GIT_FILE_REMOTE) {
        read_lines(arena, file, bytes, ret_settings);
        return 0;
    }
    const char *prefix = file == GIT_FILE_DOT_GIT ? "gitdir: " : "";
    const char *text = without_line_ends(arena, bytes);
    if (bytes.length && starts_with(text, prefix)) {
        git_settings_add(ret_settings, arena,
                         file == GIT_FILE_STRATEGY        ? GIT_KEY_STRATEGY
                         : file == GIT_FILE_APPLY_OPTIONS ? GIT_KEY_APPLY
                                                          : GIT_KEY_REPOSITORY,
                         text + strlen(prefix));
    }
    return 0;
}

struct git_bytes git_todo_without_execs(struct arena *arena, struct git_bytes todo,
                                        const struct git_settings *kept) {
    struct table commands = {0};
    for (size_t i = 0; i < kept->count; i++) {
        table_add(&commands, arena, kept->items[i].value);
    }
    struct text text = {0};
    while (todo.length) {
        const struct git_bytes line = next_line(&todo);
        const char *command = command_of_step(arena, line);
        text_add(&text, command && !table_find(&commands, command) ? "# " : "");
        text_add_bytes(&text, line.data, line.length);
    }
    const struct git_bytes result = {arena_strndup(arena, text_string(&text), text.length), text.length};
    text_free(&text);
    return result;
}
