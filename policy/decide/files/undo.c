#include "policy/decide/files/undo.h"

#include <errno.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/knowledge/caches.h"
#include "policy/knowledge/needs.h"

static bool is_below(const char *real, const char *folder) {
    return folder && path_below(real, folder);
}

enum coverage undo_coverage(struct arena *arena, const struct places *places, const char *real) {
    if (real[0] != '/' || is_below(real, places->temp_dir) || is_below(real, places->cache_dir)) {
        return COVERAGE_NONE;
    }
    if (is_below(real, places->project) || is_below(real, places->git_common_dir) ||
        is_below(real, places->work_tree)) {
        return COVERAGE_FULL;
    }
    bool is_left_out = is_below(real, "/dev") || is_below(real, "/proc") || is_below(real, "/sys") ||
                       is_below(real, path_join(arena, places->home, ".cache")) ||
                       need_of_path(arena, places, real, ACCESS_WRITE);
    return is_left_out ? COVERAGE_NONE : COVERAGE_IF_EXTERNAL;
}

bool undo_is_rebuilt(const struct places *places, const char *real) {
    /* The project itself may lie in a folder named build. */
    const char *below = path_below(real, places->project);
    for (const char *name = below ? below : ""; *name; name += *name == '/') {
        char word[NAME_MAX + 1];
        size_t length = strcspn(name, "/");
        *(char *)mempcpy(word, name, length < NAME_MAX ? length : NAME_MAX) = '\0';
        name += length;
        if (*name && word_in(word, REBUILT_FOLDERS)) {
            return true;
        }
    }
    return false;
}

struct ruling undo_ask_about_loss(struct arena *arena, const char *real, int cause) {
    const char *why = cause == -EFBIG
                          ? "it is too large to copy, and cannot be linked into the journal"
                          : arena_printf(arena, "the journal cannot keep it (%s)", strerror(-cause));
    struct ruling ruling = RULING_EMPTY;
    ruling_add(&ruling, arena,
               &(struct decision){.action = ACTION_ASK,
                                  .access = ACCESS_WRITE,
                                  .surface = PATH_SURFACE,
                                  .value = real,
                                  .pattern = "changes that cannot be undone",
                                  .is_once_only = true,
                                  .origin = ORIGIN_GUARD,
                                  .reason = arena_printf(
                                      arena, "%s; the answer holds for all such files of this command", why),
                                  .change = CHANGE_REMOVAL});
    return ruling;
}
