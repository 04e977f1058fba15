/* `permwrap policy allow`: saves or removes an approval, and says truthfully what it does. */
#include <string.h>

#include "policy/advice/effect.h"
#include "policy/config/approvals.h"
#include "policy/config/spelling.h"
#include "policy/config/validate.h"
#include "policy/decide/explain.h"
#include "policy/knowledge/needs.h"
#include "policy/rules/host.h"
#include "policy/rules/ruleset.h"
#include "policy/rules/wildcard.h"
#include "supervisor/commands/inspect/actions.h"
#include "supervisor/commands/inspect/output.h"

/* Approvals are matched against real paths. */
static const char *real_pattern(const struct policy_request *request, const char *pattern, bool exact) {
    struct arena *arena = request->arena;
    const char *expanded = pattern_expand_home(arena, request->places->home, pattern);
    pattern = expanded && !request->exact ? expanded : pattern;
    if (pattern[0] == '@' && starts_with(request->operands[0], "external_directory")) {
        return pattern; /* an abstract socket */
    }
    if (exact) {
        return strcmp(pattern, "*") == 0 ? pattern : path_resolve(arena, pattern);
    }
    if (pattern[0] == '*') {
        return pattern;
    }
    const char *slash = memrchr(pattern, '/', wildcard_literal_length(pattern));
    const char *tail = slash ? slash + 1 : pattern;
    const char *folder = path_resolve(arena, arena_strndup(arena, pattern, (size_t)(tail - pattern)));
    return arena_printf(arena, "%s/%s", folder[1] ? folder : "", tail);
}

static struct grant make_grant(const struct policy_request *request) {
    const char *name = request->operands[0];
    const char *pattern = request->operands[1];
    unsigned read = surface_bit(name, ACCESS_READ);
    unsigned surfaces = read | surface_bit(name, ACCESS_WRITE);
    bool exact = request->exact || !strpbrk(pattern, "*?");
    struct grant grant = {name, 0,
                          read & SURFACES_WITH_PATHS ? real_pattern(request, pattern, exact) : pattern,
                          .exact = exact};
    if (read & SURFACES_DIRECTED) {
        grant.surface = read & (SURFACE_PATH_READ | SURFACE_PATH_WRITE) ? PATH_SURFACE : EXTERNAL_SURFACE;
        grant.access = (surfaces & (SURFACE_PATH_READ | SURFACE_EXTERNAL_READ) ? ACCESS_READ : 0U) |
                       (surfaces & (SURFACE_PATH_WRITE | SURFACE_EXTERNAL_WRITE) ? ACCESS_WRITE : 0U);
    } else if (read == SURFACE_NETWORK) {
        grant.access = ACCESS_CONNECT;
        grant.pattern = endpoint_pattern(request->arena, pattern);
    } else if (read == SURFACE_BASH) {
        grant.access = ACCESS_EXEC;
    }
    return grant;
}

static int check_operands(const struct policy_request *request) {
    const char *surface = request->operands[0];
    const char *pattern = request->operands[1];
    if (surface_kind(surface) == KIND_NEED) {
        bool is_known = request->remove || need_named(pattern);
        return is_known ? 0 : error_set(request->error, -EINVAL, "there is no known need \"%s\"", pattern);
    }
    const char *hint = surface_hint(surface);
    if (hint) {
        return error_set(request->error, -EINVAL, "unknown surface \"%s\"; did you mean \"%s\"?", surface,
                         hint);
    }
    if (!surface[0] || strpbrk(surface, "*?")) {
        return error_set(request->error, -EINVAL,
                         "name one surface, such as bash or external_directory_read");
    }
    const char *fault = request->exact && pattern[0] ? NULL : validate_pattern_bytes(pattern);
    return fault ? error_set(request->error, -EINVAL, "cannot use that pattern: %s", fault) : 0;
}

static void report_change(const struct policy_request *request, const char *what, const struct grant *grant) {
    const struct places *places = request->places;
    const char *where = request->everywhere   ? "for every project"
                        : places->has_project ? arena_printf(request->arena, "for %s", places->project)
                                              : "outside any project";
    output_line(request->out, "%s %s %s %s", what, request->operands[0], grant->pattern, where);
}

static int remove_grant(const struct policy_request *request, const struct grant *grant) {
    int removed = approvals_remove(request->places, request->everywhere, grant, 1, request->error);
    if (removed == 0) {
        return error_set(request->error, -ENOENT,
                         "there is no such approval%s; permwrap policy show lists them",
                         request->everywhere ? " for every project" : "");
    }
    if (removed > 0) {
        report_change(request, "No longer approved:", grant);
    }
    return removed < 0 ? removed : 0;
}

/* What stands in the way of all that the grant names, and what would get past it. */
static const char *describe_obstacle(const struct judge *judge, const struct decision *obstacle) {
    struct text text = {0};
    explain_rule(&text, obstacle);
    text_add(&text, obstacle->action == ACTION_ASK && decision_is_imposed(obstacle)
                        ? ". Only an exact approval answers that. "
                        : ". ");
    if (obstacle->action == ACTION_DENY || !strstr(obstacle->value, SAMPLE_WORD)) {
        explain_remedy(&text, judge, obstacle);
    } else if (!decision_is_imposed(obstacle)) {
        text_addf(&text, "Approve it for the surface %s.", obstacle->surface);
    }
    const char *words = trimmed(judge->arena, text_string(&text));
    text_free(&text);
    return words;
}

static int save_grant(const struct policy_request *request, const struct grant *grant) {
    const struct judge judge = {.policy = request->policy, .lookups = &DISK_LOOKUPS, .arena = request->arena};
    const struct effect effect = effect_of_grant(&judge, grant);
    if (!effect.answers_an_ask && effect.obstacle) {
        return error_set(request->error, -EINVAL, "nothing was saved, since it would have no effect: %s",
                         describe_obstacle(&judge, effect.obstacle));
    }
    int result = approvals_save(request->places, request->everywhere, grant, 1, request->error);
    if (result < 0) {
        return result;
    }
    report_change(request, effect.answers_an_ask ? "Approved" : "Saved", grant);
    if (!effect.answers_an_ask) {
        output_line(request->out, "It has no effect now, since nothing that it covers asks.");
    } else if (effect.obstacle) {
        output_line(request->out, "That is not enough for all of it: %s",
                    describe_obstacle(&judge, effect.obstacle));
    }
    return 0;
}

int policy_allow_command(const struct policy_request *request) {
    int result = check_operands(request);
    if (result < 0) {
        return result;
    }
    const struct grant grant = make_grant(request);
    return request->remove ? remove_grant(request, &grant) : save_grant(request, &grant);
}
