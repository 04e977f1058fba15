#include "supervisor/masks/masks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "supervisor/masks/forms.h"
#include "supervisor/masks/protected_files.h"

enum { MOST_BYTES = 2 << 20 };

struct found {
    struct arena *arena;
    struct piece *secrets;
    size_t count;
};

void masks_learn_file(struct masks *masks, const char *path, const char *text) {
    if (text) {
        masks->file_bytes += strlen(text);
        known_add_file(&masks->known, text);
    }
    if (text && !strstr(path_basename(path), ".env")) { /* that has settings, or nothing */
        known_add_lone_word(&masks->known, text);
    }
}

struct masks *masks_load(const struct policy *policy, const char *const *environment) {
    struct masks *masks = must_realloc(NULL, sizeof *masks);
    *masks = (struct masks){.policy = policy};
    known_add_environment(&masks->known, as_constant(environ));
    known_add_environment(&masks->known, environment);
    for (const char *const *file = protected_files(policy, &masks->scratch);
         *file && masks->file_bytes < MOST_BYTES; file++) {
        masks_learn_file(masks, *file, protected_file_text(&masks->scratch, *file));
    }
    arena_reset(&masks->scratch);
    return masks;
}

void masks_free(struct masks *masks) {
    arena_free(&masks->known.memory);
    arena_free(&masks->scratch);
    free(masks);
}

static const char *after_colours(const char *at) {
    while (starts_with(at, "\033[")) {
        at += 2 + strspn(at + 2, "0123456789;");
        at += *at == 'm';
    }
    return at;
}

/* `names` is "a/OLD b/NEW", from the top of the repository. A name with escapes is in quotes. */
static bool is_diff_of_protected_file(struct masks *masks, const char *names) {
    const struct places *places = policy_places(masks->policy);
    char *line = arena_strndup(&masks->scratch, names, strcspn(names, "\r\n\033"));
    line[strlen(line) - ends_with(line, "\"")] = '\0';
    char *quote = strrchr(line, '"');
    if (quote) {
        *quote = ' ';
    }
    names = line;
    const char *second = strstr(names, " b/");
    const char *last = second ? second + strlen(" b/") : strrchr(names, ' ');
    const char *path = !last ? names : second ? last : last + 1;
    return file_is_protected(
        masks->policy, &masks->scratch,
        path_join(&masks->scratch, places->work_tree ? places->work_tree : places->project, path));
}

/* Passes over up to `*columns` visible bytes before `end`, and leaves their number there. */
static const char *after_margin(const char *at, const char *end, size_t *columns) {
    size_t count = 0;
    for (; (at = after_colours(at)) < end && count < *columns; at++) {
        count++;
    }
    *columns = count;
    return at;
}

/* Returns false for a line that is no part of a hunk. --word-diff has [-old-]{+new+}, and no signs. */
static bool learn_from_hunk(struct masks *masks, const char *line) {
    bool has_sign = *line && strchr("+- \\\r\n", *line);
    bool has_words = starts_with(line, "[-") || starts_with(line, "{+");
    if (!has_sign && !has_words && *line != '#' && line[strcspn(line, "= \r\n")] != '=') {
        return false;
    }
    line = after_colours(line + (has_sign && !strchr("\r\n", *line)));
    const char *end = line + strcspn(line, "\r\n\033");
    for (const char *close;
         (starts_with(line, "[-") || starts_with(line, "{+")) &&
         (close = memmem(line + 2, (size_t)(end - line - 2), *line == '[' ? "-]" : "+}", 2));
         line = close + 2) {
        known_add_line(&masks->known, (struct piece){line + 2, (size_t)(close - line - 2)});
    }
    known_add_line(&masks->known, (struct piece){line, (size_t)(end - line)});
    return true;
}

/* History holds values that the file has no longer, so a diff of a protected file is read as that file is. */
static void learn_from_diffs(struct masks *masks, struct mask_context *context, struct piece text) {
    static const char header[] = "diff --git ";
    const char *end = text.at + text.length;
    for (const char *at = text.at, *next; at < end; at = next) {
        const char *line = NULL;
        if (!context->is_in_protected_diff) {
            line = memmem(at, (size_t)(end - at), header, strlen(header));
            if (!line) {
                return;
            }
            const char *before = memrchr(at, '\n', (size_t)(line - at));
            at = before ? before + 1 : at;
            context->margin = SIZE_MAX;
            after_margin(at, line, &context->margin);
        }
        next = memchr(at, '\n', (size_t)(end - at));
        line = line ? line : after_margin(at, next ? next : end, &(size_t){context->margin});
        next = next ? next + 1 : end;
        if (starts_with(line, header)) {
            context->is_in_protected_diff = is_diff_of_protected_file(masks, line + strlen(header));
            context->has_hunk = false;
        } else if (starts_with(line, "@@")) {
            context->has_hunk = true;
        } else if (context->has_hunk) {
            context->is_in_protected_diff = learn_from_hunk(masks, line);
        }
    }
}

static void note_secret(void *context, struct piece secret) {
    struct found *found = context;
    ARENA_PUSH(found->arena, found->secrets, found->count, secret);
}

static int by_place(const void *one, const void *other) {
    const char *first = ((const struct piece *)one)->at;
    const char *second = ((const struct piece *)other)->at;
    return (first > second) - (first < second);
}

static void render(const struct found *found, struct piece text, struct text *masked) {
    qsort(found->secrets, found->count, sizeof *found->secrets, by_place);
    text_reserve(masked, text.length);
    const char *done = text.at;
    for (const struct piece *secret = found->secrets; secret < found->secrets + found->count; secret++) {
        if (secret->at >= done) {
            text_add_bytes(masked, done, (size_t)(secret->at - done));
            text_add(masked, MODEL_MASK);
        }
        done = secret->at + secret->length > done ? secret->at + secret->length : done;
    }
    text_add_bytes(masked, done, (size_t)(text.at + text.length - done));
}

bool masks_apply(struct masks *masks, struct mask_context *context, struct piece text, struct text *masked) {
    struct found found = {.arena = &masks->scratch};
    if (masks->policy) {
        learn_from_diffs(masks, context, text);
    }
    known_find(&masks->known, text, note_secret, &found);
    forms_find(text, &context->key_reach, note_secret, &found);
    if (found.count) {
        render(&found, text, masked);
    }
    arena_reset(&masks->scratch);
    return found.count > 0;
}

void masks_refuse_call(struct arena *arena, struct ruling *ruling) {
    const struct decision refusal =
        system_refusal("a call that holds " MODEL_MASK, ACCESS_WRITE, MODEL_MASK_ADVICE);
    ruling_add(ruling, arena, &refusal);
}
