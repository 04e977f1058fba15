/*
 * One surface's answer about one value: the step that every judge_* is built on. Untrusted projects, yolo,
 * `commands` scopes and saved approvals are applied here, once, for all surfaces.
 */
#pragma once

#include "policy/decide/judge/judge.h"

/* Which rules may decide. Leaving some out never gives a stricter answer than all of them do. */
enum reach {
    REACH_DEFAULT,  /* all, and the default if none matches */
    REACH_RULES,    /* all, but not the default */
    REACH_SPECIFIC, /* no catch-all and no default */
    REACH_NAMED,    /* no catch-all, no default and no pattern that starts with a wildcard */
};

struct subject {
    const char *surface;
    unsigned access;   /* one bit, or none */
    const char *value; /* what the decision reports and what an approval must cover */
    /* NULL-terminated. The last rule that matches any of these decides. NULL stands for `value` alone. */
    const char *const *spellings;
    /*
     * NULL or NULL-terminated. These only tighten: the last rule that matches one of them counts if it is
     * not a catch-all, is stricter than the deciding rule and comes after it.
     */
    const char *const *suspects;
    enum reach reach;
    bool running; /* the value is a file that a process uses, not a typed path */
};

/* Fills `ret_decision`. Returns false, with a decision to allow, if nothing within reach applies. */
bool surface_decide(const struct judge *judge, const struct subject *subject, struct decision *ret_decision);
/* surface_decide, adding the decision to the ruling if there is one. */
void surface_judge(const struct judge *judge, const struct subject *subject, struct ruling *ruling);

/*
 * A floor is an ask that holds whatever the rules allow, as for `sudo`. This adds a decision to the ruling
 * with one: an ask that has `floor` as its pattern, which only yolo and an exact approval lift. It replaces
 * an allow and goes beside an ask.
 */
void surface_floor(const struct judge *judge, const char *floor, const struct decision *decision,
                   struct ruling *ruling);

/* Turns an ask that a saved approval covers into an allow. */
void surface_apply_approvals(const struct judge *judge, struct decision *decision);

/* Whether a known surface without directions has any rule other than a catch-all. */
bool surface_has_specific(const struct judge *judge, const char *surface);
/* Whether the subject is allowed by a trusted rule that spells out its first `anchor` bytes. */
bool surface_allows_by_name(const struct judge *judge, const struct subject *subject, size_t anchor);
/* Whether an ask or deny rule of `path`, other than a catch-all, matches a word as it stands. */
bool surface_names_word(const struct judge *judge, const char *word);
