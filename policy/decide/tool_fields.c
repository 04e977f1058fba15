#include "policy/decide/tool_fields.h"

#include <string.h>

#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/decide/tool_path.h"
#include "policy/knowledge/agents.h"
#include "policy/knowledge/tool_fields.h"

struct search {
    const struct judge *judge;
    struct ruling *ruling;
    const cJSON *judged;  /* `path`, which the caller judges along with the tool's own rules */
    unsigned tool_access; /* 0 unless it is one of the policy's file tools */
    bool only_reads;
    struct table seen;
};

/* Servers call "/v1/users" and "/Inbox" paths too. No file is meant if not even the first folder exists. */
static bool is_on_this_disk(const struct judge *judge, const char *real) {
    return real[1] && judge->lookups->exists(arena_strndup(judge->arena, real, 1 + strcspn(real + 1, "/")));
}

/* What the tool may do to the file; 0 if the value does not stand for one. */
static unsigned access_to(const struct search *search, enum field_kind kind, const struct file_facts *file) {
    if (!file->real || !is_on_this_disk(search->judge, file->real)) {
        return 0;
    }
    if (kind == FIELD_UNKNOWN) {
        /* The name says nothing, so the value must: it is a file that exists, or is written as a path. */
        bool is_file = !(file->holds & FACT_IS_FOLDER) && search->judge->lookups->exists(file->real);
        bool is_spelt_out = starts_with(file->typed, "file://") || starts_with(file->typed, "~/") ||
                            starts_with(file->typed, "../") ||
                            (file->typed[0] == '/' && strchr(file->typed + 1, '/'));
        if (!is_file && !is_spelt_out) {
            return 0;
        }
    }
    if (search->tool_access) {
        return search->tool_access;
    }
    return search->only_reads || kind == FIELD_SOURCE_PATH ? ACCESS_READ : ACCESS_READ | ACCESS_WRITE;
}

/* pi-permission-system looks only at `path`, and in Pi the rules in its files keep its answers. */
static void judge_file(const struct search *search, struct file_facts *file, unsigned access) {
    const struct judge *judge = search->judge;
    struct ruling found = RULING_EMPTY;
    found.keep_all = true;
    file->git = git_facts_of(judge, file->real, access & ACCESS_WRITE ? GIT_EFFECT_UNKNOWN : GIT_EFFECT_NONE);
    decide_file(judge, file, access, &found);
    for (size_t i = 0; i < found.all_count; i++) {
        if (judge->is_for_hook || origin_is_own(found.all[i].origin)) {
            ruling_add(search->ruling, judge->arena, &found.all[i]);
        }
    }
}

static void judge_value(struct search *search, enum field_kind kind, const char *value) {
    const struct judge *judge = search->judge;
    bool is_remote = strstr(value, "://") && !starts_with(value, "file://");
    if (is_remote || strnlen(value, PATH_MAX) == PATH_MAX || strchr(value, '\n') ||
        (kind == FIELD_UNKNOWN && search->tool_access)) {
        return;
    }
    struct file_facts files[MAX_READINGS];
    size_t count = tool_path_readings(judge, arena_strdup(judge->arena, value), files);
    for (struct file_facts *file = files; file < files + count; file++) {
        unsigned access = access_to(search, kind, file);
        if (access &&
            table_add(&search->seen, judge->arena, arena_printf(judge->arena, "%u%s", access, file->real))) {
            judge_file(search, file, access);
        }
    }
}

/* The elements of a list are of the list's kind. cJSON bounds the depth. */
static void judge_members(struct search *search, const cJSON *container, enum field_kind outer) {
    for (const cJSON *item = container->child; item; item = item->next) {
        enum field_kind kind = item->string ? field_kind_of(item->string) : outer;
        if (!cJSON_IsString(item)) {
            judge_members(search, item, kind);
        } else if (kind != FIELD_TEXT && item != search->judged) {
            judge_value(search, kind, item->valuestring);
        }
    }
}

void tool_fields_judge(const struct judge *judge, const char *tool, const cJSON *input,
                       struct ruling *ruling) {
    enum tool_kind kind = tool_kind_of(tool);
    struct search search = {.judge = judge,
                            .ruling = ruling,
                            .judged = cJSON_GetObjectItemCaseSensitive(input, "path"),
                            .tool_access = POLICY_TOOLS[kind].access,
                            .only_reads = tool_name_says_reading(tool)};
    if (input && kind != TOOL_SKILL) {
        judge_members(&search, input, FIELD_UNKNOWN);
    }
}
