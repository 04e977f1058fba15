/* Reads any bytes as each of the settings files that can hold tokens. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/settings/copy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void copy_as(void *text, const struct settings_kind *kind, const char *path) {
    (void)path;
    struct arena arena = {0};
    const struct settings_copy copy = settings_copy(&arena, kind, text, true);
    for (size_t n = 0; n < copy.token_count; n++) {
        const struct settings_token *token = &copy.tokens[n];
        if (!token->site.port || strchr(token->site.host, '*') || strlen(token->stand_in) < 16) {
            abort();
        }
    }
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    settings_files_of_user(&(struct places){.home = "/home", .config_home = "/config"}, &arena, NULL, copy_as,
                           arena_strndup(&arena, (const char *)data, size));
    arena_free(&arena);
    return 0;
}
