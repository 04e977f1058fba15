#include "supervisor/launch/run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"
#include "preload/protocol/protocol.h"
#include "supervisor/context/locate.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/launch/environment.h"
#include "supervisor/launch/gate.h"
#include "supervisor/launch/host.h"
#include "supervisor/launch/launch.h"
#include "supervisor/launch/outside.h"
#include "supervisor/launch/overlay.h"
#include "supervisor/launch/run_journal.h"
#include "supervisor/launch/scratch.h"
#include "supervisor/masks/output.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/prompt/agent_session.h"

struct run {
    const struct options *options;
    const struct run_request *request;
    struct arena arena;
    struct baseline baseline;
    struct notices notices;
    struct launch launch;
    const char *shim;
};

static struct run this_run; /* the supervisor uses it for as long as it lives */

/* The outer run's supervisor judges all that this one starts, and only it can. */
static int join_outer_run(const struct options *options, const struct run_request *request) {
    if (options->sources.config_file || options->sources.agent || options->project) {
        report(
            "this is inside another permwrap, whose policy applies: --config, --agent and --project do not");
    }
    execvp(request->argv[0], as_mutable(request->argv));
    return launch_report_exec(request->argv[0], errno);
}

static bool is_login_shell(const struct run_request *request) {
    for (const char *const *word = request->argv + 1; request->text && *word && (*word)[0] == '-'; word++) {
        if (strcmp(*word, "--login") == 0 || ((*word)[1] != '-' && strchr(*word, 'l'))) {
            return true;
        }
    }
    return false;
}

/* The command can write these, so they are taken as they are: one that has become a symlink leads nowhere. */
static void add_agent_paths(struct run *run, const char *const *paths, unsigned access) {
    for (; paths && *paths; paths++) {
        baseline_add_real(&run->baseline, &run->arena, *paths,
                          (struct baseline_entry){.access = access, .runnable = true});
    }
}

static void build_baseline(struct run *run) {
    baseline_build(&run->baseline, &run->arena, policy_places(run->launch.plan.policy), as_constant(environ));
    add_agent_paths(run, run->request->agent_reads, ACCESS_READ);
    add_agent_paths(run, run->request->agent_writes, ACCESS_READ | ACCESS_WRITE);
    const struct run_in_session *confined = run->request->confined;
    if (is_login_shell(run->request) || (confined && confined->reads_login_files)) {
        baseline_add_login(&run->baseline, &run->arena);
    }
    run->baseline.rights = confined ? confined->rights : NULL;
    run->launch.plan.baseline = &run->baseline;
}

static const char *typed_text(struct run *run) {
    if (run->request->text) {
        return run->request->text;
    }
    struct text text = {0};
    text_add_argv(&text, run->request->argv);
    const char *typed = arena_strdup(&run->arena, text_string(&text));
    text_free(&text);
    return typed;
}

static struct run_source source_of(struct run *run) {
    const struct run_in_session *confined = run->request->confined;
    struct run_source source = agent_session_find(&run->arena, run->request->is_from_agent);
    if (confined) {
        source.agent = confined->agent_name;
        source.role = confined->agent       ? SESSION_AGENT
                      : confined->is_helper ? SESSION_HELPER
                                            : SESSION_COMMAND;
    }
    return source;
}

/* The agent's ports are closed to its commands, also where the policy leaves every host open. */
static void plan_network(struct run *run, int landlock_abi) {
    struct run_plan *plan = &run->launch.plan;
    const struct run_in_session *confined = run->request->confined;
    struct network *network = network_new(&run->arena, plan->policy, landlock_abi, &plan->variant);
    plan->network = network;
    if (confined) {
        network->agent_ports = (struct live_sockets){.started = true, .epoll = confined->agent_ports};
        if (confined->agent || live_sockets_any(&network->agent_ports)) {
            network_watch(network, &plan->variant);
        }
    }
}

static int load_policy(struct run *run, const struct options *options, struct error *error) {
    struct places *places = arena_alloc(&run->arena, sizeof *places);
    struct policy *policy = NULL;
    if (locate_places(places, &run->arena, options, error) < 0 ||
        scratch_prepare(&run->arena, places, options, &run->shim, error) < 0 ||
        policy_load(places, &options->sources, &policy, error) < 0) {
        return -EINVAL;
    }
    run->launch.plan.policy = policy;
    return 0;
}

void run_load_policy(const struct options *options) {
    load_policy(&this_run, options, &(struct error){""});
}

