#include "policy/knowledge/guards/service_sockets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/text.h"

/* The lists are separated by spaces. The journal's, the resolver's and the user database's sockets stay open.
 */
static const char IN_RUN[] =
    "docker.sock docker podman containerd buildkit crio k3s/containerd screen tmux dbus "
    "systemd/private systemd/io.systemd.Manager";
static const char IN_RUNTIME_DIR[] =
    "bus dbus-1 systemd/private systemd/io.systemd.Manager docker.sock docker "
    "podman containerd containerd-rootless buildkit";
static const char IN_HOME[] = ".docker/run .docker/desktop .screen";
/* In any folder outside the project, where a context or an option may have put them. */
static const char ANYWHERE[] = "docker.sock podman.sock containerd.sock";
/* As `ss` shows them. */
static const char ABSTRACT[] = "@/tmp/dbus-* @/containerd-shim/* @/org/freedesktop/systemd1*";

/* These hold a path, or a URL that starts with unix://. */
static const char PATH_VARIABLES[] = "DOCKER_HOST CONTAINER_HOST CONTAINERD_ADDRESS BUILDKIT_HOST SCREENDIR";
static const char BUS_VARIABLES[] = "DBUS_SESSION_BUS_ADDRESS DBUS_SYSTEM_BUS_ADDRESS DBUS_STARTER_ADDRESS";

static void add_path(struct guards *guards, const char *path) {
    if (path && path[0]) {
        guards_add_resolved(guards, GUARD_SOCKET, GUARD_TREE, guards_places(guards)->cwd, path);
    }
}

/* Undoes a D-Bus address's %XX in place. */
static const char *unescaped(char *value) {
    char *end = value;
    for (const char *at = value; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *end++ = (char)strtoul((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    return value;
}

/* A list such as "unix:path=/a,guid=1;unix:abstract=/b". */
static void add_bus(struct guards *guards, struct arena *arena, const char *addresses) {
    for (const char *address; (address = next_field(arena, &addresses, ';'));) {
        const char *pairs = starts_with(address, "unix:") ? address + strlen("unix:") : NULL;
        for (char *pair; (pair = next_field(arena, &pairs, ','));) {
            if (starts_with(pair, "path=")) {
                add_path(guards, unescaped(pair + strlen("path=")));
            } else if (starts_with(pair, "abstract=")) {
                guards_add(guards, GUARD_SOCKET, GUARD_ENTRY,
                           arena_printf(arena, "@%s", unescaped(pair + strlen("abstract="))));
            }
        }
    }
}

static void add_from_variables(struct guards *guards, struct arena *arena) {
    for (const char *names = PATH_VARIABLES, *name; (name = next_word(arena, &names));) {
        const char *value = getenv(name);
        if (value && starts_with(value, "unix://@")) {
            guards_add(guards, GUARD_SOCKET, GUARD_ENTRY, value + strlen("unix://"));
        } else if (value && starts_with(value, "unix://")) {
            add_path(guards, value + strlen("unix://"));
        } else if (value && value[0] == '/') {
            add_path(guards, value);
        }
    }
    for (const char *names = BUS_VARIABLES, *name; (name = next_word(arena, &names));) {
        add_bus(guards, arena, getenv(name));
    }
    const char *tmux = getenv("TMUX"); /* SOCKET,PID,SESSION */
    add_path(guards, next_field(arena, &tmux, ','));
    const char *folders[] = {"/tmp", getenv("TMUX_TMPDIR")};
    for (size_t i = 0; i < COUNT(folders) && folders[i]; i++) {
        add_path(guards, arena_printf(arena, "%s/tmux-%u", folders[i], getuid()));
    }
}

void service_sockets_guard(struct guards *guards) {
    struct arena arena = {0};
    const char *usual = arena_printf(&arena, "/run/user/%u", getuid());
    const char *moved = getenv("XDG_RUNTIME_DIR");
    guards_add_list(guards, GUARD_SOCKET, "/run", IN_RUN);
    guards_add_list(guards, GUARD_SOCKET, usual, IN_RUNTIME_DIR);
    if (moved && moved[0] == '/' && strcmp(moved, usual) != 0) {
        guards_add_list(guards, GUARD_SOCKET, path_resolve(&arena, moved), IN_RUNTIME_DIR);
    }
    guards_add_list(guards, GUARD_SOCKET, guards_places(guards)->home, IN_HOME);
    guards_add_list(guards, GUARD_SOCKET, NULL, ANYWHERE);
    guards_add_list(guards, GUARD_SOCKET, NULL, ABSTRACT);
    add_from_variables(guards, &arena);
    arena_free(&arena);
}
