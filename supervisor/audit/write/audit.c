#include "supervisor/audit/write/audit.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/json.h"
#include "policy/base/table.h"
#include "policy/shell/script.h"
#include "supervisor/audit/write/forward.h"
#include "supervisor/audit/write/logfile.h"
#include "supervisor/audit/write/mask.h"

struct audit {
    pthread_mutex_t lock;
    const char *project; /* "" without one */
    struct run_id run;
    struct run_source source;
    struct timespec started;
    struct logfile log;
    struct forward forward;
    struct masker masker;
    struct arena scratch;
    long lost; /* since the last record that was written */
    bool told_of_loss;
};

/* A record being put together. */
struct draft {
    cJSON *json;
    cJSON *cut;
    struct arena *arena;
};

int run_id_make(struct run_id *ret_id, struct error *error) {
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, GRND_INSECURE) < 0) {
        return error_set(error, -EIO, "cannot name the run: getrandom: %m");
    }
    snprintf(ret_id->text, sizeof ret_id->text, "%0*" PRIx64, RUN_ID_DIGITS,
             random >> (64 - 4 * RUN_ID_DIGITS));
    return 0;
}

int audit_open_at(const struct places *places, const struct settings *settings, const char *syslog_socket,
                  struct audit **ret_audit, struct error *error) {
    struct run_id run;
    if (run_id_make(&run, error) < 0) {
        return -EIO;
    }
    struct logfile log = {.path = places->log_file,
                          .max_bytes = settings->audit_max_bytes,
                          .keep_files = settings->audit_keep_files};
    int result = logfile_open(&log);
    if (result < 0) {
        return error_set(error, -EIO, "cannot write the audit log %s: %s", log.path,
                         result == -ESPIPE ? "it is not a regular file" : strerror(-result));
    }
    struct audit *audit = must_realloc(NULL, sizeof *audit);
    *audit = (struct audit){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .project = places->has_project ? places->project : "",
                            .run = run,
                            .log = log,
                            .forward = {.socket_path = syslog_socket, .fd = -1}};
    clock_gettime(CLOCK_BOOTTIME, &audit->started);
    mask_learn_environment(&audit->masker, environ);
    *ret_audit = audit;
    return 0;
}

int audit_open(const struct policy *policy, struct audit **ret_audit, struct error *error) {
    const struct settings *settings = policy_settings(policy);
    return audit_open_at(policy_places(policy), settings, settings->audit_syslog ? _PATH_LOG : NULL,
                         ret_audit, error);
}

void audit_set_source(struct audit *audit, const struct run_source *source) {
    audit->source = *source;
}

int audit_exec(struct audit *audit, const struct audit_record *record) {
    int result = audit_write(audit, record);
    const char *text = record->has_unseen_text ? shell_payload(record->argv) : NULL;
    if (text) {
        struct arena arena = {0};
        result = audit_script(audit, record->pid, shell_read(&arena, text));
        arena_free(&arena);
    }
    return result;
}

const char *audit_run(const struct audit *audit) {
    return audit->run.text;
}

const char *audit_masked(struct audit *audit, struct arena *arena, const char *text) {
    pthread_mutex_lock(&audit->lock);
    const char *masked = mask_text(&audit->masker, arena, text);
    pthread_mutex_unlock(&audit->lock);
    return masked;
}

void audit_close(struct audit *audit) {
    if (audit) {
        close_fd(&audit->log.fd);
        close_fd(&audit->forward.fd);
        arena_free(&audit->masker.memory);
        arena_free(&audit->scratch);
        free(audit);
    }
}

static void add_number(cJSON *json, const char *key, long number) {
    /* cJSON prints numbers through %g and reads them back to check. */
    char digits[24];
    snprintf(digits, sizeof digits, "%ld", number);
    cJSON_AddRawToObject(json, key, digits);
}

static void note_cut(struct draft *draft, const char *key, size_t bytes) {
    if (bytes > 0) {
        draft->cut = draft->cut ? draft->cut : cJSON_CreateObject();
        add_number(draft->cut, key, (long)bytes);
    }
}

static const char *shortened(struct arena *arena, const char *text, size_t limit) {
    size_t length = text_fit(text, limit);
    return text[length] ? arena_strndup(arena, text, length) : text;
}

static void add_text(struct draft *draft, const char *key, const char *text, size_t limit) {
    if (text) {
        const char *kept = shortened(draft->arena, text, limit);
        json_add_text(draft->json, key, kept);
        note_cut(draft, key, strlen(text) - strlen(kept));
    }
}

/* Each word counts with the NUL that ends it. */
static void add_list(struct draft *draft, const char *key, const char **words) {
    size_t room = AUDIT_MAX_TEXT;
    size_t missing = 0;
    for (size_t i = 0; words[i]; i++) {
        size_t size = strlen(words[i]) + 1;
        words[i] = room ? shortened(draft->arena, words[i], room - 1) : NULL;
        missing += size - (words[i] ? strlen(words[i]) + 1 : 0);
        room -= size < room ? size : room;
    }
    json_add_list(draft->json, key, words);
    note_cut(draft, key, missing);
}