static int prepare(struct run *run, struct error *error) {
    struct run_plan *plan = &run->launch.plan;
    struct host host;
    inherited_list(&plan->inherited, &run->arena);
    if (!plan->policy && load_policy(run, run->options, error) < 0) {
        return -EINVAL;
    }
    const struct policy *policy = plan->policy;
    const struct places *places = policy_places(policy);
    locate_report_warnings(policy);
    if (host_examine(&host, run->options->engine, error) < 0 || audit_open(policy, &plan->audit, error) < 0) {
        return -EINVAL;
    }
    handle_examine_disk(places->project);
    plan->runnable = arena_alloc(&run->arena, sizeof *plan->runnable);
    plan->places = places;
    plan->takes_shortcuts = !run->options->no_shortcuts;
    run->notices = (struct notices){.policy = policy, .audit = plan->audit};
    plan->notices = &run->notices;
    plan->variant = host.variant;
    plan_network(run, host.landlock_abi);
    plan->source = source_of(run);
    audit_set_source(plan->audit, &plan->source);
    plan->typed = typed_text(run);
    plan->starts_shell = run->request->text != NULL;
    plan->prompter = prompter_new(policy, run->options, plan->audit, plan->typed);
    if (run->request->confined) {
        plan->agent = run->request->confined->agent;
        prompter_set_role(plan->prompter, run->request->confined->role);
    }
    /* A process's name has room for 15 characters. */
    plan->family = arena_printf(&run->arena, "permwrap%07" PRIx64,
                                (table_hash(places->project) ^ table_hash(places->state_dir)) & 0xfffffff);
    run->launch.landlock_abi = host.landlock_abi;
    plan->journal = run_journal_new(&run->arena, plan);
    build_baseline(run);
    return 0;
}

/* bash would read ~/.bashrc if its input is a socket, as an agent's often is, or if it runs under ssh. */
static const char *const *without_bashrc(struct arena *arena, const char *const *argv) {
    const char **words = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, words, count, *argv);
    ARENA_PUSH(arena, words, count, "--norc");
    do {
        ARENA_PUSH(arena, words, count, *++argv);
    } while (*argv);
    return words;
}

static const char *program_of(const struct run_request *request) {
    return request->program ? request->program : request->argv[0];
}

static struct environment as_chosen_by_agent(const struct run *run, const struct environment *environment) {
    const struct run_in_session *confined = run->request->confined;
    return confined && !confined->agent
               ? overlay_environment(environment, &run->launch.plan, confined->environment)
               : *environment;
}

static void plan_launch(struct run *run) {
    struct launch *launch = &run->launch;
    const struct places *places = policy_places(launch->plan.policy);
    struct environment environment = environment_inherit(&run->arena, launch->plan.policy);
    if (launch->plan.agent) {
        overlay_keep_agents_own(&environment);
    } else {
        environment_hide_tokens(&environment, &launch->plan);
    }
    environment_offer_proxy(&environment, launch->plan.network);
    environment = as_chosen_by_agent(run, &environment);
    /* An agent keeps its own files in the usual places. */
    if (launch->plan.agent) {
        environment_set(&environment, "TMPDIR", launch->plan.agent->temp_dir);
    } else {
        environment_redirect(&environment, places);
    }
    environment_load_shim(&environment, run->shim);
    if (launch->plan.variant & RUN_PRELOAD) {
        launch->socket_path = arena_printf(&run->arena, "%s.%d", places->temp_dir, getpid());
        environment_set(&environment, SOCKET_VARIABLE, launch->socket_path);
    }
    const char *const *argv = run->request->argv;
    bool is_bash = launch->plan.starts_shell && strcmp(path_basename(argv[0]), "bash") == 0;
    launch->argv = is_bash && !is_login_shell(run->request) ? without_bashrc(&run->arena, argv) : argv;
    /* Each miss along PATH would be a trip to the monitor. */
    const char *program = program_of(run->request);
    const char *found =
        is_bash && !strchr(program, '/') ? path_find_program(&run->arena, places->cwd, program) : NULL;
    launch->program = found ? found : program;
    launch->arena = &run->arena;
    launch->environment = environment.entries;
    if (launch->plan.agent) {
        launch->plan.agent->environment = environment.entries;
    }
    launch->has_stand_in = run->request->confined != NULL;
    launch->is_sure_to_write = run->request->confined && run->request->confined->is_sure_to_write;
    launch->is_search_tool =
        launch->plan.source.role == SESSION_HELPER && word_in(path_basename(argv[0]), "rg grep");
    launch->may_ask = run->options->ask != ASK_DENY;
    launch->timeout_ms = run->request->timeout_ms;
}

/* A closed standard descriptor would be taken by one of permwrap's own files. The exec closes it again. */
static void fill_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0) {
            return;
        }
    }
}

int run_command(const struct options *options, const struct run_request *request) {
    if (filter_present()) {
        return join_outer_run(options, request);
    }
    fill_standard_descriptors();
    mallopt(M_ARENA_MAX, 1); /* a heap for each worker would cost start-up time and memory */
    struct run *run = &this_run;
    run->options = options;
    run->request = request;
    struct error error;
    if (prepare(run, &error) < 0) {
        report("%s", error.text);
        return STATUS_FAILURE;
    }
    struct gate_result passed;
    int status = gate_pass(&run->launch.plan, &run->arena, request, &passed);
    if (status != 0) {
        return status;
    }
    if (!passed.outside.file) {
        plan_launch(run);
    }
    if (request->masks_output &&
        masked_output_start(run->launch.plan.policy, run->launch.environment, &error) < 0) {
        report("%s", error.text);
        return STATUS_FAILURE;
    }
    return passed.outside.file ? outside_run(&run->launch.plan, &run->arena, request, &passed)
                               : launch_front(&run->launch);
}
