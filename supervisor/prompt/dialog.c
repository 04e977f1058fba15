#include "supervisor/prompt/dialog.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/prompt/describe.h"

enum { KEY_INTERRUPT = 3, KEY_END = 4, KEY_ESCAPE = 27, KEY_DELETE = 127 };
enum {
    TYPE_AHEAD_MS = 400,    /* keys that arrive this soon after a prompt were meant for something else */
    TYPING_PAUSE_MS = 1000, /* and so are all that follow them, up to a pause this long */
    SEQUENCE_MS = 50,
    LONGEST_ENTRY = 500,
};

struct dialog {
    int fd;
    const struct deadline *deadline;
};

static void show(const struct dialog *dialog, const char *text) {
    file_write_all(dialog->fd, text, strlen(text));
}

static int read_byte(int fd, const struct deadline *deadline) {
    unsigned char byte = 0;
    ssize_t size = 0;
    do {
        int result = deadline_wait(deadline, fd, POLLIN);
        if (result < 0) {
            return result;
        }
        size = read(fd, &byte, 1);
    } while (size < 0 && (errno == EAGAIN || errno == EINTR));
    return size == 1 ? byte : -ENODATA;
}

static bool has_input(const struct dialog *dialog) {
    return poll(&(struct pollfd){dialog->fd, POLLIN, 0}, 1, 0) > 0;
}

/* Drops input until there is a gap in it, so that no tail of a terminal's report is taken for keys. */
static int drop_burst(const struct dialog *dialog) {
    for (;;) {
        int result = deadline_sleep(dialog->deadline, SEQUENCE_MS);
        if (result < 0 || !has_input(dialog)) {
            return result;
        }
        if (tcflush(dialog->fd, TCIFLUSH) < 0) {
            return -ENODATA;
        }
    }
}

/*
 * Reads what follows an escape. The command may have turned on mouse or key reports, or have asked the
 * terminal a question, and none of that is an answer. Returns the key that it stands for, 0 or -errno.
 */
static int read_sequence(const struct dialog *dialog) {
    struct deadline brief = deadline_within(dialog->deadline, SEQUENCE_MS);
    int kind = read_byte(dialog->fd, &brief);
    char body[32] = "";
    int byte = kind == '[' || kind == 'O' ? 0 : -1;
    for (size_t length = 0; byte >= 0 && byte < '@'; length++) {
        byte = read_byte(dialog->fd, &brief);
        if (length + 1 < sizeof body) {
            body[length] = (char)byte;
        }
    }
    /*
     * A control string may hold text of the command's choice, even a false terminator, and an old-style
     * mouse report ("M") is followed by raw bytes. Neither can be parsed to its end, so drop all that
     * arrives with it. The same goes for pasted text ("200~"), in which a line may be one letter.
     */
    if (byte < 0 || word_in(body, "M 200~")) {
        return drop_burst(dialog);
    }
    /* Ctrl-C in the kitty and xterm keyboard protocols. */
    return word_in(body, "99;5u 99;5:1u 27;5;99~") ? KEY_INTERRUPT : 0;
}

static int read_key(const struct dialog *dialog) {
    int key = read_byte(dialog->fd, dialog->deadline);
    return key == KEY_ESCAPE ? read_sequence(dialog) : key;
}

/*
 * Drops keys until the user has stopped typing, so that the last letter of a message to the agent and its
 * Enter are not taken for an answer. Returns 0, -EINTR for Ctrl-C, or why the wait ended.
 */
static int await_pause(const struct dialog *dialog) {
    for (long until = now_ms() + TYPE_AHEAD_MS;;) {
        const struct deadline pause = deadline_within(dialog->deadline, until - now_ms());
        int result = deadline_wait(&pause, dialog->fd, POLLIN);
        if (result < 0 && (result != -ETIMEDOUT || !has_input(dialog))) {
            return result == -ETIMEDOUT ? 0 : result;
        }
        int key = read_key(dialog);
        if (key < 0 || key == KEY_INTERRUPT) {
            return key < 0 ? key : -EINTR;
        }
        until = key ? now_ms() + TYPING_PAUSE_MS : until; /* a mouse that moves is not typing */
    }
}

