#include "supervisor/launch/lane.h"

#include <fcntl.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/path_rules.h"
#include "policy/knowledge/guards/guards.h"
#include "preload/protocol/protocol.h"
#include "supervisor/kernel/handle.h"

/* The kernel takes no longer variable than 128 KiB. */
enum { MAX_BYTES = 120 << 10 };

struct lane {
    const struct policy *policy;
    struct arena *arena;
    const char *project;
    struct text text;
    bool unusable;
};

/* A `*` or `?` in a folder's name becomes a wildcard here. That only sends more to the supervisor. */
static void add(struct lane *lane, char kind, const char *start, const char *end) {
    lane->unusable |= strchr(start, LANE_END) != NULL;
    text_addf(&lane->text, "%c%s%s%c", kind, start, end, LANE_END);
}

static void except_rules(struct lane *lane) {
    struct path_rule *rules = NULL;
    size_t count = policy_path_rules(lane->policy, lane->arena, ACCESS_READ, &rules);
    size_t project_length = strlen(lane->project);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0;
             !rules[i].external && rules[i].action != ACTION_ALLOW && j < rules[i].pattern.count; j++) {
            const struct form *form = &rules[i].pattern.forms[j];
            if (strncmp(form->text, lane->project,
                        form->literal < project_length ? form->literal : project_length) == 0) {
                add(lane, LANE_EXCEPT, form->text, "");
            }
        }
    }
}

static void except_guards(struct lane *lane) {
    struct guards *guards = policy_guards(lane->policy);
    for (const struct guard *guard = guards_first(guards, ACCESS_READ); guard; guard = guard->next) {
        if (!(guard->access & ACCESS_READ)) {
            continue;
        }
        if (guard->path[0] != '/') {
            add(lane, LANE_EXCEPT, arena_printf(lane->arena, "%s*/%s", lane->project, guard->path), "*");
        } else if (path_below(guard->path, lane->project) || path_below(lane->project, guard->path)) {
            add(lane, LANE_EXCEPT, guard->path, "*");
        }
    }
}

static bool is_on_plain_disk(const char *folder) {
    AUTO_FD int handle = handle_open(AT_FDCWD, folder, 0, 0);
    struct statx info;
    return handle >= 0 && handle_stat(handle, "", &info) == 0 &&
           handle_filesystem(handle, &info) == FILESYSTEM_PLAIN;
}

const char *lane_describe(const struct policy *policy, struct arena *arena) {
    struct lane lane = {.policy = policy, .arena = arena, .project = policy_places(policy)->project};
    add(&lane, LANE_TREE, lane.project, "");
    except_rules(&lane);
    except_guards(&lane);
    bool usable = is_on_plain_disk(lane.project) && !lane.unusable && lane.text.length <= MAX_BYTES;
    const char *text = usable ? arena_strdup(arena, lane.text.data) : NULL;
    text_free(&lane.text);
    return text;
}
