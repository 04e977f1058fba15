/* `permwrap check`: what the policy would decide, without running anything. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/config/document.h"
#include "policy/decide/files/file.h"
#include "policy/decide/network.h"
#include "policy/rules/pattern.h"
#include "supervisor/commands/commands.h"
#include "supervisor/commands/inspect/output.h"
#include "supervisor/commands/inspect/result.h"
#include "supervisor/context/locate.h"

static const char HELP[] =
    "Usage: permwrap check [OPTIONS] -c TEXT\n"
    "       permwrap check [OPTIONS] -- PROGRAM [ARG...]\n"
    "       permwrap check [OPTIONS] --tool NAME [--input JSON]\n"
    "       permwrap check [OPTIONS] (--read PATH | --write PATH | --connect HOST[:PORT])\n"
    "       permwrap check [OPTIONS] --batch\n"
    "\n"
    "Shows what the policy decides and which rules decide it. Nothing is run.\n"
    "\n"
    "  -c TEXT             shell text, with every command and path in it\n"
    "  --tool, --input     an agent's tool call\n"
    "  --read, --write     a path that a command or a tool call names\n"
    "  --connect           a name or an address that a command would connect to\n"
    "  --batch             answer each {\"tool\", \"input\"} line on stdin with a line of JSON\n"
    "  --json              answer in JSON\n"
    "  --agent NAME, --project DIR, --config FILE, --trust-project   as for a run\n"
    "\n"
    "Exit status: 0 allow, 1 deny, 2 error, 3 ask.\n";

struct request {
    const char *text;
    const char *tool;
    const char *input;
    const char *read;
    const char *write;
    const char *connect;
    struct endpoint endpoint;
    const char *const *argv;
    bool batch;
    bool json;
};

/* Through the config reader, because cJSON alone would silently cut a command at \u0000. */
static int parse_object(struct arena *arena, const char *name, const char *text, cJSON **ret_object,
                        struct error *error) {
    struct document document = {.file = name, .text = text};
    int result = jsonc_parse(&document, arena, error);
    *ret_object = document.root;
    return result;
}

static void answer_line(const struct judge *judge, const char *line, size_t length, struct text *out) {
    struct check_result result = {.ruling = RULING_EMPTY};
    result.ruling.keep_all = true;
    struct error error;
    cJSON *call = NULL;
    if (strlen(line) != length) {
        result_add_error(out, "the line has a NUL byte");
    } else if (parse_object(judge->arena, "input", line, &call, &error) < 0) {
        result_add_error(out, error.text);
    } else if (!json_text(call, "tool")) {
        result_add_error(out, "the call has no \"tool\"");
    } else {
        result.script = judge_tool(judge, json_text(call, "tool"),
                                   cJSON_GetObjectItemCaseSensitive(call, "input"), &result.ruling);
        result_add_json(out, judge->arena, &result);
    }
    cJSON_Delete(call);
}

static int check_batch(const struct judge *judge) {
    struct text out = {0};
    struct text line = {0};
    struct error error;
    int status = 0;
    int result = 0;
    while (status == 0 && (result = file_read_line(stdin, &line, &error)) > 0) {
        size_t mark = starts_with(line.data, "\xEF\xBB\xBF") ? 3 : 0;
        if (mark + strspn(line.data + mark, " \t\r") < line.length) {
            answer_line(judge, line.data + mark, line.length - mark, &out);
            status = output_flush(&out) ? 0 : INSPECT_ERROR;
            arena_reset(judge->arena);
        }
    }
    if (result < 0) {
        report("%s", error.text);
        status = INSPECT_ERROR;
    }
    text_free(&line);
    text_free(&out);
    return status;
}

