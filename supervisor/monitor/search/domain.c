#include "supervisor/monitor/search/domain.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/environment.h"
#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/knowledge/settings_files.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/paths/permit.h"

/* The stand-in and the domain cost as much as this many traps. */
enum { FEWEST_OPENS = 300 };
enum { MAX_TREES = 32, MAX_PROTECTED_FILES = 256, MAX_SETTINGS_BYTES = 256 << 10 };

/* At each open Landlock climbs until it finds the right to truncate. The filter refuses that for less. */
enum { FILE_RIGHTS = FS_READ_FILE | FS_TRUNCATE };

static const char SYSTEM_TREES[] = "/lib /lib64 /usr/lib /usr/lib64 /usr/share/locale";
static const char SYSTEM_FILES[] = "/etc/ld.so.cache /etc/localtime";

struct planner {
    struct search *search;
    struct call *call;
    struct arena *arena;
    struct survey survey;
    struct table settled; /* the folders whose ignore files have been granted */
    bool has_met_link;    /* on the way to a file that has been granted */
};

/* The handle is the caller's to close. Returns 0 or -errno. */
static int find(const char *real, struct target *ret_file) {
    *ret_file = (struct target){.real = real, .exists = true, .parent = -1};
    ret_file->fd = handle_open(AT_FDCWD, real, 0, RESOLVE_NO_SYMLINKS);
    return ret_file->fd < 0 ? ret_file->fd : handle_stat(ret_file->fd, "", &ret_file->info);
}

/* What is allowed in any other way is logged at each use, and that takes a trap. */
static bool is_plainly_allowed(const struct verdict *verdict) {
    return verdict->ruling.deciding.action == ACTION_ALLOW && !verdict->external;
}

static bool may_read(struct planner *planner, const struct target *file) {
    const struct verdict verdict = permit_weigh(planner->call, file, ACCESS_READ);
    return is_plainly_allowed(&verdict);
}

static enum search_ruling weigh_suspect(void *context, const char *real, bool is_folder) {
    struct planner *planner = context;
    struct search *search = planner->search;
    struct target file;
    int found = find(real, &file);
    close_fd(&file.fd); /* weighing a read needs only its name and kind */
    if (found < 0 || survey_is_overdue(&planner->survey)) {
        return SEARCH_UNSURE;
    }
    const struct verdict verdict = permit_weigh(planner->call, &file, ACCESS_READ);
    if (is_plainly_allowed(&verdict)) {
        return SEARCH_ALLOW;
    }
    /* A rule for a file's other name would open this one too, and a tool's settings are served as a copy. */
    if (is_folder || file.info.stx_nlink != 1 || search->protected_count == MAX_PROTECTED_FILES ||
        settings_file_at(search->plan->places, planner->arena, real, NULL, as_constant(environ))) {
        return SEARCH_UNSURE;
    }
    struct authorization *auth = &planner->call->auth;
    auth->notice_count = 0;
    if (permit_as_search(planner->call, &verdict) != -EACCES) {
        return SEARCH_UNSURE;
    }
    ARENA_PUSH(planner->arena, search->protected_files, search->protected_count,
               (struct protected_file){real, auth->notices[0]});
    return SEARCH_WITHHOLD;
}

/* True also if there is no such file. A searcher says nothing about settings that it cannot read. */
static bool grant_file(struct planner *planner, const char *path) {
    struct stat info;
    if (stat(path, &info) < 0) {
        return true;
    }
    struct target file;
    int found = find(path_resolve(planner->arena, path), &file);
    AUTO_FD int handle = file.fd;
    file.called = same_text(path, file.real) ? NULL : path;
    planner->has_met_link |= file.called != NULL;
    return found == 0 && S_ISREG(file.info.stx_mode) &&
           handle_filesystem(handle, &file.info) == FILESYSTEM_PLAIN && may_read(planner, &file) &&
           landlock_grant_handle(&planner->search->child.landlock, handle, FS_READ_FILE);
}

static bool grant_files(struct planner *planner, const char *folder, const char *names) {
    bool granted = true;
    for (const char *name; granted && (name = next_word(planner->arena, &names));) {
        granted = grant_file(planner, path_join(planner->arena, folder, name));
    }
    return granted;
}

