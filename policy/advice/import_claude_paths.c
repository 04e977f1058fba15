#include "policy/advice/import_claude_paths.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/rules/pattern.h"
#include "policy/rules/wildcard.h"

enum { MAX_DOUBLE_STARS = 6 };

/* Claude Code applies no rule to a redirect to /dev/null, nor to what programs open for themselves. */
static const char HARMLESS_DEVICES[] = "/dev/null /dev/zero /dev/random /dev/urandom /dev/tty /dev/stdin "
                                       "/dev/stdout /dev/stderr /dev/fd/* /dev/pts/*";
/* Files that programs cannot do without, as samples. The first list is only read. */
static const char NEEDED_TO_READ[] =
    "/etc/ld.so.cache /etc/passwd /usr/bin/sh /usr/lib/libc.so.6 /proc/self/maps";
static const char NEEDED[] =
    "/tmp/a ./.git/index ./node_modules/a/a ./.venv/lib/a ./build/a ./dist/a ./target/a";

struct translation {
    struct import *import;
    const struct claude_path_rule *rule;
    bool allows;
    bool covers_devices;
    bool hinders; /* it covers a file that programs need */
};

static bool is_outside(const char *pattern) {
    return pattern[0] == '/' || pattern_after_home(pattern) || starts_with(pattern, "../");
}

static bool matches_any(struct arena *arena, const char *pattern, const char *samples) {
    bool found = false;
    for (const char *sample; !found && (sample = next_word(arena, &samples));) {
        found = wildcard_match(pattern, sample);
    }
    return found;
}

/* `path` binds every tool and every process. */
static void restrict_path(struct translation *translation, const char *pattern) {
    struct import *import = translation->import;
    const struct claude_path_rule *rule = translation->rule;
    bool reads = strcmp(rule->direction, "read") == 0;
    const char *surface = arena_printf(import->arena, "path_%s", rule->direction);
    import_rule(import, surface, pattern, rule->action);
    if (reads && strcmp(rule->action, "deny") == 0) {
        import_rules(import, "edit write", pattern, rule->action);
    }
    if (wildcard_match(pattern, "/dev/sda") && wildcard_match(pattern, "/dev/null")) {
        translation->covers_devices = true;
        for (const char *devices = HARMLESS_DEVICES, *device;
             (device = next_word(import->arena, &devices));) {
            import_rule(import, surface, device, "allow");
        }
    }
    translation->hinders |= matches_any(import->arena, pattern, NEEDED) ||
                            (reads && matches_any(import->arena, pattern, NEEDED_TO_READ));
}

static void add_pattern(struct translation *translation, const char *pattern) {
    struct import *import = translation->import;
    const struct claude_path_rule *rule = translation->rule;
    if (!translation->allows) {
        /* Without "./", a leading wildcard would also match the folders above the project. */
        restrict_path(translation,
                      is_outside(pattern) ? pattern : arena_printf(import->arena, "./%s", pattern));
        return;
    }
    import_rules(import, rule->tools, pattern, rule->action);
    if (is_outside(pattern)) {
        import_rule(import, arena_printf(import->arena, "external_directory_%s", rule->direction), pattern,
                    rule->action);
    }
}

/* Two stars between slashes stand for any folders or none, so each pair doubles the patterns. */
static void add_variants(struct translation *translation, const char *done, const char *rest) {
    struct arena *arena = translation->import->arena;
    const char *stars = strstr(rest, "**");
    if (!stars) {
        const char *pattern = arena_printf(arena, "%s%s", done, rest);
        add_pattern(translation, pattern);
        if (!ends_with(pattern, "*") && !translation->allows) { /* the name may be a folder's */
            add_pattern(translation, arena_printf(arena, "%s/*", pattern));
        }
        return;
    }
    done = arena_printf(arena, "%s%.*s", done, (int)(stars - rest), rest);
    rest = stars + strspn(stars, "*");
    add_variants(translation, arena_printf(arena, "%s*", done), rest);
    if (rest[0] == '/' && (!done[0] || ends_with(done, "/"))) {
        add_variants(translation, done, rest + 1);
    }
}

/* A bare name matches at any depth, and so does a restriction on all that one folder holds. */
static bool floats(const char *glob, bool allows) {
    const char *rest = strchrnul(glob, '/');
    return !starts_with(glob, "**") && (!rest[0] || !rest[1] || (!allows && strcmp(rest, "/**") == 0));
}

/* Ours matches slashes too. That changes nothing in the last name after two stars. */
static bool has_wider_star(const char *glob, bool allows) {
    for (const char *star = glob; (star = strchr(star, '*')); star += strspn(star, "*")) {
        const char *name = star;
        while (name > glob && name[-1] != '/') {
            name--;
        }
        bool is_last = !strchr(star, '/') || strcmp(strchr(star, '/'), "/**") == 0;
        bool at_any_depth = name - glob >= 3 && starts_with(name - 3, "**/");
        if (star[1] != '*' && !(is_last && at_any_depth) && (allows || strcmp(name, "*") != 0)) {
            return true;
        }
    }
    return false;
}

static size_t double_stars(const char *glob) {
    size_t count = 0;
    for (; (glob = strstr(glob, "**")); glob += strspn(glob, "*")) {
        count++;
    }
    return count;
}

const char *import_claude_path(struct import *import, const struct claude_path_rule *rule, const char *glob) {
    if (strpbrk(glob, "[{\\") || glob[0] == '!' || double_stars(glob) > MAX_DOUBLE_STARS) {
        return NO_EQUIVALENT;
    }
    struct arena *arena = import->arena;
    struct translation translation = {
        .import = import, .rule = rule, .allows = strcmp(rule->action, "allow") == 0};
    bool from_anchor = glob[0] == '/' && glob[1] != '/' && rule->anchor;
    if (from_anchor) {
        glob = arena_printf(arena, "%s%s", rule->anchor, glob);
    } else if (glob[0] == '/') {
        glob++; /* // starts at the root, and / at the project */
    } else if (!is_outside(glob)) {
        bool is_dotted = starts_with(glob, "./");
        glob += is_dotted ? 2 : 0;
        if (glob[0] && floats(glob, translation.allows) && !(is_dotted && translation.allows)) {
            glob = arena_printf(arena, "**/%s", glob);
        }
    }
    glob = !glob[0] || ends_with(glob, "/") ? arena_printf(arena, "%s**", glob) : glob;
    add_variants(&translation, "", glob);
    if (from_anchor) {
        return arena_printf(arena, "imported below %s, where one slash starts in this file; // is the root",
                            rule->anchor);
    }
    if (translation.hinders) {
        return "imported, but here it binds every program, and some will fail without these files";
    }
    if (translation.covers_devices) {
        return arena_printf(arena, "imported, except for the devices that programs need: %s",
                            HARMLESS_DEVICES);
    }
    return has_wider_star(glob, translation.allows) ? "imported, but here * also matches in subfolders"
                                                    : NULL;
}
