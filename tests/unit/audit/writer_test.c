#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/json.h"
#include "policy/shell/script.h"
#include "supervisor/audit/write/audit.h"
#include "supervisor/audit/write/logfile.h"

static struct arena arena;
static char folder[] = "/tmp/permwrap-audit-XXXXXX";
static struct places places = {.project = "/project", .has_project = true};
static struct settings settings = {.audit_max_bytes = 1 << 24, .audit_keep_files = 2};
static cJSON *records;

static void set_up(void) {
    cr_assert_not_null(mkdtemp(folder));
    places.log_file = arena_printf(&arena, "%s/state/audit.jsonl", folder);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void tear_down(void) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    cJSON_Delete(records);
    arena_free(&arena);
}

TestSuite(writer, .init = set_up, .fini = tear_down, .timeout = 60);

static struct audit *start(const char *syslog_socket) {
    struct audit *audit = NULL;
    struct error error;
    cr_assert_eq(audit_open_at(&places, &settings, syslog_socket, &audit, &error), 0, "%s", error.text);
    return audit;
}

static char *content(long generation) {
    struct text name = {0};
    char *text = NULL;
    file_read(&arena, logfile_name(&name, places.log_file, generation), 1 << 26, &text, NULL);
    text_free(&name);
    return text;
}

/* Loads every generation, oldest first, and returns the number of lines that are not JSON. */
static int load(void) {
    int bad = 0;
    records = cJSON_CreateArray();
    for (long generation = settings.audit_keep_files; generation >= 0; generation--) {
        for (char *rest = content(generation); rest && *rest;) {
            bad += !cJSON_AddItemToArray(records, cJSON_ParseWithOpts(strsep(&rest, "\n"), NULL, true));
        }
    }
    return bad;
}

static int number(const cJSON *object, const char *key) {
    return (int)cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
}

Test(writer, records_hold_their_fields_and_no_secret) {
    struct audit *audit = start(NULL);
    struct decision decision = {ACTION_ASK, ACCESS_READ, "path",
                                "/a\xff\n", "*.env",     .origin = ORIGIN_GLOBAL};
    const struct shell_script *script = shell_read(&arena, "cd ./x; git status --password a/b");
    audit_write(audit, &(struct audit_record){.event = EVENT_RUN, .value = "TOKEN=dummy123 x", .pid = 5});
    audit_write(audit,
                &(struct audit_record){.event = EVENT_EXEC, .argv = (const char *[]){"x", "dummy123", NULL}});
    audit_write(audit, &(struct audit_record){.event = EVENT_FILE, .decision = &decision, .answer = "deny"});
    audit_script(audit, 7, script);
    audit_write(audit, &(struct audit_record){.event = EVENT_EXIT});
    audit_close(audit);
    static const char *const expected[] = {
        "\"event\":\"run\",\"version\":1,\"project\":\"/project\",\"pid\":5,\"value\":\"TOKEN=*** x\"}\n",
        "\"event\":\"exec\",\"argv\":[\"x\",\"***\"]}\n",
        ("\"value\":\"/a\\\\xff\\n\",\"access\":\"read\",\"action\":\"ask\",\"surface\":\"path\","
         "\"pattern\":\"*.env\",\"origin\":\"global\",\"answer\":\"deny\"}\n"),
        "\"event\":\"command\",\"pid\":7,\"argv\":[\"cd\",\"./x\"],\"value\":\"cd ./x\",",
        "\"paths\":[\"./x\",\"***\"]}\n",
        "\"event\":\"exit\",\"status\":0,\"duration_ms\":"};
    for (size_t i = 0; i < COUNT(expected); i++) {
        cr_expect_not_null(strstr(content(0), expected[i]), "%s", content(0));
    }
    struct stat info;
    cr_assert(stat(places.log_file, &info) == 0 && (info.st_mode & ALLPERMS) == 0600);
}

Test(writer, a_huge_record_says_what_was_cut) {
    enum { SIZE = 1 << 20 };
    char *word = memset(arena_alloc(&arena, SIZE + 1), '\1', SIZE);
    struct audit *audit = start(NULL);
    audit_write(audit, &(struct audit_record){.event = EVENT_EXEC,
                                              .value = word,
                                              .argv = (const char *[]){"a", word, "b", NULL}});
    audit_close(audit);
    cr_assert_lt(strlen(content(0)), 1 << 20);
    cr_assert_eq(load(), 0);
    const cJSON *cut = cJSON_GetObjectItem(records->child, "cut");
    cr_assert_eq(number(cut, "value"), SIZE - AUDIT_MAX_TEXT);
    cr_assert_eq(number(cut, "argv"), 2 + SIZE + 1 + 2 - AUDIT_MAX_TEXT);
}

enum { WRITERS = 50, EACH = 100 };

