#include "supervisor/kernel/apart.h"

#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/arena.h"

static struct apart children[16];

struct apart *apart_take(void) {
    for (struct apart *apart = children; apart < children + COUNT(children); apart++) {
        if (!atomic_exchange(&apart->taken, true)) {
            apart->ended = eventfd(0, EFD_CLOEXEC);
            apart->taken = apart->ended >= 0;
            return apart->ended >= 0 ? apart : NULL;
        }
    }
    return NULL;
}

void apart_give_back(struct apart *apart) {
    close(apart->ended);
    apart->taken = false;
}

void apart_note_status(pid_t pid, int wait_status) {
    for (struct apart *apart = children; apart < children + COUNT(children); apart++) {
        if (apart->pid == pid && (WIFEXITED(wait_status) || WIFSIGNALED(wait_status))) {
            int ended = apart->ended;
            apart->wait_status = wait_status;
            apart->pid = 0;
            eventfd_write(ended, 1);
        }
    }
}

bool apart_any(void) {
    for (size_t i = 0; i < COUNT(children); i++) {
        if (children[i].pid) {
            return true;
        }
    }
    return false;
}

bool apart_has(pid_t pid) {
    for (size_t i = 0; i < COUNT(children); i++) {
        if (children[i].pid == pid) {
            return true;
        }
    }
    return false;
}
