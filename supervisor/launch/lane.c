#include "supervisor/launch/lane.h"

#include <fcntl.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/path_rules.h"
#include "policy/discover/git/tracker.h"
#include "policy/knowledge/caches.h"
#include "policy/knowledge/guards/project_settings.h"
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
static void add(struct lane *lane, char kind, unsigned access, const char *start, const char *end) {
    lane->unusable |= strchr(start, LANE_END) != NULL;
    text_addf(&lane->text, "%c%c%s%s%c", kind, access == ACCESS_READ ? 'r' : 'w', start, end, LANE_END);
}

static void except_rules(struct lane *lane, unsigned access) {
    struct path_rule *rules = NULL;
    size_t count = policy_path_rules(lane->policy, lane->arena, access, &rules);
    size_t project_length = strlen(lane->project);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0;
             !rules[i].external && rules[i].action != ACTION_ALLOW && j < rules[i].pattern.count; j++) {
            const struct form *form = &rules[i].pattern.forms[j];
            if (strncmp(form->text, lane->project,
                        form->literal < project_length ? form->literal : project_length) == 0) {
                add(lane, LANE_EXCEPT, access, form->text, "");
            }
        }
    }
}

/* Any of them may be a symlink, and to remove that is to change what the guarded name leads to. */
static void except_folders_above(struct lane *lane, const char *path, unsigned access) {
    for (const char *below;
         access == ACCESS_WRITE && (below = path_below(path, lane->project)) && strchr(below, '/');) {
        path = path_parent(lane->arena, path);
        add(lane, LANE_EXCEPT, access, path, "");
    }
}

/* Guards are added to an agent's work tree when a call first names it. */
static void except_agent_worktrees(struct lane *lane) {
    for (const char *names = AGENT_WORKTREE_FOLDERS, *name; (name = next_word(lane->arena, &names));) {
        add(lane, LANE_EXCEPT, ACCESS_WRITE, path_join(lane->arena, lane->project, name), "*");
    }
}

/* The shim itself leaves alone all that lies in a nested repository. */
static void except_git_files(struct lane *lane) {
    for (const char *const *name = git_file_patterns(lane->arena); *name; name++) {
        add(lane, LANE_EXCEPT, ACCESS_WRITE, arena_printf(lane->arena, "%s*/", lane->project), *name);
    }
    add(lane, LANE_EXCEPT, ACCESS_WRITE, lane->project, "*/" GIT_COPY_PREFIX "*");
    const struct git_links links = git_tracker_links(policy_git(lane->policy), lane->arena, lane->project);
    for (size_t i = 0; i < links.count; i++) {
        if (links.items[i].kind == GIT_LINK_REMOTE && path_below(links.items[i].to, lane->project)) {
            add(lane, LANE_EXCEPT, ACCESS_WRITE, links.items[i].to, "");
        }
    }
}

static void except_guards(struct lane *lane, unsigned access) {
    struct guards *guards = policy_guards(lane->policy);
    for (const struct guard *guard = guards_first(guards, access); guard; guard = guard->next) {
        if (!(guard->access & access) || (guard->kind == GUARD_SOCKET && guard->path[0] != '/')) {
            continue;
        }
        if (guard->path[0] != '/') {
            add(lane, LANE_EXCEPT, access, arena_printf(lane->arena, "%s*/%s", lane->project, guard->path),
                "*");
        } else if (path_below(guard->path, lane->project) || path_below(lane->project, guard->path)) {
            add(lane, LANE_EXCEPT, access, guard->path, "*");
            except_folders_above(lane, guard->path, access);
        }
    }
}

static bool is_on_plain_disk(const char *folder) {
    AUTO_FD int handle = handle_open(AT_FDCWD, folder, 0, 0);
    struct statx info;
    return handle >= 0 && handle_stat(handle, "", &info) == 0 &&
           handle_filesystem(handle, &info) == FILESYSTEM_PLAIN;
}

/* The guards against writes take a while to find. Without a lane for them, writes go to the supervisor. */
static unsigned last_access(const struct shell_script *script) {
    for (size_t i = 0; i < script->path_count; i++) {
        if ((script->paths[i].access & ACCESS_WRITE) && !starts_with(script->paths[i].expanded, "/dev/")) {
            return ACCESS_WRITE;
        }
    }
    return ACCESS_READ;
}

const char *lane_describe(const struct policy *policy, const struct shell_script *script,
                          struct arena *arena) {
    struct lane lane = {.policy = policy, .arena = arena, .project = policy_places(policy)->project};
    for (unsigned access = ACCESS_READ; access <= last_access(script); access++) {
        add(&lane, LANE_TREE, access, lane.project, "");
        except_rules(&lane, access);
        if (access == ACCESS_WRITE) {
            except_git_files(&lane);
        }
        except_guards(&lane, access);
    }
    except_agent_worktrees(&lane);
    const char *folders = LINKED_PACKAGE_FOLDERS;
    for (const char *folder; (folder = next_word(arena, &folders));) {
        add(&lane, LANE_EXCEPT, ACCESS_WRITE, arena_printf(arena, "%s*/%s/", lane.project, folder), "*");
    }
    bool usable = is_on_plain_disk(lane.project) && !lane.unusable && lane.text.length <= MAX_BYTES;
    const char *text = usable ? arena_strdup(arena, lane.text.data) : NULL;
    text_free(&lane.text);
    return text;
}
