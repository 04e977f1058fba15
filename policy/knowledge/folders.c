#include "policy/knowledge/folders.h"

#include <string.h>

#include "policy/base/text.h"

/* The lists are separated by spaces. */
static const char MIXED_SYSTEM_FOLDERS[] =
    "/bin /boot /dev /dev/shm /etc /home /lib /media /mnt /opt /proc "
    "/root /run /run/media /run/user /sbin /srv /sys "
    "/tmp /usr /usr/bin /usr/lib /usr/local /usr/local/bin /usr/local/include /usr/local/share "
    "/usr/local/lib /usr/share /var /var/cache /var/lib "
    "/var/log /var/tmp";
/* Each entry of these is some user's or some disk's. */
static const char ABOVE_MIXED_FOLDERS[] = "/home /media /mnt /run/user";
static const char MIXED_HOME_FOLDERS[] =
    ".local .local/bin .var Desktop Documents Downloads bin code dev git projects "
    "Projects repos src tmp work workspace";
/* In each of these, a tool has a folder of its own. So it has in the places that XDG variables name. */
static const char TOOL_HOMES[] = ".cache .config .local/share .local/state .var/app snap";

/* Whether `real` is the folder in which permwrap has one of its own. */
static bool is_parent_of(const char *real, const char *own) {
    const char *below = path_below(own, real);
    return below && below[0] && !strchr(below, '/');
}

static bool is_tool_home(const struct places *places, const char *real) {
    const char *in_home = path_below(real, places->home);
    return (in_home && word_in(in_home, TOOL_HOMES)) || strcmp(real, places->config_home) == 0 ||
           is_parent_of(real, places->cache_dir) || is_parent_of(real, places->state_dir);
}

bool folder_holds_tool_folders(const struct places *places, const char *real) {
    return is_tool_home(places, real) || same_text(path_below(real, places->home), ".local");
}

static bool is_users_or_disks(const char *real) {
    for (const char *list = ABOVE_MIXED_FOLDERS; *list; list += strspn(list, " ")) {
        size_t length = strcspn(list, " ");
        if (strncmp(real, list, length) == 0 && real + length == strrchr(real, '/')) {
            return true;
        }
        list += length;
    }
    return false;
}

bool folder_is_mixed(const struct places *places, const char *real) {
    const char *in_home = path_below(real, places->home);
    const char *to_project = path_below(places->project, real);
    bool is_in_repository = places->work_tree && path_below(real, places->work_tree);
    return path_below(places->home, real) || (to_project && to_project[0] && !is_in_repository) ||
           word_in(real, MIXED_SYSTEM_FOLDERS) || is_users_or_disks(real) ||
           (in_home && word_in(in_home, MIXED_HOME_FOLDERS)) || is_tool_home(places, real);
}

const char *folder_of_tool(struct arena *arena, const struct places *places, const char *real) {
    for (const char *folder = real, *parent; folder[1]; folder = parent) {
        parent = path_parent(arena, folder);
        bool is_hidden_in_home = strcmp(parent, places->home) == 0 && path_basename(folder)[0] == '.';
        if (is_hidden_in_home || is_tool_home(places, parent)) {
            return folder_is_mixed(places, folder) ? NULL : folder;
        }
    }
    return NULL;
}
