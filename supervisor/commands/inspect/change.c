/* `permwrap policy init` and `trust`: the verbs that store a policy file, or a copy of one. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/config/loaded.h"
#include "policy/config/trust.h"
#include "policy/decide/judge/judge.h"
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