static void judge_request(const struct judge *judge, const struct request *request, const cJSON *input,
                          struct check_result *result) {
    const char *cwd = policy_places(judge->policy)->cwd;
    if (request->text) {
        result->script = judge_shell(judge, request->text, cwd, &result->ruling);
    } else if (request->argv) {
        result->script = judge_argv(judge, request->argv, cwd, &result->ruling);
    } else if (request->connect) {
        judge_endpoint(judge, request->endpoint, &result->ruling);
    } else if (request->tool) {
        result->script = judge_tool(judge, request->tool, input, &result->ruling);
    } else {
        struct typed_path path = {.typed = request->read ? request->read : request->write, .base = cwd};
        path.path = pattern_expand_home(judge->arena, policy_places(judge->policy)->home, path.typed);
        struct file_facts facts = file_facts_of_typed(judge, ROUTE_COMMAND, &path);
        facts.holds &= ~(unsigned)FACT_MISSING; /* the question is about the name, whatever is there now */
        facts.git = git_facts_of(judge, facts.real, request->read ? GIT_EFFECT_NONE : GIT_EFFECT_UNKNOWN);
        decide_file(judge, &facts, request->read ? ACCESS_READ : ACCESS_WRITE, &result->ruling);
    }
}

static int check_one(const struct judge *judge, const struct request *request) {
    static const int statuses[] = {[ACTION_ALLOW] = 0, [ACTION_DENY] = 1, [ACTION_ASK] = 3};
    struct error error;
    cJSON *input = NULL;
    int status = INSPECT_ERROR;
    if (request->input && parse_object(judge->arena, "--input", request->input, &input, &error) < 0) {
        report("%s", error.text);
    } else {
        struct check_result result = {.ruling = RULING_EMPTY};
        result.ruling.keep_all = true;
        judge_request(judge, request, input, &result);
        struct text out = {0};
        if (request->json) {
            result_add_json(&out, judge->arena, &result);
        } else {
            result_add_words(&out, judge, &result);
        }
        status = output_flush(&out) ? statuses[result.ruling.deciding.action] : INSPECT_ERROR;
        text_free(&out);
    }
    cJSON_Delete(input);
    return status;
}

static int parse_request(struct arena *arena, struct request *request, struct options *options, int argc,
                         char **argv, struct error *error) {
    const struct own_option own[] = {
        {"command", 'c', .value = &request->text},
        {"tool", .value = &request->tool},
        {"input", .value = &request->input},
        {"read", .value = &request->read},
        {"write", .value = &request->write},
        {"batch", .flag = &request->batch},
        {"connect", .value = &request->connect},
        {"json", .flag = &request->json},
        {0},
    };
    int first = options_parse(options, own, OPERANDS_END_OPTIONS, argc, argv, error);
    if (first < 0 || options->help) {
        return first;
    }
    request->argv = first < argc ? (const char *const *)argv + first : NULL;
    int forms = !!request->text + !!request->tool + !!request->read + !!request->write + !!request->connect +
                !!request->argv + request->batch;
    if (forms != 1 || (request->input && !request->tool)) {
        return error_set(
            error, -EINVAL,
            "check takes one of -c, --tool, --read, --write, --connect, --batch or a program; see --help");
    }
    if (request->connect && !endpoint_parse(arena, request->connect, &request->endpoint)) {
        return error_set(error, -EINVAL, "--connect takes HOST or HOST:PORT, not \"%s\"", request->connect);
    }
    return 0;
}

int command_check(int argc, char **argv) {
    struct request request = {0};
    struct options options = {0};
    struct arena places = {0};
    struct policy *policy = NULL;
    struct error error;
    int status = INSPECT_ERROR;
    if (parse_request(&places, &request, &options, argc, argv, &error) < 0 ||
        (!options.help && locate_policy(&places, &options, &policy, &error) < 0)) {
        report("%s", error.text);
    } else if (options.help) {
        fputs(HELP, stdout);
        status = 0;
    } else {
        struct arena arena = {0};
        const struct judge judge = {.policy = policy,
                                    .baseline = judge_baseline(policy, &places),
                                    .lookups = &DISK_LOOKUPS,
                                    .arena = &arena,
                                    .trace = !request.batch && !request.json};
        status = request.batch ? check_batch(&judge) : check_one(&judge, &request);
        arena_free(&arena);
    }
    policy_free(policy);
    arena_free(&places);
    return status;
}
