/* `permwrap audit`: its options, and the choice of view. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/audit/show/page.h"
#include "supervisor/audit/show/summary.h"
#include "supervisor/audit/show/terminal.h"
#include "supervisor/audit/suggest/suggest.h"
#include "supervisor/commands/commands.h"
#include "supervisor/context/locate.h"
#include "supervisor/journal/show/summary.h"

static const char HELP[] =
    "Usage: permwrap audit [FILTERS] [--tree] [--follow] [--json]\n"
    "       permwrap audit [FILTERS] --summary [--json]\n"
    "       permwrap audit [FILTERS] --html FILE\n"
    "       permwrap audit suggest [FILTERS]\n"
    "\n"
    "Shows what was done in this project: for each agent session the model's commands, with their\n"
    "changes, hosts, prompts and refusals, and for any other run its process tree.\n"
    "\n"
    "      --tree          show every run as a process tree\n"
    "  -f, --follow        go on printing records as they are written\n"
    "      --json          print the records as JSON lines\n"
    "      --summary       most used commands, external directories, refusals and prompts\n"
    "      --html FILE     write one self-contained page (- for standard output)\n"
    "  suggest             print rules that answer the recorded asks, for use with --config\n"
    "\n"
    "Filters:\n"
    "  -n, --last N|all    the newest N runs (10; with a filter or --html: 100; --json, --summary and\n"
    "                      suggest: all). Where sessions are shown, each counts as one.\n"
    "      --session ID    one agent session, with all its commands; the start of its id is enough\n"
    "      --run ID        one run in full; the start of its id is enough\n"
    "      --since TIME    an age (30m, 2h, 7d), today, 14:30 or \"2027-01-31 14:30\"\n"
    "      --until TIME\n"
    "      --action WHAT   allow, ask, deny, or refused (a deny or an ask that was not approved)\n"
    "      --path TEXT     paths that contain TEXT or match it as a wildcard\n"
    "      --command TEXT  commands that contain TEXT or match it as a wildcard\n"
    "      --all           every project\n"
    "      --project DIR   another project\n"
    "      --log FILE      another log\n";

enum { STATUS_NO_SUCH_RUN = 1, STATUS_ERROR = 2 };
enum { RECENT_RUNS = 10, RECENT_COMMANDS = 20, SEARCHED_RUNS = 100, FOLLOW_PAUSE_US = 100 * 1000 };

struct request {
    struct arena arena;
    struct options options;
    struct places places;
    struct log_query query;
    struct run_finder finder;
    const char *last;
    const char *html;
    bool all;
    bool tree;
    bool follow;
    bool json;
    bool summary;
    bool suggest;
};

static int parse(struct request *request, int argc, char **argv, struct error *error) {
    struct filter *filter = &request->query.filter;
    const struct own_option own[] = {
        {"follow", 'f', .flag = &request->follow},
        {"tree", .flag = &request->tree},
        {"session", .value = &filter->session},
        {"json", .flag = &request->json},
        {"summary", .flag = &request->summary},
        {"html", .value = &request->html},
        {"last", 'n', .value = &request->last},
        {"run", .value = &filter->run},
        {"since", .value = &filter->since},
        {"until", .value = &filter->until},
        {"action", .value = &filter->action},
        {"path", .value = &filter->path},
        {"command", .value = &filter->command},
        {"all", .flag = &request->all},
        {0},
    };
    int next = options_parse(&request->options, own, OPERANDS_ANYWHERE, argc, argv, error);
    if (next < 0) {
        return next;
    }
    request->suggest = next < argc && strcmp(argv[next], "suggest") == 0;
    if (next + request->suggest < argc) {
        return error_set(error, -EINVAL, "audit does not take \"%s\"; see --help",
                         argv[next + request->suggest]);
    }
    if (request->suggest + request->summary + request->follow + (request->html != NULL) > 1 ||
        (request->html && request->json)) {
        return error_set(error, -EINVAL,
                         "give one of suggest, --summary, --follow and --html; the last has no --json");
    }
    if (request->tree && (request->suggest || request->summary || request->json || request->html)) {
        return error_set(error, -EINVAL, "--tree does not go with suggest, --summary, --json or --html");
    }
    if (filter->run && filter->session) {
        return error_set(error, -EINVAL, "give one of --run and --session");
    }
    return filter_compile(filter, &request->arena, time(NULL), error);
}

/* Whether the user is after particular records, which only a tree has room for. */
static bool seeks_records(const struct filter *filter) {
    return filter->run || filter->action || filter->path || filter->command;
}

