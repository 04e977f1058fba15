#include "supervisor/handover/request.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/kernel/inherited.h"

enum { MAX_PROGRAM_BYTES = 16 << 20, MAX_DESCRIPTORS = 1024 };
/* In place of a descriptor's number, in the last message of a stand-in. */
enum { NUMBER_OF_LAST = -1 };

struct process_message {
    int number;
    struct handed_state state;
};

static int send_with(int socket, void *bytes, size_t size, int first, int second) {
    return transport_send(socket, &(struct iovec){bytes, size}, 1, (int[]){first, second});
}

/* Each string has a letter in front, which says what it is, and a NUL behind. */
static void add_strings(struct text *text, char kind, const char *const *strings) {
    for (; *strings; strings++) {
        text_add_bytes(text, &kind, 1);
        text_add_bytes(text, *strings, strlen(*strings) + 1);
    }
}

static const char *const *strings_of(struct arena *arena, char kind, const char *bytes, size_t length) {
    const char **strings = NULL;
    size_t count = 0;
    for (const char *at = bytes; at < bytes + length; at += strlen(at) + 1) {
        if (*at == kind) {
            ARENA_PUSH(arena, strings, count, at + 1);
        }
    }
    ARENA_PUSH(arena, strings, count, NULL);
    return strings;
}

/* Arguments can be longer than a message, so they go in a file. */
int handover_send_program(int setup, const struct handed_program *program, int folder) {
    struct text text = {0};
    add_strings(&text, 'p', (const char *const[]){program->path, NULL});
    add_strings(&text, 'a', program->argv);
    add_strings(&text, 'e', program->environment);
    AUTO_FD int file = memfd_create("program", MFD_CLOEXEC);
    int result = file < 0 ? -errno : file_write_all(file, text.data, text.length);
    text_free(&text);
    lseek(file, 0, SEEK_SET);
    return result < 0 ? result : send_with(setup, &(char){0}, 1, file, folder);
}

static int open_pair(int *ret_one, int *ret_other) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return -errno;
    }
    *ret_one = ends[0];
    *ret_other = ends[1];
    return 0;
}

int handover_send(int session, pid_t pid, const struct handed_program *program, int folder,
                  struct handover_sockets *ret_sockets) {
    AUTO_FD int control = -1;
    AUTO_FD int setup = -1;
    AUTO_FD int far_control = -1;
    AUTO_FD int far_setup = -1;
    int result = open_pair(&control, &far_control);
    result = result < 0 ? result : open_pair(&setup, &far_setup);
    result = result < 0 ? result : handover_send_program(setup, program, folder);
    result = result < 0 ? result : send_with(session, &pid, sizeof pid, far_control, far_setup);
    if (result == 0) {
        *ret_sockets = (struct handover_sockets){take_fd(&control), take_fd(&setup)};
    }
    return result;
}

int handover_send_process(struct handover_sockets sockets, const struct handed_state *state) {
    struct arena arena = {0};
    struct inherited inherited;
    inherited_list(&inherited, &arena);
    int result = inherited.count > MAX_DESCRIPTORS ? -EMFILE : 0;
    struct process_message message = {.state = *state};
    for (size_t i = 0; result == 0 && i < inherited.count; i++) {
        message.number = inherited.files[i].fd;
        if (message.number != sockets.control && message.number != sockets.setup) {
            result = send_with(sockets.setup, &message, sizeof message, message.number, -1);
        }
    }
    message.number = NUMBER_OF_LAST;
    result = result < 0 ? result : send_with(sockets.setup, &message, sizeof message, -1, -1);
    /* A pipe must end when the program is done with it. */
    for (size_t i = 0; result == 0 && i < inherited.count; i++) {
        if (inherited.files[i].fd != sockets.control) {
            close(inherited.files[i].fd);
        }
    }
    arena_free(&arena);
    return result;
}

int handover_accept(int monitor, pid_t *ret_pid, struct handover_sockets *ret_sockets) {
    int fds[TRANSPORT_MAX_FDS];
    long size = transport_receive(monitor, ret_pid, sizeof *ret_pid, fds);
    if (size != sizeof *ret_pid || fds[1] < 0) {
        close_fd(&fds[0]);
        return size <= 0 ? -EPIPE : -EMFILE;
    }
    *ret_sockets = (struct handover_sockets){fds[0], fds[1]};
    return 0;
}

/* Receives a message of this size, and the descriptors that come with it. */
static int receive_one(int setup, void *message, size_t size, int ret_fds[TRANSPORT_MAX_FDS]) {
    long length = transport_receive(setup, message, size, ret_fds);
    if (length != (long)size) {
        close_fd(&ret_fds[0]);
        close_fd(&ret_fds[1]);
        return length <= 0 ? -EPIPE : -EPROTO;
    }
    return 0;
}

int handover_receive_program(struct arena *arena, int setup, struct handed_program *ret_program) {
    int fds[TRANSPORT_MAX_FDS];
    int result = receive_one(setup, &(char){0}, 1, fds);
    if (result < 0) {
        return result;
    }
    AUTO_FD int file = fds[0];
    AUTO_FD int folder = fds[1];
    char *bytes = NULL;
    size_t length = 0;
    result = file_read_fd(arena, file, MAX_PROGRAM_BYTES, &bytes, &length);
    if (result < 0 || (folder >= 0 && fchdir(folder) < 0)) {
        return result < 0 ? result : -errno;
    }
    *ret_program =
        (struct handed_program){strings_of(arena, 'p', bytes, length)[0],
                                strings_of(arena, 'a', bytes, length), strings_of(arena, 'e', bytes, length)};
    return 0;
}

struct arrival {
    int fd;
    int number;
};

/* If `*fd` has this number, gives it another. */
static int make_way(int *fd, int number) {
    if (*fd == number) {
        *fd = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    }
    return *fd < 0 ? -errno : 0;
}

static int renumber(struct arrival *arrivals, size_t count, int *kept) {
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        result = make_way(kept, arrivals[i].number);
        for (size_t j = i; result == 0 && j < count; j++) {
            result = make_way(&arrivals[j].fd, arrivals[i].number);
        }
        if (result == 0 && dup2(arrivals[i].fd, arrivals[i].number) < 0) {
            result = -errno;
        }
        close(arrivals[i].fd);
    }
    return result;
}

int handover_receive_process(struct arena *arena, int setup, int *kept, struct handed_state *ret_state) {
    struct arrival *arrivals = NULL;
    size_t count = 0;
    struct process_message message = {0};
    int fds[TRANSPORT_MAX_FDS];
    int result = 0;
    while (result == 0 && (result = receive_one(setup, &message, sizeof message, fds)) == 0) {
        close_fd(&fds[1]);
        if (message.number == NUMBER_OF_LAST) {
            close_fd(&fds[0]);
            break;
        }
        ARENA_PUSH(arena, arrivals, count, (struct arrival){fds[0], message.number});
        result = fds[0] < 0 ? -EPROTO : count > MAX_DESCRIPTORS ? -EMFILE : 0;
    }
    close(setup);
    if (result < 0) {
        return result;
    }
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) {
        fcntl(standard, F_SETFD, FD_CLOEXEC); /* unless one arrives for it, the program finds it closed */
    }
    *ret_state = message.state;
    return renumber(arrivals, count, kept);
}
