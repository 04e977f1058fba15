#include "supervisor/audit/read/filter.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/rules/wildcard.h"

static bool parse_age(const char *text, time_t now, time_t *ret_time) {
    static const char units[] = "smhdw";
    static const int seconds[] = {1, 60, 3600, 86400, 7 * 86400};
    char *unit = NULL;
    long count = strtol(text, &unit, 10);
    if (!isdigit((unsigned char)text[0]) || count > INT_MAX || strlen(unit) != 1 || !strchr(units, *unit)) {
        return false;
    }
    long age = count * seconds[strchr(units, *unit) - units];
    *ret_time = age < now ? now - age : 0;
    return true;
}

static bool parse_date(const char *text, time_t now, time_t *ret_time) {
    static const char *const formats[] = {"%F %T", "%FT%T", "%F %R", "%FT%R", "%F", "%T", "%R", "today"};
    for (size_t i = 0; i < COUNT(formats); i++) {
        struct tm parts;
        localtime_r(&now, &parts);
        parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
        parts.tm_isdst = -1;
        const char *rest = strptime(text, formats[i], &parts);
        if (!rest) {
            continue;
        }
        rest += *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
        const char *after_zone = *rest ? strptime(rest, "%z", &parts) : rest;
        if (after_zone && !*after_zone) {
            const int day = parts.tm_mday;
            const long offset = *rest ? parts.tm_gmtoff : 0;
            *ret_time = (*rest ? timegm(&parts) : mktime(&parts)) - offset;
            return parts.tm_mday == day;
        }
    }
    return false;
}

/* Times in the log are in UTC and sort as text. */
static int compile_time(const char **field, const char *option, struct arena *arena, time_t now,
                        struct error *error) {
    time_t when = 0;
    if (!*field) {
        return 0;
    }
    if (!parse_age(*field, now, &when) && !parse_date(*field, now, &when)) {
        return error_set(error, -EINVAL,
                         "%s takes an age (90s, 30m, 2h, 7d), today, 14:30, 2027-01-31 or \"2027-01-31 "
                         "14:30\", not \"%s\"",
                         option, *field);
    }
    char text[40];
    struct tm parts;
    strftime(text, sizeof text, "%FT%T", gmtime_r(&when, &parts));
    *field = arena_strdup(arena, text);
    return 0;
}

const char *filter_as_logged(struct arena *arena, const char *text) {
    if (!text || text_is_utf8(text)) {
        return text;
    }
    struct text escaped = {0};
    text_add_utf8(&escaped, text);
    const char *kept = arena_strdup(arena, text_string(&escaped));
    text_free(&escaped);
    return kept;
}

int filter_compile(struct filter *filter, struct arena *arena, time_t now, struct error *error) {
    filter->wanted_action = logged_action_from_name(filter->action);
    filter->wants_refusals = same_text(filter->action, "refused");
    if (filter->action && filter->wanted_action == LOGGED_NO_ACTION && !filter->wants_refusals) {
        return error_set(error, -EINVAL, "--action takes allow, ask, deny or refused, not \"%s\"",
                         filter->action);
    }
    /* The log has real paths. */
    const char *path = filter->path;
    if (path && (starts_with(path, "./") || starts_with(path, "../") || word_in(path, ". .."))) {
        filter->path = path_resolve(arena, path);
    }
    filter->path = filter_as_logged(arena, filter->path);
    filter->command = filter_as_logged(arena, filter->command);
    int result = compile_time(&filter->since, "--since", arena, now, error);
    return result < 0 ? result : compile_time(&filter->until, "--until", arena, now, error);
}

bool filter_picks_records(const struct filter *filter) {
    return filter->since || filter->until || filter->action || filter->path || filter->command;
}

bool filter_admits_run(const struct filter *filter, const struct log_entry *entry) {
    if (filter->run) {
        return starts_with(entry->run, filter->run);
    }
    if (filter->session) {
        return entry->session[0] && starts_with(entry->session, filter->session);
    }
    if (!filter->project || !entry->names_project) {
        return !filter->project;
    }
    if (!filter->project[0] || !entry->project[0]) {
        return filter->project[0] == entry->project[0];
    }
    return path_below(entry->project, filter->project) ||
           (filter->enclosing && path_below(filter->project, entry->project));
}

bool filter_in_period(const struct filter *filter, const struct log_entry *entry) {
    return (!filter->since || strcmp(entry->time, filter->since) >= 0) &&
           (!filter->until || strcmp(entry->time, filter->until) < 0);
}

static bool text_matches(const char *wanted, const char *text) {
    return strstr(text, wanted) || (strpbrk(wanted, "*?") && wildcard_match(wanted, text));
}

static bool path_matches(const char *wanted, const struct log_entry *entry) {
    const cJSON *paths = cJSON_GetObjectItemCaseSensitive(entry->json, "paths");
    for (const cJSON *path = paths ? paths->child : NULL; path; path = path->next) {
        if (cJSON_IsString(path) && text_matches(wanted, path->valuestring)) {
            return true;
        }
    }
    return (entry->event == EVENT_FILE || entry->event == EVENT_EXEC || entry->event == EVENT_PROMPT) &&
           text_matches(wanted, entry->value);
}

static bool command_matches(const char *wanted, const struct log_entry *entry) {
    if (!entry_is_about_command(entry)) {
        return false;
    }
    struct text command = {0};
    entry_add_command(&command, entry);
    bool matches = text_matches(wanted, text_string(&command));
    text_free(&command);
    return matches;
}

static bool action_matches(const struct filter *filter, const struct log_entry *entry) {
    return filter->wants_refusals ? entry_is_refusal(entry) : entry->action == filter->wanted_action;
}

bool filter_matches(const struct filter *filter, const struct log_entry *entry) {
    return filter_in_period(filter, entry) && (!filter->action || action_matches(filter, entry)) &&
           (!filter->path || path_matches(filter->path, entry)) &&
           (!filter->command || command_matches(filter->command, entry));
}
