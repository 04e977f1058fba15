#include "supervisor/masks/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/confine.h"
#include "supervisor/kernel/inherited.h"
#include "supervisor/masks/opened_files.h"
#include "supervisor/masks/stream.h"

/* A pipe or a terminal is empty after fewer reads than the most, unless a background job keeps filling it. */
enum { PAUSE_MS = 25, READ_SIZE = 16 << 10, MOST_LAST_READS = 128 };
/* A terminal hands over a longer text in pieces of a few KiB. */
enum { LONGEST_TYPED = 512, MOST_KEYS = 1 << 20 };
enum { WATCH_CONTROL = RELAYED_STREAMS, WATCH_KEYS, WATCH_RESIZES, WATCHED };

struct relay {
    struct relay_plan plan;
    struct masks *masks;
    struct mask_stream streams[RELAYED_STREAMS];
    struct text masked;
    bool takes_keys;
    int resizes;
    struct text keys; /* typed, and not yet taken by the command's terminal */
};

/* The agent's end may be non-blocking. */
static bool write_out(int fd, const struct text *text) {
    for (size_t done = 0; done < text->length;) {
        ssize_t size = write(fd, text->data + done, text->length - done);
        if (size < 0 && (errno != EAGAIN || poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1) < 0)) {
            return false;
        }
        done += size < 0 ? 0 : (size_t)size;
    }
    return true;
}

static void release(struct relay *relay, int index, enum release what) {
    text_clear(&relay->masked);
    mask_stream_release(relay->masks, &relay->streams[index], what, &relay->masked);
    if (!write_out(STDOUT_FILENO + index, &relay->masked)) {
        close_fd(&relay->plan.sources[index]); /* so the command learns that nobody reads */
    }
}

/* Returns whether there may be more to read at once. */
static bool pass_output(struct relay *relay, int index) {
    int *source = &relay->plan.sources[index];
    ssize_t size = *source < 0 ? 0 : file_read_more(*source, &relay->streams[index].held, READ_SIZE);
    if (size > 0) {
        opened_files_learn(relay->masks);
        release(relay, index, RELEASE_LINES);
    } else if (size != -EAGAIN) {
        release(relay, index, RELEASE_ALL);
        close_fd(source);
    }
    return size > 0;
}

/* Reads all that the agent has sent at one time, since half of a text must not be typed without the rest. */
static void read_keys(struct relay *relay) {
    struct text *keys = &relay->keys;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    ssize_t size = 0;
    do {
        size = file_read_more(STDIN_FILENO, keys, READ_SIZE);
    } while (size > 0 && keys->length < MOST_KEYS &&
             poll(&input, 1, keys->length > LONGEST_TYPED ? PAUSE_MS : 0) > 0);
    if (size <= 0 && size != -EAGAIN) { /* the agent has hung up */
        close_fd(&relay->plan.sources[0]);
    }
    /* Codex types into a running command without calling a hook. */
    if (memmem(keys->data, keys->length, MODEL_MASK_WORD, strlen(MODEL_MASK_WORD))) {
        text_clear(keys);
        text_add(keys, "\r\npermwrap: none of that input was passed on, since it holds " MODEL_MASK
                       ": " MODEL_MASK_ADVICE "\r\n");
        write_out(STDOUT_FILENO, keys);
        text_clear(keys);
    }
}

static void pass_keys(struct relay *relay) {
    struct text *keys = &relay->keys;
    ssize_t size = keys->length ? write(relay->plan.sources[0], keys->data, keys->length) : 0;
    if (size > 0) {
        keys->length -= (size_t)size;
        memmove(keys->data, keys->data + size, keys->length + 1);
    }
}

static void pass_size(const struct relay *relay) {
    struct signalfd_siginfo info;
    struct winsize size;
    if (read(relay->resizes, &info, sizeof info) > 0 && ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0) {
        ioctl(relay->plan.sources[0], TIOCSWINSZ, &size);
    }
}

static bool has_sources(const struct relay *relay) {
    return relay->plan.sources[0] >= 0 || relay->plan.sources[1] >= 0;
}

