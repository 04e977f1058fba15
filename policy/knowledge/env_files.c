#include "policy/knowledge/env_files.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/rules/wildcard.h"

#define ITEM(pattern) pattern,

static const char *const FOR_FOLDERS_TOO[] = {ENV_FILES(ITEM)};
static const char *const FOR_FILES[] = {ENV_FILE_VARIANTS(ITEM) ENV_FILE_STAGES(ITEM) ENV_FILE_BACKUPS(ITEM)
                                            ENV_FILE_LEFTOVERS(ITEM)};

bool env_pattern_misfits(const char *pattern, const char *real, bool is_folder) {
    if (!pattern || pattern[0] != '*') {
        return false;
    }
    for (size_t i = 0; i < COUNT(FOR_FOLDERS_TOO); i++) {
        if (same_text(pattern, FOR_FOLDERS_TOO[i])) {
            return is_folder;
        }
    }
    bool is_listed = false;
    for (size_t i = 0; !is_listed && i < COUNT(FOR_FILES); i++) {
        is_listed = same_text(pattern, FOR_FILES[i]);
    }
    const char *name = real ? strrchr(real, '/') : NULL;
    bool fits_name = !name;
    for (size_t i = 0; is_listed && !fits_name && i < COUNT(FOR_FILES); i++) {
        fits_name = wildcard_match(FOR_FILES[i], name);
    }
    return is_listed && (is_folder || !fits_name);
}
