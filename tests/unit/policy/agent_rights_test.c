#include <criterion/criterion.h>

#include "policy/decide/network.h"
#include "policy/knowledge/baseline.h"
#include "policy/knowledge/profiles/rights.h"
#include "tests/unit/policy/scratch.h"

TestSuite(agent_rights, .init = scratch_start, .fini = scratch_end);

static const char *config = "{'permission': {'network': 'ask'}}";

static enum action answer(bool is_agent, const char *host, unsigned port) {
    struct judge judge = scratch_judge(config);
    const struct places *places = policy_places(judge.policy);
    const struct agent_rights rights =
        rights_of_agent(judge.arena, places, profile_of(&AGENTS[AGENT_CLAUDE]));
    const struct baseline baseline = {.places = places, .rights = is_agent ? &rights : NULL};
    judge.baseline = &baseline;
    struct ruling ruling = RULING_EMPTY;
    judge_lookup(&judge, (struct endpoint){host, port}, &ruling);
    judge_connection(&judge, &(struct connection_request){"10.0.0.1", port, host, false}, &ruling);
    return ruling.deciding.action;
}

Test(agent_rights, only_the_agent_has_its_hosts_and_only_on_their_ports) {
    setenv("ANTHROPIC_BASE_URL", "http://user@gateway.test:8080/v1", 1);
    cr_assert_eq(answer(true, "api.anthropic.com", 443), ACTION_ALLOW);
    cr_assert_eq(answer(true, "gateway.test", 8080), ACTION_ALLOW);
    cr_assert_eq(answer(true, "gateway.test", 443), ACTION_ASK);
    cr_assert_eq(answer(true, "api.anthropic.com", 22), ACTION_ASK);
    cr_assert_eq(answer(true, "api.anthropic.com.test", 443), ACTION_ASK);
    cr_assert_eq(answer(true, "api.openai.com", 443), ACTION_ASK);
    cr_assert_eq(answer(false, "api.anthropic.com", 443), ACTION_ASK);
}

Test(agent_rights, its_hosts_yield_to_a_rule_that_names_them_and_to_no_catch_all) {
    config = "{'permission': {'network': {'*': 'deny', 'claude.ai': 'deny'}}}";
    cr_assert_eq(answer(true, "api.anthropic.com", 443), ACTION_ALLOW);
    cr_assert_eq(answer(true, "claude.ai", 443), ACTION_DENY);
}
