/* What the written rules and the guards say about a file. Only decide_file turns that into an answer. */
#pragma once

#include "policy/decide/files/facts.h"
#include "policy/decide/judge/surface.h"
#include "policy/knowledge/guards/guards.h"

/* One each from `path`, `external_directory` and the guards, where they have something to say. */
struct file_decisions {
    struct decision items[3];
    size_t count;
};

/* For one access. A file `in_baseline` is bound only by the guards and by rules that spell out its folder. */
void file_rules_consult(const struct judge *judge, const struct file_facts *facts, unsigned access,
                        bool in_baseline, struct file_decisions *ret_decisions);
/* Whether a guard covers one access to a real path, even one that yields to a rule. */
bool file_is_guarded(const struct judge *judge, const char *real, unsigned access);
/* A guard's decision, unless `guard` is NULL or gives way to a rule that names the path. */
bool file_guard_decides(const struct judge *judge, const struct guard *guard, const struct file_facts *facts,
                        unsigned access, struct decision *ret_decision);
/* Whether `external_directory` applies to the file. */
bool file_is_external(const struct places *places, const struct file_facts *facts);
/* The file under all the names that a surface's rules may know it by. */
struct subject file_subject(struct arena *arena, const struct file_facts *facts, const char *surface);
