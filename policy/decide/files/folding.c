#include "policy/decide/files/folding.h"

#include <ctype.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/path_rules.h"
#include "policy/knowledge/guards/guards.h"
#include "policy/rules/wildcard.h"

/* The characters beyond ASCII that Unicode folds into it. None grows longer. */
static const struct {
    const char *from;
    const char *to;
} FOLDS[] = {{"\u017f", "s"},   {"\u212a", "k"},  {"\u00df", "ss"}, {"\u1e9e", "ss"},
             {"\ufb00", "ff"},  {"\ufb01", "fi"}, {"\ufb02", "fl"}, {"\ufb03", "ffi"},
             {"\ufb04", "ffl"}, {"\ufb05", "st"}, {"\ufb06", "st"}};

static const char *folded(struct arena *arena, const char *text) {
    char *result = arena_alloc(arena, strlen(text) + 1);
    for (char *end = result; *text;) {
        size_t i = (unsigned char)*text < 0x80 ? COUNT(FOLDS) : 0;
        while (i < COUNT(FOLDS) && !starts_with(text, FOLDS[i].from)) {
            i++;
        }
        if (i < COUNT(FOLDS)) {
            end = stpcpy(end, FOLDS[i].to);
            text += strlen(FOLDS[i].from);
        } else {
            *end++ = (char)tolower((unsigned char)*text++);
        }
    }
    return result;
}

static const char *escaped_guard(struct guards *guards, struct arena *arena, const char *real,
                                 unsigned access) {
    const struct guard *plain = guards_find(guards, real, access);
    const char *with_end = arena_printf(arena, "%s/", folded(arena, real));
    for (const struct guard *guard = guards_first(guards, access); guard; guard = guard->next) {
        if (!(guard->access & access) || (plain && plain->action <= guard->action)) {
            continue;
        }
        const char *pattern = arena_printf(arena, "%s%s/%s", guard->path[0] == '/' ? "" : "*/", guard->path,
                                           guard->extent == GUARD_ENTRY ? "" : "*");
        if (wildcard_match(folded(arena, pattern), with_end) &&
            !wildcard_match(pattern, arena_printf(arena, "%s/", real))) {
            return guard->path;
        }
    }
    return NULL;
}

const char *folding_escaped(const struct policy *policy, struct arena *arena, const char *real,
                            unsigned access) {
    const char *lower = folded(arena, real);
    struct path_rule *rules = NULL;
    size_t count = policy_path_rules(policy, arena, access, &rules);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; rules[i].action != ACTION_ALLOW && j < rules[i].pattern.count; j++) {
            const char *pattern = rules[i].pattern.forms[j].text;
            if (wildcard_match(folded(arena, pattern), lower) && !wildcard_match(pattern, real)) {
                return pattern;
            }
        }
    }
    return escaped_guard(policy_guards(policy), arena, real, access);
}