static void *write_many(void *audit) {
    const char *argv[] = {memset((char[3000]){0}, 'x', 2999), NULL};
    for (int i = 1; i <= EACH; i++) {
        argv[0] += 20;
        audit_write(audit,
                    &(struct audit_record){.event = EVENT_EXEC, .pid = i, .ppid = gettid(), .argv = argv});
    }
    return NULL;
}

Test(writer, fifty_runs_lose_nothing_across_rotations) {
    settings = (struct settings){.audit_max_bytes = 200000, .audit_keep_files = 200};
    for (int i = 0; i < WRITERS; i++) {
        struct audit *audit = start(NULL);
        if (fork() == 0) {
            pthread_t thread;
            pthread_create(&thread, NULL, write_many, audit);
            write_many(audit);
            _exit(pthread_join(thread, NULL));
        }
        audit_close(audit);
    }
    while (wait(NULL) > 0) {
    }
    cr_assert_not_null(content(2));
    cr_assert_eq(load(), 0);
    cr_assert_eq(cJSON_GetArraySize(records), 2 * WRITERS * EACH);
    /* Each thread's records are in order. */
    cJSON *last = cJSON_CreateObject();
    for (const cJSON *record = records->child; record; record = record->next) {
        const char *key = arena_printf(&arena, "%d", number(record, "ppid"));
        cJSON *seen = cJSON_HasObjectItem(last, key) ? cJSON_GetObjectItem(last, key)
                                                     : cJSON_AddNumberToObject(last, key, 0);
        cr_assert_eq(number(record, "pid"), ++seen->valueint);
    }
    cJSON_Delete(last);
}

Test(writer, old_files_go_and_an_idle_run_follows) {
    settings.audit_max_bytes = 1000;
    struct audit *idle = start(NULL);
    struct audit *busy = start(NULL);
    audit_write(idle, &(struct audit_record){.event = EVENT_RUN});
    write_many(busy);
    audit_write(idle, &(struct audit_record){.event = EVENT_EXIT});
    audit_close(idle);
    audit_close(busy);
    cr_assert(content(2) && !content(3));
    cr_assert_not_null(strstr(content(0), "\"exit\",\"version\":1,\"project\":\"/project\""));
}

Test(writer, a_torn_line_does_not_swallow_the_next) {
    struct audit *audit = start(NULL);
    audit_write(audit, &(struct audit_record){.event = EVENT_RUN});
    AUTO_FD int fd = open(places.log_file, O_WRONLY | O_APPEND | O_CLOEXEC);
    file_write_all(fd, "{\"ti", 4);
    audit_write(audit, &(struct audit_record){.event = EVENT_EXIT});
    audit_close(audit);
    cr_assert_eq(load(), 1);
    cr_assert_str_eq(json_text(cJSON_GetArrayItem(records, 1), "event"), "exit");
}

Test(writer, a_loss_is_told_once_and_counted) {
    cr_redirect_stderr();
    struct audit *audit = start(NULL);
    cr_assert(unlink(places.log_file) == 0 && mkdir(places.log_file, 0700) == 0);
    cr_assert_eq(audit_write(audit, &(struct audit_record){.event = EVENT_EXEC}), -EISDIR);
    cr_assert_eq(audit_write(audit, &(struct audit_record){.event = EVENT_EXEC}), -EISDIR);
    rmdir(places.log_file);
    cr_assert_eq(audit_write(audit, &(struct audit_record){.event = EVENT_EXIT}), 0);
    audit_close(audit);
    cr_assert_not_null(strstr(content(0), "\"lost\":2"));
    cr_assert_stderr_eq_str(arena_printf(&arena,
                                         "permwrap: cannot write the audit log %s: Is a directory; "
                                         "records of this run were lost\n",
                                         places.log_file));
}

Test(writer, the_syslog_copy_is_masked_and_a_stuck_daemon_stops_nothing) {
    cr_redirect_stderr();
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/syslog", folder);
    AUTO_FD int daemon = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(bind(daemon, (struct sockaddr *)&address, sizeof address), 0);
    struct audit *audit = start(address.sun_path);
    for (int i = 0; i < 2000; i++) {
        audit_write(audit, &(struct audit_record){.event = EVENT_RUN, .value = "TOKEN=abc x"});
    }
    audit_close(audit);
    char message[512] = "";
    cr_assert_gt(recv(daemon, message, sizeof message - 1, MSG_DONTWAIT), 0);
    char *lines = content(0);
    cr_assert_str_eq(message, arena_printf(&arena, "<86>permwrap[%d]: %s", getpid(), strsep(&lines, "\n")));
    cr_assert_not_null(strstr(message, "TOKEN=*** x"));
    cr_assert(load() == 0 && cJSON_GetArraySize(records) == 2000);
}
