/* `permwrap policy init`, `trust` and `allow`: the verbs that store something. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/config/loaded.h"
#include "policy/config/spelling.h"
#include "policy/config/trust.h"
#include "policy/decide/judge.h"
#include "policy/rules/host.h"
#include "policy/rules/wildcard.h"
#include "supervisor/commands/inspect/actions.h"
#include "supervisor/commands/inspect/output.h"

int policy_init_command(const struct policy_request *request) {
    const char *file = path_join(request->arena, request->places->config_dir, "config.json");
    if (DISK_LOOKUPS.exists(file)) {
        return error_set(request->error, -EEXIST, "%s exists already and was left as it is", file);
    }
    const struct scopes *scopes = &request->policy->scopes;
    for (size_t i = 0; i < scopes->count; i++) {
        if (scopes->items[i]->kind == SCOPE_UPSTREAM && !scopes->items[i]->in_project) {
            return error_set(
                request->error, -EEXIST,
                "your policy is in %s, and the starter policy would override it; nothing was written",
                scopes->items[i]->source.file);
        }
    }
    int result = file_replace(file, STARTER_POLICY, strlen(STARTER_POLICY), 0644);
    if (result < 0) {
        return error_set(request->error, -EIO, "cannot write %s: %s", file, strerror(-result));
    }
    output_line(request->out, "Wrote the starter policy to %s", file);
    return 0;
}

/* Pins or unpins the project's files among those that one agent, or none, would load. */
static int trust_for_agent(const struct policy_request *request, const char *agent, struct table *done) {
    struct scopes scopes = {0};
    int result = scopes_load(&scopes, request->arena, request->places,
                             &(struct policy_sources){.agent = agent}, request->error);
    for (size_t i = 0; result == 0 && i < scopes.count; i++) {
        const struct document *document = &scopes.items[i]->document;
        if (!scopes.items[i]->in_project || !table_add(done, request->arena, document->file)) {
            continue;
        }
        result = request->remove
                     ? trust_revoke(request->arena, request->places, document->file, request->error)
                     : trust_pin(request->arena, request->places, document, request->error);
        if (result == 0) {
            output_line(request->out,
                        request->remove ? "No longer trusted: %s" : "Trusted until it changes: %s",
                        document->file);
        }
    }
    scopes_free(&scopes);
    return result;
}

static int trust_agents_in(const struct policy_request *request, const char *folder, struct table *done) {
    struct dirent **names = NULL;
    int count = scandir(path_join(request->arena, folder, ".pi/agents"), &names, NULL, alphasort);
    int result = 0;
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        if (result == 0 && name[0] != '.' && ends_with(name, ".md")) {
            result = trust_for_agent(request, arena_strndup(request->arena, name, strlen(name) - 3), done);
        }
        free(names[i]);
    }
    free(names);
    return result < 0 || !folder[1] ? result
                                    : trust_agents_in(request, path_parent(request->arena, folder), done);
}

int policy_trust_command(const struct policy_request *request) {
    struct table done = {0};
    const char *agent = request->options.sources.agent;
    int result = trust_for_agent(request, agent, &done);
    if (result == 0 && !agent) {
        result = trust_agents_in(request, scopes_base(request->places), &done);
    }
    if (result == 0 && done.count == 0) {
        output_line(request->out, "There are no project policy files in %s or above it.",
                    scopes_base(request->places));
    }
    return result;
}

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

/* Fills one grant, or two for a surface that has both directions. Returns their number. */
static size_t make_grants(const struct policy_request *request, struct grant grants[2]) {
    const char *name = request->operands[0];
    const char *pattern = request->operands[1];
    unsigned read = surface_bit(name, ACCESS_READ);
    unsigned write = surface_bit(name, ACCESS_WRITE);
    bool exact = request->exact || !strpbrk(pattern, "*?");
    struct grant grant = {
        name, 0, read & SURFACES_WITH_PATHS ? real_pattern(request, pattern, exact) : pattern, exact};
    if (!(read & SURFACES_DIRECTED)) {
        grant.access =
            (read == SURFACE_BASH ? ACCESS_EXEC : 0) | (read == SURFACE_NETWORK ? ACCESS_CONNECT : 0);
        grant.pattern = read == SURFACE_NETWORK ? endpoint_pattern(request->arena, pattern) : grant.pattern;
        grants[0] = grant;
        return 1;
    }
    grant.surface = read & (SURFACE_PATH_READ | SURFACE_PATH_WRITE) ? "path" : "external_directory";
    grants[0] = grants[1] = grant;
    grants[0].access = read & (SURFACE_PATH_READ | SURFACE_EXTERNAL_READ) ? ACCESS_READ : ACCESS_WRITE;
    grants[1].access = ACCESS_WRITE;
    return read == write ? 1 : 2;
}

int policy_allow_command(const struct policy_request *request) {
    const char *surface = request->operands[0];
    const char *pattern = request->operands[1];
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
    if (fault) {
        return error_set(request->error, -EINVAL, "cannot use that pattern: %s", fault);
    }
    struct grant grants[2];
    size_t count = make_grants(request, grants);
    int result =
        (request->remove ? approvals_remove : approvals_save)(request->places, grants, count, request->error);
    if (result < 0) {
        return result;
    }
    if (request->remove && result == 0) {
        return error_set(request->error, -ENOENT,
                         "there is no such approval; permwrap policy show lists them");
    }
    output_line(request->out, "%s %s %s %s%s", request->remove ? "No longer approved:" : "Approved", surface,
                grants[0].pattern, request->places->has_project ? "for " : "outside any project",
                request->places->has_project ? request->places->project : "");
    if (!request->remove) {
        output_line(request->out, "An approval answers asks; it never lifts a deny.");
    }
    return 0;
}
