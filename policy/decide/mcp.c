#include "policy/decide/mcp.h"

#include <string.h>

#include "policy/base/json.h"
#include "policy/base/text.h"
#include "policy/config/loaded.h"

struct names {
    const char **items;
    size_t count;
};

struct targets {
    const struct judge *judge;
    struct names sure;
    struct names doubtful; /* from the servers of an untrusted project */
};

static void add(const struct targets *targets, struct names *names, const char *name) {
    ARENA_PUSH(targets->judge->arena, names->items, names->count, name);
}

static void add_qualified(const struct targets *targets, struct names *names, const char *server,
                          const char *tool) {
    add(targets, names, arena_printf(targets->judge->arena, "%s:%s", server, tool));
    add(targets, names, arena_printf(targets->judge->arena, "%s_%s", server, tool));
    add(targets, names, server);
}

/* A tool without a server belongs to the configured one that its name starts or ends with. */
static void add_by_configured_servers(struct targets *targets, const char *tool) {
    const struct mcp_servers *servers = &targets->judge->policy->servers;
    for (size_t i = 0; i < servers->count; i++) {
        const struct mcp_server *server = &servers->items[i];
        struct names *names = server->trusted ? &targets->sure : &targets->doubtful;
        size_t length = strlen(server->name);
        if (starts_with(tool, server->name) && tool[length] == '_') {
            add_qualified(targets, names, server->name, tool + length + 1);
        } else if (strlen(tool) > length && ends_with(tool, server->name) &&
                   tool[strlen(tool) - length - 1] == '_') {
            add_qualified(targets, names, server->name, tool);
        }
    }
}

static void add_tool(struct targets *targets, const char *server, const char *reference) {
    struct arena *arena = targets->judge->arena;
    const char *tool = reference;
    const char *colon = strchr(reference, ':');
    if (colon && colon > reference && colon[1]) {
        tool = trimmed(arena, colon + 1);
        server =
            server ? server : trimmed(arena, arena_strndup(arena, reference, (size_t)(colon - reference)));
    }
    if (server) {
        add_qualified(targets, &targets->sure, server, tool);
    } else {
        add_by_configured_servers(targets, tool);
    }
    add(targets, &targets->sure, tool);
    add(targets, &targets->sure, reference);
}

static void add_server(struct targets *targets, const char *prefix, const char *server) {
    if (server) {
        add(targets, &targets->sure, arena_printf(targets->judge->arena, "%s%s", prefix, server));
        add(targets, &targets->sure, server);
    }
}

static struct subject finish(struct targets *targets, const char *kind) {
    add(targets, &targets->sure, kind);
    add(targets, &targets->sure, "mcp");
    add(targets, &targets->sure, NULL);
    add(targets, &targets->doubtful, NULL);
    return (struct subject){.surface = "mcp",
                            .value = targets->sure.items[0],
                            .spellings = targets->sure.items,
                            .suspects = targets->doubtful.items};
}

struct subject mcp_subject(const struct judge *judge, const cJSON *input) {
    struct targets targets = {.judge = judge};
    const char *server = trimmed(judge->arena, json_text(input, "server"));
    const char *field = trimmed(judge->arena, json_text(input, "tool"));
    if (field) {
        add_tool(&targets, server, field);
        return finish(&targets, "mcp_call");
    }
    if ((field = trimmed(judge->arena, json_text(input, "connect")))) {
        add_server(&targets, "mcp_connect_", field);
        return finish(&targets, "mcp_connect");
    }
    if ((field = trimmed(judge->arena, json_text(input, "describe")))) {
        /* Approving a description must not approve the call. */
        add(&targets, &targets.sure, "mcp_describe");
        add_tool(&targets, server, field);
        return finish(&targets, "mcp_describe");
    }
    add_server(&targets, "mcp_server_", server);
    if ((field = trimmed(judge->arena, json_text(input, "search")))) {
        add(&targets, &targets.sure, "mcp_search");
        return finish(&targets, field);
    }
    return finish(&targets, server ? "mcp_list" : "mcp_status");
}

bool mcp_direct_subject(const struct judge *judge, const char *tool, struct subject *ret_subject) {
    const char *server = starts_with(tool, "mcp__") ? tool + strlen("mcp__") : NULL;
    const char *end = server ? strstr(server, "__") : NULL;
    if (!end) {
        return false;
    }
    struct targets targets = {.judge = judge};
    add_qualified(&targets, &targets.sure, arena_strndup(judge->arena, server, (size_t)(end - server)),
                  end + 2);
    add(&targets, &targets.sure, end + 2);
    add(&targets, &targets.sure, tool);
    *ret_subject = finish(&targets, "mcp_call");
    return true;
}
