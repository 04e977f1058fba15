#include "policy/config/trust.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/table.h"

static const char *pin_file(struct arena *arena, const struct places *places, const char *file) {
    return arena_printf(arena, "%s/trust/%016" PRIx64, places->state_dir, table_hash(file));
}

static const char *pin_text(struct arena *arena, const struct document *document) {
    return arena_printf(arena, "permwrap trust 1\n%s\n%s", document->file, document->text);
}

bool trust_holds(struct arena *arena, const struct places *places, const struct document *document) {
    const char *wanted = pin_text(arena, document);
    char *pinned = NULL;
    return file_read(arena, pin_file(arena, places, document->file), strlen(wanted), &pinned, NULL) == 0 &&
           strcmp(pinned, wanted) == 0;
}

int trust_pin(struct arena *arena, const struct places *places, const struct document *document,
              struct error *error) {
    const char *file = pin_file(arena, places, document->file);
    const char *text = pin_text(arena, document);
    int result = file_replace(file, text, strlen(text), 0600);
    return result < 0 ? error_set(error, -EIO, "cannot write %s: %s", file, strerror(-result)) : 0;
}

int trust_revoke(struct arena *arena, const struct places *places, const char *file, struct error *error) {
    const char *pin = pin_file(arena, places, file);
    return unlink(pin) < 0 && errno != ENOENT ? error_set(error, -EIO, "cannot remove %s: %m", pin) : 0;
}
