#include "supervisor/journal/show/patch.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/file.h"
#include "supervisor/journal/read/kept.h"
#include "supervisor/terminal/style.h"

/* Not from PATH, which may lead into the project. */
static const char DIFF[] = "/usr/bin/diff";
enum { MAX_BYTES = 8 << 20 };

static void print_note(const char *note) {
    style_print(STYLE_DIM, "    ", note, "\n");
}

/* A file's bytes stay text, but its tabs stay tabs. */
static void print_line(char *line, size_t length) {
    struct text text = {0};
    length -= line[length - 1] == '\n';
    line[length] = '\0';
    for (char *part = line; part <= line + length; part += strlen(part) + 1) {
        char *end = part + strcspn(part, "\t");
        const char *separator = *end ? "\t" : end < line + length ? "\\x00" : "";
        *end = '\0';
        text_add_visible(&text, part);
        text_add(&text, separator);
    }
    style_print(line[0] == '+'   ? STYLE_GREEN
                : line[0] == '-' ? STYLE_RED
                : line[0] == '@' ? STYLE_CYAN
                                 : NULL,
                "", text_string(&text), "");
    putchar('\n');
    text_free(&text);
}

static void print_output(int fd) {
    FILE *stream = fdopen(fd, "r");
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; stream && (length = getline(&line, &capacity, stream)) > 0;) {
        print_line(line, (size_t)length);
    }
    free(line);
    if (stream) {
        fclose(stream);
    }
}

static void print_diff(struct arena *arena, int old, int new, const char *old_name, const char *new_name) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        return;
    }
    const char *argv[] = {"diff",
                          "-u",
                          "--label",
                          old_name,
                          "--label",
                          new_name,
                          arena_printf(arena, "/proc/self/fd/%d", old),
                          arena_printf(arena, "/proc/self/fd/%d", new),
                          NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, old, old);
    posix_spawn_file_actions_adddup2(&actions, new, new);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t pid = 0;
    int failure = posix_spawn(&pid, DIFF, &actions, NULL, as_mutable(argv), (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    print_output(ends[0]);
    if (failure) {
        print_note(arena_printf(arena, "cannot run %s: %s", DIFF, strerror(failure)));
    } else {
        waitpid(pid, NULL, 0);
    }
}

/* A file with one line, or an empty one for NULL. */
static int file_with(const char *line) {
    int fd = memfd_create("permwrap-patch", MFD_CLOEXEC);
    if (fd >= 0 && line) {
        dprintf(fd, "%s\n", line);
    }
    return fd;
}

static int open_old(struct history *history, struct arena *arena, const struct file_node *node) {
    if (!node->home || !S_ISREG(node->old->before.mode) || node->old->before.size == 0) {
        return file_with(node->home ? node->old->link_text : NULL);
    }
    const char *kept = kept_content(history, arena, node);
    return kept ? open(kept, O_RDONLY | O_CLOEXEC) : -1;
}

static int open_new(struct history *history, const struct file_node *node) {
    if (!node->place) {
        return file_with(NULL);
    }
    struct file_state now;
    int folder = history_open_folder(history, node->place->folder);
    if (folder < 0 || state_read(folder, node->place->name, &now) < 0) {
        print_note("it is no longer there");
        return -1;
    }
    if (!state_has_same_content(&now, &node->now->after)) {
        print_note("it has changed since, and is shown as it is now");
    }
    if (S_ISREG(now.mode)) {
        return openat(folder, node->place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    }
    char text[PATH_MAX + 1] = "";
    return file_with(readlinkat(folder, node->place->name, text, PATH_MAX) > 0 ? text : NULL);
}

static bool is_large(int fd) {
    struct stat info;
    return fstat(fd, &info) < 0 || info.st_size > MAX_BYTES;
}

void patch_print(const struct listing *listing, const struct change *change) {
    const struct file_node *node = change->node;
    if (node_is_folder(node) || (node->home && node->place && !node_has_new_content(node))) {
        return;
    }
    struct arena arena = {0};
    const char *project = listing->history->selection->project;
    AUTO_FD int old = open_old(listing->history, &arena, node);
    AUTO_FD int new = old < 0 ? -1 : open_new(listing->history, node);
    if (new >= 0 && (is_large(old) || is_large(new))) {
        print_note("larger than 8 MiB, and not shown");
    } else if (new >= 0) {
        const char *from = listing_name(&arena, project, change->from ? change->from : change->real);
        const char *to = listing_name(&arena, project, change->real);
        print_diff(&arena, old, new, node->home ? arena_printf(&arena, "a/%s", from) : "/dev/null",
                   node->place ? arena_printf(&arena, "b/%s", to) : "/dev/null");
    }
    arena_free(&arena);
}
