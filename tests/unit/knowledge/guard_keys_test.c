/* Keys only save time: guards_find must say what a look at every guard says. */
#include <criterion/criterion.h>

#include "policy/knowledge/guards/guard_match.h"
#include "tests/unit/policy/scratch.h"

enum { ROUNDS = 20000, MOST_NAMES = 4 };

TestSuite(guard_keys, .init = scratch_start, .fini = scratch_end);

static bool any_guard_covers(struct guards *guards, const char *real) {
    const struct guard_query query = guard_query_for(guards_places(guards), real);
    const struct guard *guard = guards_first(guards, ACCESS_WRITE);
    while (guard && !((guard->access & ACCESS_WRITE) && guard_match(guard, &query))) {
        guard = guard->next;
    }
    return guard != NULL;
}

/* The end of a guard's own path, with a letter for each wildcard, or an everyday name. */
static const char *random_part(const struct guard *const *all, size_t count, unsigned *seed) {
    static const char *const plain[] = {"a", "ab", "src", "lib", "x.code-workspace", "node_modules", "b.1"};
    if (rand_r(seed) % 2) {
        return plain[(size_t)rand_r(seed) % COUNT(plain)];
    }
    const char *path = all[(size_t)rand_r(seed) % count]->path;
    char *part = arena_strdup(&scratch.arena, path[0] == '/' ? path_basename(path) : path);
    for (char *at = part; (at = strpbrk(at, "*?"));) {
        *at = 'a';
    }
    return part;
}

Test(guard_keys, random_paths_get_the_answer_of_a_full_search) {
    struct guards *guards = policy_guards(scratch_judge("{}").policy);
    guards_add(guards, GUARD_SCRIPT, GUARD_TREE, scratch_path("home/project/ab"));
    guards_add(guards, GUARD_SCRIPT, GUARD_ENTRY, scratch_path("home/project/src/lib"));
    guards_add(guards, GUARD_SCRIPT, GUARD_ROTATED, scratch_path("home/project/b"));
    const struct guard **all = NULL;
    size_t count = 0;
    for (const struct guard *guard = guards_first(guards, ACCESS_WRITE); guard; guard = guard->next) {
        ARENA_PUSH(&scratch.arena, all, count, guard);
    }
    unsigned seed = 1;
    int guarded = 0;
    for (int round = 0; count && round < ROUNDS; round++) {
        const char *real = scratch_path("home/project");
        for (int names = rand_r(&seed) % MOST_NAMES; names >= 0; names--) {
            real = path_join(&scratch.arena, real, random_part(all, count, &seed));
        }
        const bool is_found = guards_find(guards, real, ACCESS_WRITE) != NULL;
        if (is_found != any_guard_covers(guards, real)) {
            cr_assert_fail("%s", real);
        }
        guarded += is_found;
    }
    cr_expect(guarded > ROUNDS / 10 && guarded < ROUNDS - ROUNDS / 10);
}
