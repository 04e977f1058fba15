#include "supervisor/kernel/redirect.h"

#include <elf.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "supervisor/kernel/process.h"

/* A function may keep data in the red zone, just below the stack pointer. */
enum { RED_ZONE = 128, STACK_ALIGNMENT = 16 };
enum { QUICK_LOOKS = 50, MOST_LOOKS = 100000, LOOK_EVERY_US = 100 };

struct call_registers {
    unsigned long long *number;
    unsigned long long *args[3];
    unsigned long long stack;
};

static struct call_registers name_registers(struct user_regs_struct *all) {
#if defined(__aarch64__)
    return (struct call_registers){&all->regs[8], {&all->regs[0], &all->regs[1], &all->regs[2]}, all->sp};
#else
    return (struct call_registers){&all->orig_rax, {&all->rdi, &all->rsi, &all->rdx}, all->rsp};
#endif
}

static int trace(int request, pid_t tid, long address, void *data) {
    return syscall(SYS_ptrace, request, tid, address, data) < 0 ? -errno : 0;
}

int redirect_begin(pid_t tid) {
    int result = trace(PTRACE_SEIZE, tid, 0, NULL);
    return result < 0 ? result : trace(PTRACE_INTERRUPT, tid, 0, NULL);
}

/* The supervisor's first thread collects every report of wait(2), so this looks until the request works. */
static int await_registers(pid_t tid, struct iovec *registers) {
    for (int look = 0; look < MOST_LOOKS; look++) {
        int result = trace(PTRACE_GETREGSET, tid, NT_PRSTATUS, registers);
        struct process_stat info;
        if (result != -ESRCH) {
            return result;
        }
        if (look < QUICK_LOOKS) {
            sched_yield();
        } else if (process_stat(tid, &info) < 0 || info.state == 'Z') {
            return -ESRCH;
        } else {
            usleep(LOOK_EVERY_US);
        }
    }
    return -ETIMEDOUT;
}

/* Puts the new arguments on the free part of the thread's stack, and points the registers at them. */
static int write_arguments(pid_t tid, const struct call_registers *call, const char *file,
                           const char *const argv[2]) {
    const char *strings[] = {argv[0], argv[1], file};
    uint64_t list[3] = {0};
    size_t offsets[COUNT(strings)];
    struct text block = {0};
    text_add_bytes(&block, (const char *)list, sizeof list);
    for (size_t i = 0; i < COUNT(strings); i++) {
        offsets[i] = block.length;
        text_add_bytes(&block, strings[i], strlen(strings[i]) + 1);
    }
    uint64_t start = (call->stack - RED_ZONE - block.length) & ~(uint64_t)(STACK_ALIGNMENT - 1);
    list[0] = start + offsets[0];
    list[1] = start + offsets[1];
    memcpy(block.data, list, sizeof list);
    int result = process_write(tid, start, block.data, block.length);
    text_free(&block);
    *call->number = SYS_execve;
    *call->args[0] = start + offsets[2];
    *call->args[1] = start;
    *call->args[2] = start + 2 * sizeof *list; /* the end of argv is an empty list too */
    return result;
}

int redirect_finish(pid_t tid, int number, const uint64_t args[6], const char *file,
                    const char *const argv[2]) {
    struct user_regs_struct all = {0};
    struct iovec registers = {&all, sizeof all};
    int result = await_registers(tid, &registers);
    const struct call_registers call = name_registers(&all);
    if (result == 0 &&
        (*call.number != (unsigned)number || *call.args[0] != args[0] || *call.args[1] != args[1])) {
        result = -EAGAIN;
    }
    result = result < 0 ? result : write_arguments(tid, &call, file, argv);
    result = result < 0 ? result : trace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &registers);
    if (result < 0 && result != -EAGAIN && result != -ESRCH) {
        kill(tid, SIGKILL);
    }
    trace(PTRACE_DETACH, tid, 0, NULL);
    return result;
}
