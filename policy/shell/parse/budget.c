#include "policy/shell/parse/limits.h"
#include "policy/shell/parse/syntax.h"

/* Nested text is copied once for each level around it, so a long text may nest less than a short one. */
enum { BYTES_PER_BYTE = 32, SPARE_BYTES = 4 << 20 };

struct budget budget_for(size_t length) {
    return (struct budget){.bytes = BYTES_PER_BYTE * length + SPARE_BYTES};
}

bool budget_spend(struct budget *budget, size_t bytes) {
    if (bytes > budget->bytes) {
        budget->exceeded = true;
    } else {
        budget->bytes -= bytes;
    }
    return !budget->exceeded;
}

bool budget_count_word(struct budget *budget) {
    budget->exceeded |= ++budget->words > SHELL_MAX_WORDS;
    return !budget->exceeded;
}

bool budget_enter(struct budget *budget) {
    if (++budget->depth > SHELL_MAX_DEPTH) {
        budget->exceeded = true;
    }
    return !budget->exceeded;
}

void budget_leave(struct budget *budget) {
    budget->depth--;
}
