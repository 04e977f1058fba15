#include <criterion/criterion.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/context/locate.h"
#include "supervisor/session/events/events.h"

#define GLOBAL ".pi/agent/extensions/pi-permission-system/config.json"
#define SKILLS                                                                                               \
    "\"skills\": [{\"name\": \"ship\", \"file\": \"/s/ship/SKILL.md\"}, {\"name\": \"lint\", \"file\": "     \
    "\"/s/lint.md\"}]"

static struct arena arena;
static struct places places;
static struct agent_state state;
static struct event event;
static struct error error;
static struct policy *policy;
static cJSON *request;
static int forgotten;
static int loads;

static int load_policy(struct event *loading, const struct policy **ret_policy, struct error *failure) {
    loads++;
    int result =
        policy_load(&places, &(struct policy_sources){.agent = loading->state->name}, &policy, failure);
    *ret_policy = policy;
    return result;
}

static cJSON *variables(struct event *unused) {
    (void)unused;
    return cJSON_Parse("{\"PERMWRAP_SESSION\": \"/run/s\"}");
}

static void forget(struct event *unused) {
    (void)unused;
    forgotten++;
}

static void save(const char *name, const char *text) {
    cr_assert_eq(file_replace(path_join(&arena, places.home, name), text, strlen(text), 0600), 0);
}

static void clear_event(void) {
    cJSON_Delete(request);
    cJSON_Delete(event.reply);
    policy_free(policy);
    policy = NULL;
}

static int handle(event_handler *handler, const char *json) {
    static const struct event_services services = {load_policy, variables, forget, &DISK_LOOKUPS};
    clear_event();
    request = cJSON_Parse(json);
    cr_assert_not_null(request, "%s", json);
    event = (struct event){.request = request,
                           .state = &state,
                           .services = &services,
                           .arena = &arena,
                           .reply = cJSON_CreateObject(),
                           .ruling = RULING_EMPTY};
    return handler(&event, &error);
}

static enum action action_of(event_handler *handler, const char *json) {
    cr_assert_eq(handle(handler, json), 0, "%s", error.text);
    return event.ruling.deciding.action;
}

static const char *replied(const char *key) {
    char *printed = cJSON_PrintUnformatted(cJSON_GetObjectItem(event.reply, key));
    const char *text = arena_strdup(&arena, printed ? printed : "");
    free(printed);
    return text;
}

