#include "supervisor/monitor/search/moves.h"

#include <unistd.h>

#include "supervisor/kernel/clock.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/search/claims.h"

enum { LONGEST_WAIT_MS = 2000, PAUSE_US = 1000 };

int search_make_way(struct call *call, const struct target *from, const struct target *to) {
    if (!S_ISDIR(from->info.stx_mode) &&
        permit_weigh(call, from, ACCESS_READ).ruling.deciding.action == ACTION_ALLOW) {
        return 0;
    }
    struct claims claims = claims_open(call->plan->places, CLAIM_TO_MOVE);
    bool is_claimed = call_own(call, claims.file) >= 0 && claims_add(&claims, call->arena, to->real) &&
                      (from->real[0] != '/' || claims_add(&claims, call->arena, from->real));
    for (long deadline = now_ms() + LONGEST_WAIT_MS; is_claimed && now_ms() < deadline; usleep(PAUSE_US)) {
        if (!claims_are_contested(&claims)) {
            return 0;
        }
    }
    call_refuse(call, arena_printf(call->arena, "moving %s", from->real),
                is_claimed ? "another command is in the middle of a search there, and may have been stopped"
                           : arena_printf(call->arena, "cannot lock %s", call->plan->places->rename_locks),
                false);
    return is_claimed ? -EBUSY : -EACCES;
}
