#include "supervisor/agents/shell_patch.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "policy/shell/literal.h"

enum { NOTE_SECONDS = 60 };

/* The text's first line, as words. Sets `ret_end` to the word that ends the here-document. */
static const char *const *read_first_line(struct arena *arena, const char *text, const char **ret_folder,
                                          const char **ret_end) {
    char *line = arena_strndup(arena, text, strcspn(text, "\n"));
    char *redirect = strstr(line, "<<");
    const char *const *end = redirect ? literal_words(arena, redirect + 2) : NULL;
    if (!end || !end[0] || end[1] || end[0][0] == '-') {
        return NULL;
    }
    *ret_end = end[0];
    *redirect = '\0';
    char *and = strstr(line, "&&");
    if (!and) {
        return literal_words(arena, line);
    }
    *and = '\0';
    const char *const *cd = literal_words(arena, line);
    if (!cd || !same_text(cd[0], "cd") || !cd[1] || cd[2] || cd[1][0] == '-') {
        return NULL;
    }
    *ret_folder = cd[1];
    return literal_words(arena, and+2);
}

bool shell_patch_read(struct arena *arena, const char *text, struct shell_patch *ret_patch) {
    text = strstr(text, "patch") ? trimmed(arena, text) : NULL;
    const char *folder = NULL;
    const char *end = NULL;
    const char *const *words = text ? read_first_line(arena, text, &folder, &end) : NULL;
    if (!words || !words[0] || words[1] || !word_in(words[0], "apply_patch applypatch") ||
        strchr(end, '\'')) {
        return false;
    }
    const char *body = strchrnul(text, '\n');
    const char *last_line = strrchr(text, '\n');
    if (!last_line || last_line == body || strcmp(last_line + 1, end) != 0 ||
        strstr(body, arena_printf(arena, "\n%s\n", end))) {
        return false;
    }
    const char *patch = arena_strndup(arena, body + 1, (size_t)(last_line - body - 1));
    struct text command = {0};
    if (folder) {
        text_add_argv(&command, (const char *[]){"cd", folder, NULL});
        text_add(&command, " && ");
    }
    text_addf(&command, "apply_patch <<'%s'\n%s\n%s\n", end, patch, end);
    *ret_patch = (struct shell_patch){folder, patch, arena_strdup(arena, text_string(&command))};
    text_free(&command);
    return true;
}

/* No run can reach the runtime folder. */
static const char *note_path(struct arena *arena, const struct places *places, const char *call_id) {
    return arena_printf(arena, "%s/patch-%016" PRIx64, places->runtime_dir,
                        table_hash(arena_printf(arena, "%s %s", places->project, call_id)));
}

void shell_patch_note_approval(struct arena *arena, const struct places *places, const char *call_id,
                               const char *patch) {
    if (call_id) {
        file_replace(note_path(arena, places, call_id), patch, strlen(patch), 0600);
    }
}

bool shell_patch_take_approval(struct arena *arena, const struct places *places, const char *parent_id,
                               const char *patch) {
    const char *path = parent_id ? note_path(arena, places, parent_id) : NULL;
    struct stat info;
    char *noted = NULL;
    return path && stat(path, &info) == 0 && file_read(arena, path, LINE_LIMIT, &noted, NULL) == 0 &&
           unlink(path) == 0 && time(NULL) - info.st_mtime < NOTE_SECONDS &&
           same_text(trimmed(arena, noted), trimmed(arena, patch));
}