static void begin(void) {
    char *home = mkdtemp(arena_strdup(&arena, "/var/tmp/permwrap-events-XXXXXX"));
    clearenv();
    setenv("HOME", home, 1);
    const char *project = path_join(&arena, home, "project");
    cr_assert(file_make_dirs(project) == 0 && chdir(project) == 0);
    cr_assert_eq(locate_places(&places, &arena, &(struct options){0}, &error), 0);
    save(GLOBAL, "{\"permission\": {\"*\": \"allow\", \"write\": \"deny\", \"path\": {\"*.env\": \"deny\"},"
                 "\"external_directory\": {\"*\": \"ask\", \"/s/*\": \"allow\"},"
                 "\"skill\": {\"*\": \"allow\", \"ship\": \"deny\", \"lint\": \"ask\"}}}");
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void end(void) {
    clear_event();
    nftw(places.home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&state.arena);
    arena_free(&arena);
}

TestSuite(events, .init = begin, .fini = end);

Test(events, session_start_begins_afresh_and_hands_out_the_variables) {
    state.name = "earlier";
    cr_assert_eq(handle(on_session_start, "{\"ui\": true}"), 0);
    cr_assert(state.has_ui && !state.is_subagent && !state.name && forgotten == 1);
    cr_assert_str_eq(replied("env"), "{\"PERMWRAP_SESSION\":\"/run/s\"}");
}

Test(events, a_prompt_expires_unless_the_policy_says_otherwise) {
    handle(on_reload, "{}");
    cr_assert_eq(policy_settings(policy)->prompt_timeout_ms, 600000);
}

Test(events, session_start_names_a_broken_policy_and_still_starts) {
    save(GLOBAL, "{\"permission\": {\"bash\": \"alow\"}}");
    cr_assert_lt(handle(on_session_start, "{\"ui\": true}"), 0);
    cr_assert(strstr(error.text, "alow") && state.has_ui && replied("env")[0]);
}

Test(events, reload_keeps_approvals_drops_skills_and_warns) {
    handle(on_before_agent_start, "{" SKILLS "}");
    save(GLOBAL, "{\"colour\": 1}");
    cr_assert_eq(handle(on_reload, "{}"), 0);
    cr_assert(strstr(replied("warnings"), "colour") && state.skill_count == 0 && forgotten == 0);
}

Test(events, shutdown_forgets_everything_without_reading_the_policy) {
    state.has_ui = true;
    cr_assert_eq(handle(on_session_shutdown, "{}"), 0);
    cr_assert(forgotten == 1 && !state.has_ui && loads == 0);
}

Test(events, before_agent_start_hides_what_is_denied_and_trims_the_prompt) {
    handle(on_before_agent_start,
           "{\"tools\": [\"read\", \"write\"], " SKILLS
           ", \"systemPrompt\": \"<tools>\\n- read: r\\n- write: w\\n"
           "</tools>\\nGuidelines:\\n- Use write sparingly\\n- Be brief\\n\\n- write: a poem\\n  <skill>\\n"
           "    <name>ship</name>\\n  </skill>\\n  <skill>\\n    <name>lint</name>\\n  </skill>\\n\"}");
    cr_assert_str_eq(replied("hideTools"), "[\"write\"]");
    cr_assert_str_eq(replied("hideSkills"), "[\"ship\"]");
    cr_assert_str_eq(json_text(event.reply, "systemPrompt"),
                     "<tools>\n- read: r\n</tools>\nGuidelines:\n- Be brief\n\n- write: a poem\n  <skill>\n"
                     "    <name>lint</name>\n  </skill>\n");
}

Test(events, the_active_agent_comes_from_the_instructions_alone) {
    save(".pi/agent/agents/scout.md", "---\npermission:\n  read: deny\n---\n");
    handle(on_before_agent_start,
           "{\"tools\": [\"read\"], \"instructions\": \"<active_agent name='scout'/>\"}");
    cr_assert_str_eq(replied("hideTools"), "[\"read\"]");
    handle(on_before_agent_start,
           "{\"tools\": [\"read\"], \"systemPrompt\": \"<active_agent name='scout'/>\"}");
    cr_assert_str_eq(replied("hideTools"), "[]");
}

Test(events, input_judges_only_skills) {
    cr_assert_eq(action_of(on_input, "{\"text\": \"use /skill:ship\"}"), ACTION_ALLOW);
    cr_assert_eq(loads, 0);
    cr_assert_eq(action_of(on_input, "{\"text\": \" /skill:ship now\"}"), ACTION_DENY);
    cr_assert_eq(action_of(on_input, "{\"text\": \"/skill:lint\"}"), ACTION_ASK);
    cr_assert_str_eq(event.ruling.asks[0].value, "lint");
    cr_assert_eq(action_of(on_input, "{\"text\": \"/skill:shipping\"}"), ACTION_ALLOW);
    cr_assert_eq(handle(on_input, "{}"), -EINVAL);
}

static const char *call_of(const char *tool, const char *path) {
    return arena_printf(&arena, "{\"tool\": \"%s\", \"input\": {\"path\": \"%s\"}}", tool, path);
}

Test(events, tool_call_passes_every_gate) {
    handle(on_before_agent_start, "{" SKILLS "}");
    const struct {
        const char *tool, *path, *surface;
        enum action action;
    } cases[] = {
        {"read", "/s/ship/notes.txt", "skill", ACTION_DENY},
        {"read", "/s/lint.md", "skill", ACTION_ASK},
        {"read", "/s/other.md", NULL, ACTION_ALLOW},
        {"read", ".env", "path", ACTION_DENY},
        {"ls", "/data", "external_directory", ACTION_ASK},
        {"write", "a.txt", "write", ACTION_DENY},
        {"edit", "a.txt", NULL, ACTION_ALLOW},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_assert_eq(action_of(on_tool_call, call_of(cases[i].tool, cases[i].path)), cases[i].action, "%zu",
                     i);
        cr_assert(!cases[i].surface || strcmp(event.ruling.deciding.surface, cases[i].surface) == 0, "%zu",
                  i);
    }
    cr_assert_eq(handle(on_tool_call, "{\"tool\": \"read\"}"), -EINVAL);
}

Test(events, tool_call_leaves_a_command_to_the_wrapper) {
    const char *call = "{\"tool\": \"bash\", \"input\": {\"command\": \"cat '/data'\"}, \"wrapped\": ";
    cr_assert_eq(action_of(on_tool_call, arena_printf(&arena, "%strue}", call)), ACTION_ALLOW);
    cr_assert_str_empty(replied("input"));
    cr_assert_eq(action_of(on_tool_call, arena_printf(&arena, "%sfalse}", call)), ACTION_ALLOW);
    const char *command = json_text(cJSON_GetObjectItem(event.reply, "input"), "command");
    cr_assert(starts_with(command, "PERMWRAP_SESSION=/run/s ") &&
              ends_with(command, " -c -- 'cat '\\''/data'\\'''"));
}

Test(events, a_search_stays_out_of_protected_files) {
    save("project/src/a b.env", "x");
    save("project/src/a.c", "x");
    cr_assert_eq(action_of(on_tool_call, call_of("grep", ".")), ACTION_ALLOW);
    cr_assert_str_eq(replied("input"), "{\"glob\":\"!{a*b.env}\"}");
    const struct {
        const char *glob;
        bool blocked;
    } cases[] = {{"*.c", false},      {"src/**/*.{c,h}", false}, {"*.{c,env}", true}, {"!*.c", true},
                 {"*.c,*.env", true}, {"{*.env,x/a.c}", true},   {"src/**", true},    {"*.c *.env", true}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        handle(on_tool_call,
               arena_printf(&arena, "{\"tool\": \"grep\", \"input\": {\"glob\": \"%s\"}}", cases[i].glob));
        cr_assert_eq(event.protected_file != NULL, cases[i].blocked, "%s", cases[i].glob);
    }
}