/* The text of a regular file, or "". */
static const char *text_of(struct arena *arena, const char *path) {
    AUTO_FD int handle = handle_open(AT_FDCWD, path, 0, RESOLVE_NO_MAGICLINKS);
    struct statx info;
    bool is_regular = handle >= 0 && handle_stat(handle, "", &info) == 0 && S_ISREG(info.stx_mode) &&
                      handle_filesystem(handle, &info) != FILESYSTEM_PROC;
    AUTO_FD int fd = is_regular ? handle_reopen(handle, O_RDONLY | O_NONBLOCK, 0) : -1;
    char *text = NULL;
    return fd >= 0 && file_read_fd(arena, fd, MAX_SETTINGS_BYTES, &text, NULL) == 0 ? text : "";
}

/* The path that a file gives after `prefix`, from `base`. NULL if it has none. */
static const char *follow_pointer(struct planner *planner, const char *file, const char *prefix,
                                  const char *base) {
    const char *text = text_of(planner->arena, file);
    const char *path = starts_with(text, prefix) ? trimmed(planner->arena, text + strlen(prefix)) : NULL;
    return path ? path_join(planner->arena, base, path) : NULL;
}

static bool grant_ignore_files(struct planner *planner, const char *folder) {
    struct arena *arena = planner->arena;
    const char *git = path_join(arena, folder, ".git");
    struct stat info;
    if (!table_add(&planner->settled, arena, folder)) {
        return true;
    }
    if (stat(git, &info) == 0 && !S_ISDIR(info.st_mode)) { /* a linked work tree, or a submodule */
        if (!grant_file(planner, git) || !(git = follow_pointer(planner, git, "gitdir: ", folder)) ||
            !grant_files(planner, git, "commondir")) {
            return false;
        }
        const char *common = follow_pointer(planner, path_join(arena, git, "commondir"), "", git);
        git = common ? common : git;
    }
    return grant_files(planner, folder, IGNORE_FILES) && grant_files(planner, git, "info/exclude");
}

/* Of a git config, a searcher wants only the name of the user's ignore file. */
static bool grant_git_config(struct planner *planner, const char *path, const char *home) {
    static const char key[] = "excludesfile";
    const char *text = text_of(planner->arena, path);
    bool granted = !strcasestr(text, key) || grant_file(planner, path);
    while (granted && (text = strcasestr(text, key))) {
        text += strlen(key);
        text += strspn(text, " \t=\"");
        const char *value =
            trimmed(planner->arena, arena_strndup(planner->arena, text, strcspn(text, "\"\n")));
        if (value && value[0] == '~') {
            value = arena_printf(planner->arena, "%s%s", home, value + 1);
        }
        granted = !value || (value[0] == '/' && grant_file(planner, path_join(planner->arena, "/", value)));
    }
    return granted;
}

static bool grant_users_ignore_files(struct planner *planner) {
    struct arena *arena = planner->arena;
    const char *const *environment = planner->search->program.environment;
    const char *home = environment_get(environment, "HOME");
    const char *config = environment_get(environment, "XDG_CONFIG_HOME");
    if (!home || home[0] != '/' || (config && config[0] && config[0] != '/')) {
        return false;
    }
    config = config && config[0] ? config : path_join(arena, home, ".config");
    const char *const configs[] = {
        path_join(arena, home, ".gitconfig"), path_join(arena, config, "git/config"), "/etc/gitconfig",
        environment_get(environment, "GIT_CONFIG_GLOBAL"), environment_get(environment, "GIT_CONFIG_SYSTEM")};
    bool granted = grant_files(planner, config, USER_IGNORE_FILES);
    for (size_t i = 0; granted && i < COUNT(configs); i++) {
        granted = !configs[i] || (configs[i][0] == '/' &&
                                  grant_git_config(planner, path_join(arena, "/", configs[i]), home));
    }
    return granted;
}

static bool grant_all_ignore_files(struct planner *planner, const char *cwd) {
    struct search *search = planner->search;
    bool granted = grant_users_ignore_files(planner);
    planner->has_met_link = false; /* those are read through symlinks whatever the options say */
    for (size_t i = 0; granted && i < planner->survey.pointing_count; i++) {
        granted = grant_ignore_files(planner, planner->survey.pointing[i]);
    }
    for (size_t i = 0; granted && i <= search->tree_count; i++) {
        const char *folder = i < search->tree_count ? search->trees[i].real : cwd;
        while ((granted = grant_ignore_files(planner, folder)) && folder[1]) {
            folder = path_parent(planner->arena, folder);
        }
    }
    /* Without openat2 that check is slow, and the output is dropped anyway if a symlink appears. */
    if (!planner->has_met_link) {
        search->child.argv =
            searcher_without_link_check(planner->arena, search->program.path, &search->request);
    }
    return granted;
}