static int choose_runs(struct request *request, struct error *error) {
    struct filter *filter = &request->query.filter;
    if (!request->all) {
        filter->project =
            request->places.has_project ? filter_as_logged(&request->arena, request->places.project) : "";
        filter->enclosing = !request->options.project;
    }
    filter->by_session =
        !request->tree && !request->suggest && !request->summary && !request->json && !seeks_records(filter);
    if (same_text(request->last, "all") || (filter->session && !request->last && !request->follow)) {
        filter->last = SIZE_MAX;
    } else if (request->last) {
        char *end = NULL;
        long count = strtol(request->last, &end, 10);
        if (count < 1 || *end) {
            return error_set(error, -EINVAL, "--last takes a number above 0 or all, not \"%s\"",
                             request->last);
        }
        filter->last = (size_t)count;
    } else if (!request->suggest && !request->summary && (!request->json || request->follow)) {
        filter->last =
            request->html || filter->run || filter_picks_records(filter) ? SEARCHED_RUNS : RECENT_RUNS;
    }
    return 0;
}

/* Sessions can have thousands of runs, and a browser must still open their page. */
static size_t share_of_page(size_t runs) {
    enum { ROWS = 30000, LEAST = 3, MOST = 200 };
    const size_t share = ROWS / (runs + 1);
    return share < LEAST ? LEAST : share > MOST ? MOST : share;
}

static struct tree_limits choose_limits(const struct request *request) {
    const struct filter *filter = &request->query.filter;
    struct tree_limits limits = {.per_tone = 200, .width = 400};
    if (filter->run) {
        limits = (struct tree_limits){SIZE_MAX, .width = SIZE_MAX, .wrappers = true, .parsed = true};
    } else if (request->html) {
        limits = (struct tree_limits){2000, .per_tone_in_session = share_of_page(request->query.runs.count),
                                      .probes = 20, .width = 4000, .parsed = true};
    }
    if (!filter->by_session) {
        limits.per_tone_in_session = limits.per_tone;
    }
    if (seeks_records(filter) || (request->tree && filter->session)) {
        limits.probes = SIZE_MAX;
    }
    limits.parsed = limits.parsed || filter->path || filter->command;
    limits.findings = (struct finding_limits){filter->session ? 50 : 5, 200, request->places.home};
    return limits;
}

static struct run_tree *build_trees(struct request *request) {
    const struct tree_limits limits = choose_limits(request);
    struct run_tree *runs = trees_build(&request->arena, &request->query, &limits);
    request->finder.places = &request->places;
    for (struct run_tree *run = runs; run; run = run->next) {
        run->changes = summary_of_run(&request->finder, &request->arena, run->id);
    }
    return runs;
}

/* Without `by_session`, each run is a group of its own. */
static struct run_group *build_groups(struct request *request) {
    struct run_tree *runs = build_trees(request);
    for (struct run_tree *run = runs; run && !request->query.filter.by_session; run = run->next) {
        run->session = NULL;
        run->role = SESSION_COMMAND;
    }
    struct run_group *groups = sessions_group(&request->arena, runs);
    for (struct run_group *group = groups; group; group = group->next) {
        const struct run_tree *run = group->runs;
        while (run && !run->changes) {
            run = run->next;
        }
        if (run && group->session) {
            group->changes = summary_of_session(&request->finder, &request->arena, run->id);
        }
    }
    return groups;
}

static bool is_the_log(const struct lines *lines, const char *path) {
    struct stat wanted;
    struct stat own;
    for (size_t i = 0; i < lines->count && stat(path, &wanted) == 0; i++) {
        if (fstat(lines->files[i].fd, &own) == 0 && own.st_dev == wanted.st_dev &&
            own.st_ino == wanted.st_ino) {
            return true;
        }
    }
    return false;
}

