/*
 * A prompt, its reply, and their JSON and text forms. A prompt holds one or more asks: decisions that the
 * policy left to the user.
 */
#pragma once

#include <sys/types.h>

#include "policy/base/json.h"
#include "policy/decide/judge/judge.h"
#include "policy/decide/offer.h"
#include "supervisor/prompt/deadline.h"

struct ask {
    struct decision decision;
    struct unit unit; /* what a lasting answer grants */
    bool whole;       /* the ask is for all of the unit, so any answer covers that for this run */
    bool tree;        /* a directory or glob: allowing it once also allows what it holds */
    bool covered;     /* an earlier approval covers it, so it is neither shown nor granted again */
};

struct prompt {
    struct ask *asks;
    size_t count;
    const char *command; /* the typed text, or a tool call in words */
    const char *const *argv;
    pid_t pid;
    const char *project;
    const char *cwd;
    bool offers_rest; /* the run has prompted often enough to offer one answer for all that is left */
};

enum reply_kind {
    REPLY_DENY,
    REPLY_DENY_REST, /* and all further asks of this run */
    REPLY_NOBODY,
    REPLY_EXPIRED,
    REPLY_CANCELLED, /* the answer was no longer needed */
    REPLY_FAILED,
    REPLY_ALLOW,      /* this one and those below it approve */
    REPLY_ALLOW_REST, /* and all further asks of this run, except those of guards */
    REPLY_SESSION,
    REPLY_ALWAYS,
    REPLY_EVERYWHERE,
    REPLY_REMEMBERED,
    REPLY_AUTO,
};

struct reply {
    enum reply_kind kind;
    char reason[512];
};

/* Something that can put a prompt to a human. */
struct responder {
    struct reply (*ask)(void *context, struct prompt *prompt, const struct deadline *deadline);
    void *context;
};

/* The answers that a dialog offers. */
struct choice {
    const char *label;
    enum reply_kind kind;
    char letter;
    bool wants_reason;
};

enum { CHOICE_COUNT = 8 };
extern const struct choice CHOICES[CHOICE_COUNT];

/* Whether a dialog shows this choice for this prompt. */
bool prompt_offers(const struct prompt *prompt, const struct choice *choice);
bool ask_is_guard(const struct ask *ask);
/* A key that is equal for two asks if one answer decides both. */
const char *ask_key(struct arena *arena, const struct ask *ask);
/* The next open ask from *index on, or NULL. An ask is open unless it is `covered`. Moves *index past it. */
struct ask *prompt_next_open(const struct prompt *prompt, size_t *index);
struct ask *prompt_first_open(const struct prompt *prompt);
/* Whether two prompts would show the same command and the same asks. */
bool prompt_equal(const struct prompt *one, const struct prompt *other);
/* The line that an asker gets. It lists the open asks, of which there must be one. */
cJSON *prompt_to_json(const struct prompt *prompt);
/* The inverse. Strings stay in `json`. Returns 0 or -EINVAL. */
int prompt_from_json(struct arena *arena, const cJSON *json, struct prompt *prompt);

bool reply_allows(enum reply_kind kind);
/* Whether the reply approves the prompt's grants, and not just its values. */
bool reply_grants(enum reply_kind kind);
const char *reply_word(enum reply_kind kind);
/* The inverse, with a reason that may be NULL. An unknown word fails. */
struct reply reply_from_word(const char *word, const char *reason);
/* What a human's program says: the word of one of the choices, and after a denial any reason. Anything else
 * fails. */
struct reply reply_from_line(const char *line);
/* The reply for a wait that ended with -errno; `who` was waited for. */
struct reply reply_from_error(int error, const char *who);
__attribute__((format(printf, 1, 2))) struct reply reply_failure(const char *format, ...);
