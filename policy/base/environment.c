#include "policy/base/environment.h"

#include <string.h>

const char *environment_value(const char *entry, const char *name) {
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

const char *environment_get(const char *const *environment, const char *name) {
    for (; environment && *environment; environment++) {
        const char *value = environment_value(*environment, name);
        if (value) {
            return value;
        }
    }
    return NULL;
}