static int write_page(struct request *request, const struct run_group *groups, struct error *error) {
    if (is_the_log(&request->query.lines, request->html)) {
        return error_set(error, -EINVAL, "%s is the audit log; give --html another file", request->html);
    }
    if (strcmp(request->html, "-") != 0) {
        AUTO_FD int fd = open(request->html, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (fd < 0 || dup2(fd, STDOUT_FILENO) < 0) {
            return error_set(error, -EIO, "cannot write %s: %m", request->html);
        }
    }
    const struct filter *filter = &request->query.filter;
    struct text title = {0};
    const char *id = filter->run ? filter->run : filter->session;
    text_add_visible(&title, id ? id : filter->project ? filter->project : "all projects");
    page_write(stdout, groups, text_string(&title));
    text_free(&title);
    return 0;
}

static int tell_none_found(const struct request *request) {
    const struct filter *filter = &request->query.filter;
    const char *log = request->places.log_file;
    if (filter_picks_records(filter)) {
        report("no record in %s matches", log);
    } else if (filter->run || filter->session) {
        report("no %s %s in %s", filter->run ? "run" : "session", filter->run ? filter->run : filter->session,
               log);
        return STATUS_NO_SUCH_RUN;
    } else if (request->all || request->query.lines.count == 0) {
        report("no runs in %s yet", log);
    } else {
        report("no runs %s%s; --all shows every project's", filter->project[0] ? "in " : "outside a project",
               filter->project);
    }
    return 0;
}

static void print_json(const struct log_entry *entry, void *found) {
    *(bool *)found = true;
    terminal_print_json(entry, NULL);
}

/* Returns the exit status, or -errno. */
static int show(struct request *request, struct error *error) {
    struct log_query *query = &request->query;
    bool found = false;
    if (request->suggest) {
        struct policy *policy = NULL;
        int result = locate_policy(&request->arena, &request->options, &policy, error);
        if (result == 0) {
            suggest_print(query, policy);
            policy_free(policy);
        }
        return result;
    }
    if (request->summary) {
        found = summary_print(query, request->json) > 0;
    } else if (request->json) {
        query_walk(query, print_json, &found);
    } else {
        const struct run_group *groups = build_groups(request);
        found = groups != NULL;
        if (!request->html) {
            terminal_print_groups(groups, filter_as_logged(&request->arena, request->places.cwd),
                                  query->filter.session ? SIZE_MAX : RECENT_COMMANDS);
        } else if (write_page(request, groups, error) < 0) {
            return -EIO;
        }
    }
    fflush(stdout);
    if (query->cut_short && !request->last && !request->follow) {
        report("looked no further than the newest %zu %s; --last N changes that", query->filter.last,
               query->filter.by_session ? "sessions and runs" : "runs");
    }
    return found || request->follow ? 0 : tell_none_found(request);
}

static int finish_output(struct request *request, struct error *error) {
    struct log_query *query = &request->query;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        return error_set(error, -EIO, "cannot write %s: %m", request->html ? request->html : "the output");
    }
    if (query->lines.failure) {
        return error_set(error, -EIO, "cannot read the audit log %s: %s", query->lines.path,
                         strerror(query->lines.failure));
    }
    if (query->skipped > 0) {
        report("skipped %zu torn or foreign line%s in %s", query->skipped, query->skipped == 1 ? "" : "s",
               query->lines.path);
        query->skipped = 0;
    }
    return 0;
}

static int follow(struct request *request, struct error *error) {
    query_start_following(&request->query);
    int result = 0;
    while (result == 0 && (result = lines_refresh(&request->query.lines, error)) == 0) {
        query_walk(&request->query, request->json ? terminal_print_json : terminal_print_entry, NULL);
        result = finish_output(request, error);
        usleep(FOLLOW_PAUSE_US);
    }
    return result;
}

static int run_request(struct request *request, struct error *error) {
    if (locate_places(&request->places, &request->arena, &request->options, error) < 0 ||
        choose_runs(request, error) < 0 ||
        lines_open(&request->query.lines, request->places.log_file, error) < 0) {
        return -EINVAL;
    }
    if (request->options.log && request->query.lines.count == 0 && !request->follow) {
        return error_set(error, -ENOENT, "cannot read the audit log %s: %s", request->options.log,
                         strerror(ENOENT));
    }
    request->query.lines.following = request->follow;
    query_pick_newest(&request->query);
    int status = show(request, error);
    if (status < 0 || finish_output(request, error) < 0) {
        return -EIO;
    }
    return request->follow ? follow(request, error) : status;
}

int command_audit(int argc, char **argv) {
    struct request request = {0};
    struct error error;
    int result = parse(&request, argc, argv, &error);
    if (result == 0 && request.options.help) {
        fputs(HELP, stdout);
    } else if (result == 0) {
        result = run_request(&request, &error);
    }
    if (result < 0) {
        report("%s", error.text);
    }
    query_close(&request.query);
    arena_free(&request.arena);
    return result < 0 ? STATUS_ERROR : result;
}