static void add_time(cJSON *json) {
    struct timespec now;
    struct tm parts;
    char text[48];
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(text + length, sizeof text - length, ".%03ldZ", now.tv_nsec / 1000000);
    cJSON_AddStringToObject(json, "time", text);
}

static long elapsed_ms(const struct timespec *since) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return ((now.tv_sec - since->tv_sec) * 1000000000 + now.tv_nsec - since->tv_nsec) / 1000000;
}

static const char *const EVENT_NAMES[] = {
    [EVENT_RUN] = "run",   [EVENT_COMMAND] = "command", [EVENT_EXEC] = "exec",
    [EVENT_FILE] = "file", [EVENT_NETWORK] = "network", [EVENT_PROMPT] = "prompt",
    [EVENT_EXIT] = "exit", [EVENT_SECRET] = "secret",
};

enum audit_event audit_event_from_name(const char *name) {
    enum audit_event event = 0;
    while (event < EVENT_UNKNOWN && !same_text(name, EVENT_NAMES[event])) {
        event++;
    }
    return event;
}

static const char *const ROLE_NAMES[] = {[SESSION_COMMAND] = "command",
                                         [SESSION_TOOL] = "tool",
                                         [SESSION_HELPER] = "helper",
                                         [SESSION_AGENT] = "agent"};

enum session_role audit_role_from_name(const char *name) {
    enum session_role role = SESSION_AGENT;
    while (role > SESSION_COMMAND && !same_text(name, ROLE_NAMES[role])) {
        role--;
    }
    return role;
}

static void add_source(struct draft *draft, const struct run_source *source) {
    if (source->session) {
        json_add_text(
            draft->json, "session",
            arena_printf(draft->arena, "%012" PRIx64, table_hash(source->session) & 0xffffffffffff));
        json_add_text(draft->json, "role", ROLE_NAMES[source->role]);
        add_text(draft, "agent", source->agent, AUDIT_MAX_FIELD);
    }
}

enum audit_event audit_event_of(const struct decision *decision) {
    if (decision->access == ACCESS_CONNECT) {
        return EVENT_NETWORK;
    }
    return decision->access & (ACCESS_READ | ACCESS_WRITE) ? EVENT_FILE : EVENT_COMMAND;
}

static void add_subject(struct audit *audit, struct draft *draft, const struct audit_record *record) {
    const struct decision *decision = record->decision;
    const char *value = record->value ? record->value : decision ? decision->value : NULL;
    if (value) {
        bool is_name = record->event == EVENT_FILE || record->event == EVENT_NETWORK ||
                       record->event == EVENT_SECRET || (record->value && record->event == EVENT_EXEC);
        value = (is_name ? mask_name : mask_text)(&audit->masker, draft->arena, value);
    }
    const char **argv = record->argv ? mask_argv(&audit->masker, draft->arena, record->argv) : NULL;
    if (record->cwd) {
        add_text(draft, "cwd", mask_name(&audit->masker, draft->arena, record->cwd), AUDIT_MAX_FIELD);
    }
    if (argv) {
        add_list(draft, "argv", argv);
    }
    add_text(draft, "value", value, AUDIT_MAX_TEXT);
    /* An exec's value is its file, but a rule is made from the command that was judged. */
    if (record->value && decision && decision->action == ACTION_ASK && decision->value &&
        strcmp(record->value, decision->value) != 0) {
        add_text(draft, "judged", mask_text(&audit->masker, draft->arena, decision->value), AUDIT_MAX_FIELD);
    }
}

static void add_outcome(struct audit *audit, struct draft *draft, const struct audit_record *record) {
    const struct decision *decision = record->decision;
    const char *reason = record->reason;
    if (decision) {
        json_add_text(draft->json, "access", access_name(decision->access));
        json_add_text(draft->json, "action", action_name(decision->action));
        add_text(draft, "surface", decision->surface, AUDIT_MAX_FIELD);
        /* An approval's pattern is made from a command, secrets and all. */
        if (decision->pattern) {
            bool is_command =
                surface_kind(decision->surface) == KIND_BASH || same_text(decision->surface, OUTSIDE_SURFACE);
            add_text(draft, "pattern",
                     (is_command ? mask_text : mask_name)(&audit->masker, draft->arena, decision->pattern),
                     AUDIT_MAX_FIELD);
        }
        add_text(draft, "origin", origin_name(decision->origin), AUDIT_MAX_FIELD);
        reason = reason ? reason : decision->reason;
    }
    add_text(draft, "answer", record->answer, AUDIT_MAX_FIELD);
    if (record->is_probe) {
        cJSON_AddTrueToObject(draft->json, "probe");
    }
    if (reason) {
        add_text(draft, "reason", mask_text(&audit->masker, draft->arena, reason), AUDIT_MAX_FIELD);
    }
    if (record->event == EVENT_EXIT) {
        add_number(draft->json, "status", record->status);
        add_number(draft->json, "duration_ms", elapsed_ms(&audit->started));
    }
}

