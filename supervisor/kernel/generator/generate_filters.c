/* Compiles the syscall table with libseccomp at build time, so that a run only has to install the result. */
#include <errno.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "supervisor/kernel/generator/parser_calls.h"
#include "supervisor/kernel/generator/searcher_calls.h"
#include "supervisor/kernel/syscalls.h"

#if defined(__x86_64__)
enum { LAST_OWN_NUMBER = 334 };
#elif defined(__aarch64__)
enum { LAST_OWN_NUMBER = 294 };
#else
#error "permwrap supports x86-64 and arm64"
#endif

enum { BINARY_TREE = 2 };

static void require(bool condition, const char *what, const char *name) {
    if (!condition) {
        fprintf(stderr, "generate_filters: %s: %s\n", what, name);
        exit(1);
    }
}

/* Negative if this architecture lacks the call. */
static int number_of(const struct syscall_row *row) {
    return row->number ? row->number : seccomp_syscall_resolve_name(row->name);
}

/* With no listener, a call passes if Landlock limits it. The shim gets the others done by the supervisor. */
static uint32_t action_without_listener(const struct syscall_row *row, unsigned variant) {
    enum operation operation = row->operation;
    bool changes_metadata = operation >= OP_CHMOD && operation <= OP_SET_FLAGS;
    bool signals_anyone = operation == OP_KILL && (variant & RUN_UNSCOPED);
    bool limits_anyone = strcmp(row->name, "prlimit64") == 0;
    bool refused = operation == OP_REFUSE || changes_metadata || signals_anyone || limits_anyone;
    return refused ? SCMP_ACT_ERRNO(EPERM) : SCMP_ACT_ALLOW;
}

static uint32_t action_of(const struct syscall_row *row, unsigned variant) {
    if ((variant & row->only) != row->only || (variant & row->unless)) {
        return SCMP_ACT_ALLOW;
    }
    if (row->operation == OP_FAIL) {
        return SCMP_ACT_ERRNO((unsigned)row->error);
    }
    return variant & RUN_PRELOAD ? action_without_listener(row, variant) : SCMP_ACT_NOTIFY;
}

static void add_row(scmp_filter_ctx filter, const struct syscall_row *row, unsigned variant) {
    uint32_t action = action_of(row, variant);
    if (action == SCMP_ACT_ALLOW || number_of(row) < 0) {
        return;
    }
    struct scmp_arg_cmp tests[COUNT(row->tests)];
    unsigned count = 0;
    for (; count < COUNT(row->tests) && row->tests[count].position; count++) {
        const struct argument_test *test = &row->tests[count];
        unsigned index = test->position - 1U;
        tests[count] = test->mask ? (struct scmp_arg_cmp){index, SCMP_CMP_MASKED_EQ, test->mask, test->value}
                                  : (struct scmp_arg_cmp){index, SCMP_CMP_NE, test->value, 0};
    }
    require(seccomp_rule_add_array(filter, action, number_of(row), count, tests) == 0, "cannot add",
            row->name);
}

static void print_instruction(const struct sock_filter *instruction) {
    printf("{%u,%u,%u,%uU},\n", instruction->code, instruction->jt, instruction->jf, instruction->k);
}

/* Ends the array, and releases the filter. */
static void print_code(scmp_filter_ctx filter) {
    int code = memfd_create("filter", MFD_CLOEXEC);
    require(code >= 0 && seccomp_export_bpf(filter, code) == 0 && lseek(code, 0, SEEK_SET) == 0,
            "cannot export", "the filter");
    for (struct sock_filter instruction; read(code, &instruction, sizeof instruction) > 0;) {
        print_instruction(&instruction);
    }
    puts("};");
    close(code);
    seccomp_release(filter);
}

/* Any other call fails with ENOSYS, which also makes glibc fall back from clone3 to clone. */
static void print_parser_filter(enum parser_kind parser) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    require(filter && parser_calls_allow(filter, parser) == 0, "cannot set up", "a parser's filter");
    printf("static const struct sock_filter PARSER_%u[] = {\n", parser);
    print_code(filter);
}

static void print_searcher_filter(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    require(filter && searcher_calls_allow(filter) == 0, "cannot set up", "a searcher's filter");
    puts("static const struct sock_filter SEARCHER[] = {");
    print_code(filter);
    puts("const struct compiled_filter SEARCHER_FILTER = {SEARCHER, sizeof SEARCHER / sizeof *SEARCHER};");
}

static void print_table(const char *name, const char *prefix, unsigned count) {
    printf("const struct compiled_filter %s[] = {\n", name);
    for (unsigned i = 0; i < count; i++) {
        printf("{%s_%u, sizeof %s_%u / sizeof(struct sock_filter)},\n", prefix, i, prefix, i);
    }
    puts("};");
}

static void print_filter(unsigned variant) {
    /* libseccomp has no ranges of numbers. Jumps are relative, so this can simply go in front. */
    static const struct sock_filter unreviewed[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_OWN_NUMBER, 0, 3),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, SYSCALL_FIRST_SHARED, 0, 1),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, SYSCALL_LAST_REVIEWED, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
    };
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    require(filter && seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)) == 0 &&
                seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE) == 0,
            "cannot set up", "libseccomp");
    for (size_t i = 0; i < SYSCALL_ROW_COUNT; i++) {
        add_row(filter, &SYSCALL_ROWS[i], variant);
    }

    printf("static const struct sock_filter FILTER_%u[] = {\n", variant);
    for (size_t i = 0; i < COUNT(unreviewed); i++) {
        print_instruction(&unreviewed[i]);
    }
    print_code(filter);
}

/* A call that nobody classified must stop the build, since the filter would pass it. */
static void check_classified(int number) {
    char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
    if (!name) {
        return;
    }
    int passed = 0;
    bool has_row = false;
    for (const char *const *list = PASSED_SYSCALLS; *list; list++) {
        passed += word_in(name, *list);
    }
    for (size_t i = 0; i < SYSCALL_ROW_COUNT; i++) {
        has_row |= number_of(&SYSCALL_ROWS[i]) == number;
    }
    require(passed + has_row == 1, "not classified exactly once", name);
    free(name);
}

int main(int argc, char **argv) {
    require(argc == 2 && freopen(argv[1], "w", stdout), "usage", "generate_filters OUTPUT.c");
    /* The filter is for the kernels that permwrap will meet, not for the one that builds it. */
    seccomp_api_set(6);
    for (int number = 0; number <= SYSCALL_LAST_REVIEWED; number++) {
        if (number <= LAST_OWN_NUMBER || number >= SYSCALL_FIRST_SHARED) {
            check_classified(number);
        }
    }
    puts("#include \"supervisor/kernel/filter.h\"");
    for (unsigned variant = 0; variant < RUN_VARIANTS; variant++) {
        print_filter(variant);
    }
    for (enum parser_kind parser = 0; parser < PARSERS; parser++) {
        print_parser_filter(parser);
    }
    print_searcher_filter();
    print_table("COMPILED_FILTERS", "FILTER", RUN_VARIANTS);
    print_table("PARSER_FILTERS", "PARSER", PARSERS);
    puts("const short SYSCALL_ROW_NUMBERS[] = {");
    for (size_t i = 0; i < SYSCALL_ROW_COUNT; i++) {
        require(number_of(&SYSCALL_ROWS[i]) != __NR_SCMP_ERROR, "unknown call", SYSCALL_ROWS[i].name);
        printf("%d,\n", number_of(&SYSCALL_ROWS[i]));
    }
    puts("};");
    return fflush(stdout) != 0;
}
