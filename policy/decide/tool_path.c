#include "policy/decide/tool_path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/config/loaded.h"
#include "policy/knowledge/pi.h"
#include "policy/rules/wildcard.h"

static const char *without_quotes(struct arena *arena, const char *text) {
    text += text[0] == '"' || text[0] == '\'';
    return arena_strndup(arena, text, strlen(text) - (ends_with(text, "\"") || ends_with(text, "'")));
}

static const char *from_url(struct arena *arena, const char *url) {
    char *path = arena_alloc(arena, strlen(url) + 1);
    char *end = path;
    for (const char *at = strchrnul(url + strlen("file://"), '/'); *at && !strchr("?#", *at); at++) {
        *end++ = *at;
        if (at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            end[-1] = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
    }
    return path[0] ? path : "/";
}

/* Pi turns typographic spaces into plain ones. */
static const char *with_plain_spaces(struct arena *arena, const char *text) {
    char *plain = arena_alloc(arena, strlen(text) + 1);
    for (char *end = plain; *text; end++) {
        unsigned char third = starts_with(text, "\xE2\x80") ? (unsigned char)text[2] : 0;
        bool wide = (third >= 0x80 && third <= 0x8A) || third == 0xAF || starts_with(text, "\xE2\x81\x9F") ||
                    starts_with(text, "\xE3\x80\x80");
        size_t length = wide ? 3 : 1 + (size_t)starts_with(text, "\xC2\xA0");
        *end = *(length > 1 ? " " : text);
        text += length;
    }
    return plain;
}

static const char *expand(const struct judge *judge, const char *text, bool variables) {
    text += text[0] == '@';
    if (starts_with(text, "file://")) {
        return from_url(judge->arena, text);
    }
    const char *expanded = pattern_expand_home(judge->arena, judge->policy->places->home_as_set, text);
    return expanded && (variables || text[0] == '~') ? expanded : text;
}

/* Whether the first component in which `other` differs from `usual` exists. Both are absolute. */
static bool leads_elsewhere(const struct judge *judge, const char *usual, const char *other) {
    size_t same = 0;
    while (other[same] && other[same] == usual[same]) {
        same++;
    }
    if (other[same] == usual[same]) {
        return false;
    }
    return judge->lookups->exists(arena_strndup(judge->arena, other, same + strcspn(other + same, "/")));
}

size_t tool_path_readings(const struct judge *judge, const char *text,
                          struct file_facts ret_files[MAX_READINGS]) {
    struct arena *arena = judge->arena;
    const char *cwd = judge->policy->places->cwd;
    const char *clean = trimmed(arena, text);
    if (!clean) {
        return 0;
    }
    const char *const readings[MAX_READINGS] = {
        expand(judge, without_quotes(arena, clean), true),
        expand(judge, with_plain_spaces(arena, text), false),
        expand(judge, text, false),
        text,
    };
    const char *usual = path_join(arena, cwd, readings[0]);
    size_t count = 0;
    for (size_t i = 0; i < MAX_READINGS; i++) {
        /* Tools drop ".." before they look at the disk. */
        const struct typed_path path = {.typed = readings[i], .path = path_join(arena, cwd, readings[i])};
        bool repeated = i > 0 && strcmp(readings[i], readings[i - 1]) == 0;
        if (i == 0 || (!repeated && leads_elsewhere(judge, usual, path.path))) {
            ret_files[count++] = file_facts_of_typed(judge, ROUTE_TOOL, &path);
        }
    }
    return count;
}

static bool lies_in(const struct judge *judge, const char *real, const char *base, const char *name) {
    const char *folder = path_join(judge->arena, base, name);
    return path_below(real, folder) || path_below(real, judge->lookups->resolve(judge->arena, folder));
}

static bool is_listed(const struct judge *judge, const char *real, const char *const *list) {
    const struct places *places = judge->policy->places;
    for (; list && *list; list++) {
        const char *expanded = pattern_expand_home(judge->arena, places->home, *list);
        const char *whole = expanded ? expanded : *list;
        /* The project could bend a relative entry with a symlink, so only the others are resolved. */
        if (strpbrk(*list, "*?") ? wildcard_match(whole, real)
            : whole[0] == '/'
                ? lies_in(judge, real, "/", whole)
                : path_below(real, path_join(judge->arena, scopes_base(places), whole)) != NULL) {
            return true;
        }
    }
    return false;
}

/* Whether a path is among the packages that hold this program, which is a link into them. */
static bool is_installed_with(const struct judge *judge, const char *real, const char *program) {
    static const char packages[] = "/node_modules/";
    const char *file = strstr(real, packages) ? judge->lookups->find_program(judge->arena, program,
                                                                             judge->policy->places->project)
                                              : NULL;
    const char *end = file ? strstr(file, packages) : NULL;
    return end && strncmp(real, file, (size_t)(end - file) + strlen(packages)) == 0;
}

bool tool_path_is_infrastructure(const struct judge *judge, const char *real) {
    const struct policy *policy = judge->policy;
    const char *agent_dir = policy->places->agent_dir;
    if (lies_in(judge, real, agent_dir, PI_PERMISSION_LOGS)) {
        return false;
    }
    const char *names = PI_INFRASTRUCTURE;
    for (const char *name; (name = next_word(judge->arena, &names));) {
        if (lies_in(judge, real, agent_dir, name)) {
            return true;
        }
    }
    names = PI_PACKAGE_PROGRAMS;
    for (const char *name; (name = next_word(judge->arena, &names));) {
        if (is_installed_with(judge, real, name)) {
            return true;
        }
    }
    return is_listed(judge, real, policy->layers[0].tools.infrastructure) &&
           is_listed(judge, real, policy->layers[policy->layer_count - 1].tools.infrastructure);
}