/*
 * The words of the script's commands that are masked as secrets. One with a slash in it would otherwise be
 * logged as a path.
 */
static struct table secret_words(struct audit *audit, const struct shell_script *script) {
    struct table words = {0};
    for (size_t i = 0; script->path_count > 0 && i < script->command_count; i++) {
        const char *const *argv = script->commands[i].argv;
        const char **masked = mask_argv(&audit->masker, &audit->scratch, argv);
        for (size_t k = 0; argv[k]; k++) {
            const char *sign = strchr(argv[k], '=');
            if (masked[k] != argv[k]) {
                table_add(&words, &audit->scratch, argv[k]);
                table_add(&words, &audit->scratch, sign ? sign + 1 : argv[k]);
            }
        }
    }
    return words;
}

static void add_script(struct audit *audit, struct draft *draft, const struct shell_script *script) {
    const struct table secret = secret_words(audit, script);
    const char **paths = arena_alloc(draft->arena, (script->path_count + 1) * sizeof *paths);
    size_t count = 0;
    for (size_t i = 0; i < script->path_count; i++) {
        const char *typed = script->paths[i].typed;
        if (script->paths[i].shape == SHAPE_PATH) {
            paths[count++] =
                table_find(&secret, typed) ? MASK : mask_text(&audit->masker, draft->arena, typed);
        }
    }
    if (count > 0) {
        add_list(draft, "paths", paths);
    }
    if (!script->parsed) {
        cJSON_AddFalseToObject(draft->json, "parsed");
    }
}

static char *compose(struct audit *audit, const struct audit_record *record,
                     const struct shell_script *script) {
    struct draft draft = {.json = cJSON_CreateObject(), .arena = &audit->scratch};
    add_time(draft.json);
    cJSON_AddStringToObject(draft.json, "run", audit->run.text);
    cJSON_AddStringToObject(draft.json, "event", EVENT_NAMES[record->event]);
    /*
     * The version, project and session are repeated in a run's first record in each log file, since the file
     * with its `run` record may be rotated away.
     */
    if (record->event == EVENT_RUN || (audit->log.regular && audit->log.own_end == 0)) {
        add_number(draft.json, "version", AUDIT_VERSION);
        json_add_text(draft.json, "project", audit->project);
        add_source(&draft, &audit->source);
    }
    if (record->pid) {
        add_number(draft.json, "pid", record->pid);
    }
    if (record->ppid) {
        add_number(draft.json, "ppid", record->ppid);
    }
    add_subject(audit, &draft, record);
    if (script) {
        add_script(audit, &draft, script);
    }
    add_outcome(audit, &draft, record);
    if (draft.cut) {
        cJSON_AddItemToObject(draft.json, "cut", draft.cut);
    }
    if (audit->lost) {
        add_number(draft.json, "lost", audit->lost);
    }
    char *line = cJSON_PrintUnformatted(draft.json);
    cJSON_Delete(draft.json);
    arena_reset(&audit->scratch);
    return line;
}

static void note_loss(struct audit *audit, const struct audit_record *record, int cause) {
    audit->lost++;
    if (!audit->told_of_loss) {
        audit->told_of_loss = true;
        report("cannot write the audit log %s: %s; %s", audit->log.path, strerror(cause),
               record->event == EVENT_RUN ? "the command was not started" : "records of this run were lost");
    }
}

/* `script`, if given, adds what is known of the script as a whole. */
static int write_record(struct audit *audit, const struct audit_record *record,
                        const struct shell_script *script) {
    pthread_mutex_lock(&audit->lock);
    int result = logfile_prepare(&audit->log);
    char *line = compose(audit, record, script);
    if (line && audit->forward.socket_path) {
        forward_send(&audit->forward, line, record->decision && record->decision->action != ACTION_ALLOW);
    }
    if (!line) {
        result = -ENOMEM;
    } else if (result == 0) {
        size_t length = strlen(line);
        line[length] = '\n';
        result = logfile_append(&audit->log, line, length + 1);
    }
    cJSON_free(line);
    if (result < 0) {
        note_loss(audit, record, -result);
    } else {
        audit->lost = 0;
    }
    pthread_mutex_unlock(&audit->lock);
    return result;
}

int audit_write(struct audit *audit, const struct audit_record *record) {
    return write_record(audit, record, NULL);
}

int audit_script(struct audit *audit, pid_t pid, const struct shell_script *script) {
    struct audit_record record = {.event = EVENT_COMMAND, .pid = pid, .value = ""};
    if (script->command_count == 0) {
        return script->path_count > 0 || !script->parsed ? write_record(audit, &record, script) : 0;
    }
    int result = 0;
    for (size_t i = 0; i < script->command_count; i++) {
        record.value = script->commands[i].text;
        record.argv = script->commands[i].argv;
        int written = write_record(audit, &record, i == 0 ? script : NULL);
        result = result < 0 ? result : written;
    }
    return result;
}