static bool grant_system(struct planner *planner) {
    const struct run_plan *plan = planner->search->plan;
    const struct judge judge = plan_judge(plan, planner->arena);
    const struct search_child *child = &planner->search->child;
    for (const char *trees = SYSTEM_TREES, *tree; (tree = next_word(planner->arena, &trees));) {
        AUTO_FD int handle = handle_open(AT_FDCWD, tree, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
        if (handle >= 0 &&
            (path_below(plan->places->project, tree) || path_below(tree, plan->places->project) ||
             !file_is_plain_baseline_read(&judge, tree) ||
             suspects_lie_in_system_tree(plan->policy, planner->arena, tree) ||
             !landlock_grant_handle(&child->landlock, handle, FS_READ))) {
            return false;
        }
    }
    return grant_files(planner, "/", SYSTEM_FILES) &&
           landlock_grant_handle(&child->landlock, child->program, FS_RUN) &&
           landlock_grant(&child->landlock, "/dev/urandom", FS_READ_FILE);
}

/* It is found anew, since it could have been moved until it was claimed. */
static bool take_folder(struct planner *planner, const char *real) {
    struct search *search = planner->search;
    if (!search->request.descends || search->tree_count == MAX_TREES ||
        !claims_add(&search->claims, planner->arena, real) || claims_are_contested(&search->claims)) {
        return false;
    }
    int root = search_own(search, handle_open(AT_FDCWD, real, O_DIRECTORY, RESOLVE_NO_SYMLINKS));
    ARENA_PUSH(planner->arena, search->trees, search->tree_count,
               (struct search_tree){.root = root, .real = real});
    return root >= 0;
}

/* An operand with a symlink on its way is left to the traps, since rules bind the name as called too. */
static bool take_operand(struct planner *planner, const char *cwd, const char *operand) {
    struct search *search = planner->search;
    struct target file;
    int found = find(path_join(planner->arena, cwd, operand), &file);
    AUTO_FD int handle = file.fd;
    if (found < 0 || path_climbs(operand, true) || !path_below(file.real, search->plan->places->project) ||
        handle_filesystem(handle, &file.info) != FILESYSTEM_PLAIN || !may_read(planner, &file)) {
        return false;
    }
    if (S_ISDIR(file.info.stx_mode)) {
        return take_folder(planner, file.real);
    }
    search->names_files = true;
    planner->survey.opens += search->request.opens_files;
    return S_ISREG(file.info.stx_mode) && landlock_grant_handle(&search->child.landlock, handle, FILE_RIGHTS);
}

bool search_may_pay(const struct search_request *request) {
    return request->descends || request->operand_count >= FEWEST_OPENS;
}

bool search_plan_domain(struct search *search, struct call *call, const char *cwd) {
    struct arena *arena = &search->arena;
    const struct search_request *request = &search->request;
    struct search_child *child = &search->child;
    struct planner planner = {search, call, arena,
                              .survey = {.arena = arena,
                                         .places = search->plan->places,
                                         .request = request,
                                         .weigh = weigh_suspect,
                                         .context = &planner,
                                         .deadline_ms = survey_deadline()}};
    if (landlock_create(&child->landlock, landlock_abi(), true) < 0) {
        return false;
    }
    search_own(search, child->landlock.fd);
    search->claims = claims_open(search->plan->places, CLAIM_TO_SEARCH);
    bool fits = request->operand_count > 0 || take_operand(&planner, cwd, ".");
    for (size_t i = 0; fits && i < request->operand_count; i++) {
        fits = take_operand(&planner, cwd, request->operands[i]) && !survey_is_overdue(&planner.survey);
    }
    if (!fits) {
        return false;
    }
    planner.survey.suspects = suspects_of_project(search->plan->policy, arena);
    for (size_t i = 0; fits && i < search->tree_count; i++) {
        fits = search_tree_survey(&search->trees[i], &planner.survey);
    }
    fits = fits && planner.survey.opens >= FEWEST_OPENS && grant_system(&planner) &&
           (!request->searcher->ignore_less || grant_all_ignore_files(&planner, cwd));
    for (size_t i = 0; fits && i < search->tree_count; i++) {
        fits = search_tree_grant(&search->trees[i], arena, &child->landlock, FILE_RIGHTS);
    }
    return fits;
}