static void erase_character(const struct dialog *dialog, struct text *entry) {
    if (entry->length) {
        while (--entry->length && (entry->data[entry->length] & 0xc0) == 0x80) {
        }
        entry->data[entry->length] = '\0';
        show(dialog, "\b \b");
    }
}

/* Returns 0, -EINTR for Ctrl-C, or why the wait ended. */
static int read_entry(const struct dialog *dialog, struct text *entry) {
    text_clear(entry);
    for (;;) {
        int key = read_key(dialog);
        if (key < 0 || key == KEY_INTERRUPT || key == KEY_END || key == '\r' || key == '\n') {
            show(dialog, "\n");
            return key < 0 ? key : key == KEY_INTERRUPT ? -EINTR : key == KEY_END ? -ENODATA : 0;
        }
        if (key == KEY_DELETE || key == '\b') {
            erase_character(dialog, entry);
        } else if (key >= ' ' && entry->length < LONGEST_ENTRY) {
            char typed[] = {(char)key, '\0'};
            text_add(entry, typed);
            show(dialog, typed);
        }
    }
}

static const struct choice *find_choice(const struct prompt *prompt, const char *entry) {
    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        const struct choice *choice = &CHOICES[i];
        if (strcasecmp(entry, (char[]){choice->letter, '\0'}) == 0 ||
            strcasecmp(entry, reply_word(choice->kind)) == 0) {
            return prompt_offers(prompt, choice) ? choice : NULL;
        }
    }
    return strcasecmp(entry, "yes") == 0 || strcasecmp(entry, "no") == 0
               ? find_choice(prompt, (char[]){*entry, '\0'})
               : NULL;
}

static void show_prompt(const struct dialog *dialog, const struct prompt *prompt) {
    struct text text = {0};
    /*
     * Undo what the command could hide the prompt with: an open control string, held-back drawing, a
     * scrolling region, lines that do not wrap, colours and character sets.
     */
    text_add(&text, "\030\033[?2026l\0337\033[r\0338\033[?7h\033[0m\033(B\017\n\033[J\a");
    prompt_describe(&text, prompt);
    text_add(&text, "\n\n");
    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        if (prompt_offers(prompt, &CHOICES[i])) {
            text_addf(&text, "  \033[1m%c\033[0m  %s\n", CHOICES[i].letter, CHOICES[i].label);
        }
    }
    show(dialog, text_string(&text));
    text_free(&text);
}

static int read_reply(const struct dialog *dialog, const struct prompt *prompt, struct text *entry,
                      struct reply *reply) {
    int result = await_pause(dialog);
    const struct choice *choice = NULL;
    while (result == 0 && !choice) {
        show(dialog, "Type a letter, then Enter: ");
        result = read_entry(dialog, entry);
        choice = find_choice(prompt, text_string(entry));
        result = result == 0 && !choice ? await_pause(dialog) : result;
    }
    if (result != 0) {
        return result;
    }
    if (choice->wants_reason) {
        show(dialog, "Reason: ");
        result = read_entry(dialog, entry);
    }
    *reply = reply_from_word(reply_word(choice->kind), choice->wants_reason ? text_string(entry) : NULL);
    return result;
}

struct reply dialog_run(int fd, const struct prompt *prompt, const struct deadline *deadline,
                        bool *ret_interrupted) {
    const struct dialog dialog = {fd, deadline};
    show_prompt(&dialog, prompt);
    struct text entry = {0};
    struct reply reply = {.kind = REPLY_DENY};
    int result = read_reply(&dialog, prompt, &entry, &reply);
    text_free(&entry);
    *ret_interrupted = result == -EINTR;
    if (result == -ETIMEDOUT || result == -ECANCELED) {
        show(&dialog, "permwrap: the prompt expired or was withdrawn; nothing was allowed\n");
        return reply_from_error(result, "the terminal");
    }
    return reply;
}
