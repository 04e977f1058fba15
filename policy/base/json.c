#include "policy/base/json.h"

#include <errno.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/text.h"

static cJSON *create_text(const char *value) {
    struct text valid = {0};
    text_add_utf8(&valid, value);
    cJSON *item = cJSON_CreateString(text_string(&valid));
    text_free(&valid);
    return item;
}

void json_add_text(cJSON *object, const char *key, const char *value) {
    if (value) {
        cJSON_AddItemToObject(object, key, create_text(value));
    }
}

void json_add_list(cJSON *object, const char *key, const char *const *values) {
    if (values) {
        cJSON *list = cJSON_AddArrayToObject(object, key);
        for (; *values; values++) {
            cJSON_AddItemToArray(list, create_text(*values));
        }
    }
}

const char *json_text(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

bool json_flag(const cJSON *object, const char *key) {
    return cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(object, key));
}

long json_count(const cJSON *object, const char *key) {
    double value = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return value > 0 && value <= 0x1p53 ? (long)value : 0;
}

const char **json_list(struct arena *arena, const cJSON *object, const char *key) {
    const cJSON *array = cJSON_GetObjectItemCaseSensitive(object, key);
    const char **list = arena_alloc(arena, ((size_t)cJSON_GetArraySize(array) + 1) * sizeof *list);
    size_t count = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, array) {
        if (cJSON_IsString(item)) {
            list[count++] = item->valuestring;
        }
    }
    return list;
}

int json_write_line(int fd, const cJSON *value) {
    char *line = cJSON_PrintUnformatted(value);
    if (!line) {
        return -ENOMEM;
    }
    size_t length = strlen(line);
    line[length] = '\n';
    int result = file_write_all(fd, line, length + 1);
    cJSON_free(line);
    return result;
}