static void catch_up(struct relay *relay) {
    for (int index = 0; index < RELAYED_STREAMS; index++) {
        for (int reads = 0; reads < MOST_LAST_READS && pass_output(relay, index);) {
            reads++;
        }
        release(relay, index, RELEASE_ALL);
    }
    relay->takes_keys = false;
    bool may_remain = true; /* also if the front has been killed */
    ssize_t size = read(relay->plan.control, &may_remain, sizeof may_remain);
    if (!may_remain || !has_sources(relay) || (size > 0 && write(relay->plan.control, "", 1) < 0)) {
        /* An exit closes these only after it has freed the memory, and the agent is waiting. */
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        close(relay->plan.control);
        _exit(0);
    }
    close_fd(&relay->plan.control);
}

/* Waits for one round of events. `has_paused` tells that nothing has come since the last pause was handled.
 */
static void relay_once(struct relay *relay, bool *has_paused) {
    const struct relay_plan *plan = &relay->plan;
    struct pollfd watched[WATCHED] = {
        {.fd = plan->sources[0], .events = (short)(POLLIN | (relay->keys.length ? POLLOUT : 0))},
        {.fd = plan->sources[1], .events = POLLIN},
        [WATCH_CONTROL] = {.fd = plan->control, .events = POLLIN},
        [WATCH_KEYS] = {.fd = relay->takes_keys && !relay->keys.length ? STDIN_FILENO : -1, .events = POLLIN},
        [WATCH_RESIZES] = {.fd = relay->resizes, .events = POLLIN}};
    bool holds = relay->streams[0].held.length || relay->streams[1].held.length;
    *has_paused = poll(watched, WATCHED, holds && !*has_paused ? PAUSE_MS : -1) == 0;
    for (int index = 0; index < RELAYED_STREAMS; index++) {
        if (*has_paused) {
            /* On a terminal a prompt must show. Elsewhere a buffer has filled, perhaps in the middle of a
             * word. */
            release(relay, index, plan->is_terminal && index == 0 ? RELEASE_ALL : RELEASE_WORDS);
        } else if (watched[index].revents & ~POLLOUT) {
            pass_output(relay, index);
        }
    }
    if (watched[WATCH_KEYS].revents) {
        read_keys(relay);
    }
    pass_keys(relay);
    if (watched[WATCH_RESIZES].revents) {
        pass_size(relay);
    }
    if (watched[WATCH_CONTROL].revents) {
        catch_up(relay);
    }
}

/* Whoever waits for the end of another of the front's descriptors must not wait for this process. */
static void close_others(const struct relay_plan *plan) {
    int last = plan->control > plan->opened_files ? plan->control : plan->opened_files;
    for (int index = 0; index < RELAYED_STREAMS; index++) {
        last = plan->sources[index] > last ? plan->sources[index] : last;
    }
    for (int fd = STDERR_FILENO + 1; fd < last; fd++) {
        if (fd != plan->control && fd != plan->opened_files && fd != plan->sources[0] &&
            fd != plan->sources[1]) {
            close(fd);
        }
    }
    closefrom(last + 1);
}

_Noreturn void relay_run(const struct relay_plan *plan) {
    static struct relay relay;
    relay = (struct relay){.plan = *plan, .takes_keys = plan->is_terminal, .resizes = -1};
    close_others(plan);
    if (plan->is_terminal) {
        sigset_t resized;
        sigemptyset(&resized);
        sigaddset(&resized, SIGWINCH);
        relay.resizes = signalfd(-1, &resized, SFD_NONBLOCK);
    } else {
        /* Agents kill the process group at a timeout, and then want all that was written until then. */
        setpgid(0, 0);
        inherited_silence(STDIN_FILENO);
    }
    relay.masks = masks_load(plan->policy, plan->environment);
    confine_parser(PARSER_RELAY); /* if a step fails, masks are still better than none */
    for (bool has_paused = false; has_sources(&relay);) {
        relay_once(&relay, &has_paused);
    }
    _exit(0);
}
