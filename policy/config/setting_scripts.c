#include "policy/config/setting_scripts.h"

#include <string.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/document.h"
#include "policy/discover/line_settings.h"
#include "policy/discover/named_files.h"
#include "policy/knowledge/guards/user_files.h"

struct reader {
    struct guards *guards;
    struct arena *arena;
    const char *cwd;    /* where the setting's commands start */
    const char *folder; /* that holds the setting */
    const char *keys;
};

static void add_words(struct text *text, const cJSON *list) {
    for (const cJSON *word = cJSON_IsArray(list) ? list->child : NULL; word; word = word->next) {
        if (cJSON_IsString(word)) {
            text_add(text, " ");
            text_add_quoted(text, word->valuestring);
        }
    }
}

/* `value` is shell text, an argv, or an object of those. `owner` may give it arguments and a folder. */
static void read_command(const struct reader *reader, const cJSON *value, const cJSON *owner) {
    struct text text = {0};
    text_add(&text, cJSON_IsString(value) ? value->valuestring : "");
    add_words(&text, value);
    add_words(&text, cJSON_GetObjectItemCaseSensitive(owner, "args"));
    add_words(&text, cJSON_GetObjectItemCaseSensitive(owner, "arguments"));
    const char *moved = json_text(owner, "cwd");
    const char *cwd =
        moved && !strchr(moved, '$') ? path_join(reader->arena, reader->cwd, moved) : reader->cwd;
    guard_files_of_command(reader->guards, GUARD_SCRIPT, cwd, text_string(&text));
    text_free(&text);
    /* A list may also hold one command in each item. */
    for (const cJSON *item = value->child; item; item = item->next) {
        if (cJSON_IsObject(value) ? cJSON_IsString(item) || cJSON_IsArray(item)
                                  : cJSON_IsString(item) && strchr(item->valuestring, ' ')) {
            read_command(reader, item, NULL);
        }
    }
}

/* Other names are those of packages. An item may come with options: ["./a.js", {...}] or {"source": ...}. */
static void read_plugin(const struct reader *reader, const cJSON *item) {
    const char *name = cJSON_IsObject(item) ? json_text(item, "source")
                                            : cJSON_GetStringValue(cJSON_IsArray(item) ? item->child : item);
    if (!name) {
        return;
    }
    name += starts_with(name, "file://") ? strlen("file://") : strspn(name, "+");
    if (name[0] == '.' || name[0] == '/' || ends_with(name, ".ts") || ends_with(name, ".js")) {
        guard_loaded_code(reader->guards, GUARD_SCRIPT, path_join(reader->arena, reader->folder, name));
    }
}

static void read_members(const struct reader *reader, const cJSON *owner) {
    for (const cJSON *item = owner->child; item; item = item->next) {
        if (item->string && word_in(item->string, reader->keys)) {
            read_command(reader, item, owner);
        } else if (item->string && cJSON_IsArray(item) && word_in(item->string, PLUGIN_KEYS)) {
            for (const cJSON *plugin = item->child; plugin; plugin = plugin->next) {
                read_plugin(reader, plugin);
            }
        }
        read_members(reader, item);
    }
}

static bool depends_on(const cJSON *task, const char *label) {
    const cJSON *needed = cJSON_GetObjectItemCaseSensitive(task, "dependsOn");
    bool found = same_text(cJSON_GetStringValue(needed), label);
    for (const cJSON *item = cJSON_IsArray(needed) ? needed->child : NULL; item; item = item->next) {
        found |= same_text(cJSON_GetStringValue(item), label);
    }
    return found;
}

static void read_task(const struct reader *reader, const cJSON *tasks, const cJSON *task,
                      struct table *seen) {
    read_members(reader, task);
    for (const cJSON *other = tasks->child; other; other = other->next) {
        const char *label = json_text(other, "label");
        if (label && depends_on(task, label) && table_add(seen, reader->arena, label)) {
            read_task(reader, tasks, other, seen);
        }
    }
}

static void read_tasks(const struct reader *reader, const cJSON *root) {
    const cJSON *tasks = cJSON_GetObjectItemCaseSensitive(root, "tasks");
    /* A workspace file has the content of tasks.json under the same key. */
    tasks = cJSON_IsObject(tasks) ? cJSON_GetObjectItemCaseSensitive(tasks, "tasks") : tasks;
    struct table seen = {0};
    for (const cJSON *task = tasks ? tasks->child : NULL; task; task = task->next) {
        if (same_text(json_text(cJSON_GetObjectItemCaseSensitive(task, "runOptions"), "runOn"),
                      "folderOpen")) {
            read_task(reader, tasks, task, &seen);
        }
    }
}

static void read_paths(const struct reader *reader, const cJSON *value) {
    if (cJSON_IsString(value) && strchr(value->valuestring, '/')) {
        guard_script_argument(reader->guards, GUARD_SCRIPT, reader->cwd, value->valuestring);
    }
    for (const cJSON *item = value->child; item; item = item->next) {
        read_paths(reader, item);
    }
}

/* A setting that does not parse runs nothing either. */
static void read_json(const struct reader *reader, const char *path, enum setting_format format) {
    struct document document = {0};
    struct error error;
    if (document_read(&document, reader->arena, path, &error) == 0 &&
        jsonc_parse(&document, reader->arena, &error) == 0) {
        (format == FORMAT_TASKS   ? read_tasks
         : format == FORMAT_PATHS ? read_paths
                                  : read_members)(reader, document.root);
    }
    cJSON_Delete(document.root);
}

static void read_setting(struct guards *guards, struct arena *arena, const struct project_setting *row,
                         const char *cwd, const char *path) {
    const char *text = named_files_text(arena, path);
    if (!text) {
        return;
    }
    if (row->format == FORMAT_SHELL) {
        guard_files_of_script(guards, GUARD_SCRIPT, cwd, path);
    } else if (row->format == FORMAT_LINES) {
        for (const char *const *command = line_settings_commands(arena, text, row->keys); *command;
             command++) {
            guard_files_of_command(guards, GUARD_SCRIPT, cwd, *command);
        }
    } else {
        read_json(&(struct reader){guards, arena, cwd, path_parent(arena, path), row->keys}, path,
                  row->format);
    }
}

static void read_row(struct guards *guards, struct listings *listings, const struct project_setting *row,
                     const char *folder, const char *cwd) {
    for (const char *names = row->names, *name; (name = next_word(listings->arena, &names));) {
        for (const char *const *path = settings_matching(listings, folder, name); *path; path++) {
            read_setting(guards, listings->arena, row, cwd, *path);
        }
    }
}

void setting_scripts_guard(struct guards *guards, struct listings *listings) {
    static const struct project_setting of_user[] = {
        {.names = "settings.json hooks.json mcp.json", .format = FORMAT_JSON, .keys = AGENT_COMMAND_KEYS},
        {.names = "config.toml", .format = FORMAT_LINES, .keys = AGENT_COMMAND_KEYS}};
    const struct places *places = guards_places(guards);
    for (const char *const *folder = settings_folders(listings->arena, places); *folder; folder++) {
        for (size_t i = 0; i < PROJECT_SETTING_COUNT; i++) {
            if (PROJECT_SETTINGS[i].format != FORMAT_UNREAD) {
                read_row(guards, listings, &PROJECT_SETTINGS[i], *folder, *folder);
            }
        }
    }
    for (const char *const *folder = user_files_agent_folders(listings->arena, places); *folder; folder++) {
        for (size_t i = 0; i < COUNT(of_user); i++) {
            read_row(guards, listings, &of_user[i], *folder, places->project);
        }
    }
}
