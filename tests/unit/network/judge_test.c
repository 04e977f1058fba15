/* How hosts are spelt, and what the `network` rules say of them. */
#include <criterion/criterion.h>

#include "policy/base/text.h"
#include "policy/decide/network.h"
#include "policy/rules/grant.h"
#include "tests/unit/policy/scratch.h"

TestSuite(hosts, .init = scratch_start, .fini = scratch_end);

static struct judge with_rules(const char *rules) {
    return scratch_judge(
        arena_printf(&scratch.arena, "{'permission': {'*': 'allow', 'network': %s}}", rules));
}

static const char *answer(const struct judge *judge, const char *text, const char *name) {
    struct endpoint endpoint;
    struct ruling ruling = RULING_EMPTY;
    cr_assert(endpoint_parse(judge->arena, text, &endpoint), "%s", text);
    if (name) {
        judge_connection(judge, &(struct connection_request){endpoint.host, endpoint.port, name, false},
                         &ruling);
    } else {
        judge_endpoint(judge, endpoint, &ruling);
    }
    return action_name(ruling.deciding.action);
}

#define EXPECT(wanted, text) cr_expect_str_eq(answer(&judge, text, NULL), wanted, "%s", text)
#define EXPECT_NAMED(wanted, name, text)                                                                     \
    cr_expect_str_eq(answer(&judge, text, name), wanted, "%s %s", name, text)

Test(hosts, each_has_one_spelling) {
    static const char *const pairs[][2] = {{"Example.TEST.", "example.test"},
                                           {"0x7f.1", "127.0.0.1"},
                                           {"3221225985", "192.0.2.1"},
                                           {"0.0.0.0", "127.0.0.1"},
                                           {"::", "[::1]"},
                                           {"[::ffff:192.0.2.1]", "192.0.2.1"},
                                           {"2001:DB8:0::1", "[2001:db8::1]"},
                                           {"ev\\105il.test", NULL},
                                           {"a..test", NULL},
                                           {".test", NULL},
                                           {"192.0.2.1 x", NULL},
                                           {"", NULL},
                                           {"[", NULL},
                                           {"a@b.test", NULL}};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        cr_expect(same_text(host_normal(&scratch.arena, pairs[i][0]), pairs[i][1]), "%s", pairs[i][0]);
    }
}

Test(hosts, random_addresses_survive_being_written_down) {
    unsigned seed = 8;
    for (int round = 0; round < 5000; round++) {
        struct in6_addr address;
        for (size_t i = 0; i < sizeof address; i++) {
            address.s6_addr[i] = rand_r(&seed) % 3 ? 0 : rand_r(&seed);
        }
        const struct endpoint written = {
            host_from_address(&scratch.arena, round % 2 ? AF_INET : AF_INET6, &address),
            rand_r(&seed) % 65536};
        struct endpoint read;
        cr_assert(endpoint_parse(&scratch.arena, endpoint_text(&scratch.arena, written), &read));
        cr_assert(same_text(read.host, written.host) && read.port == written.port, "%s", written.host);
        cr_assert_neq(host_kind(read.host), HOST_NAME);
    }
}

Test(hosts, a_pattern_without_a_port_covers_all) {
    struct judge judge =
        with_rules("{'*': 'deny', '*.a.test:443': 'allow', 'B.test': 'allow', 'b.test:22': 'ask',"
                   " 'c.test:*': 'allow', '2001:DB8::1': 'allow', 'd.test:80?0': 'ask'}");
    EXPECT("allow", "x.a.test:443");
    EXPECT("deny", "x.a.test:80");
    EXPECT("deny", "a.test:443");
    EXPECT("deny", "x.a.test.evil.test:443");
    EXPECT("allow", "b.test:1");
    EXPECT("ask", "b.test:22");
    EXPECT("allow", "c.test:1");
    EXPECT("allow", "[2001:db8::1]:1");
    /* Without a port, the best that any port gets. */
    EXPECT("allow", "x.a.test");
    EXPECT("ask", "d.test");
    EXPECT("deny", "e.test");
}

Test(hosts, catch_alls_leave_loopback_alone_but_for_dns) {
    struct judge judge = with_rules("{'*:*': 'deny', '127.0.0.1:5432': 'deny'}");
    EXPECT("allow", "127.0.0.1:80");
    EXPECT("allow", "x.localhost:80");
    EXPECT("deny", "127.0.0.53:53");
    EXPECT("deny", "[::1]:5432");
    EXPECT("deny", "127.9.9.9:5432");
    EXPECT("deny", "localhost.evil.test:80");
    EXPECT("deny", "127.0.0.1.evil.test:80");
}

Test(hosts, a_pattern_for_addresses_matches_no_name) {
    struct judge judge = with_rules("{'*': 'deny', '10.*': 'allow'}");
    EXPECT("allow", "10.1.2.3:80");
    EXPECT("deny", "10.evil.test:80");
    EXPECT("deny", "10.evil.test");
}

Test(hosts, a_wildcard_opens_no_private_address) {
    static const char *const inner[] = {
        "10.0.0.1",  "172.31.0.1", "192.168.0.1", "169.254.169.254", "100.100.100.200",
        "[fe80::1]", "[fd00::1]",  "224.0.0.251", "[::ffff:a00:1]",  "[64:ff9b::a00:1]"};
    struct judge judge =
        with_rules("{'*': 'ask', '*.a.test': 'allow', 'b.test:8*': 'allow', '10.7.*': 'allow',"
                   " '192.0.2.66': 'deny'}");
    for (size_t i = 0; i < COUNT(inner); i++) {
        EXPECT_NAMED("ask", "x.a.test", arena_printf(&scratch.arena, "%s:80", inner[i]));
        EXPECT_NAMED("allow", "b.test", arena_printf(&scratch.arena, "%s:80", inner[i]));
    }
    EXPECT_NAMED("allow", "x.a.test", "172.32.0.1:80");
    EXPECT_NAMED("allow", "x.a.test", "10.7.0.1:80");
    EXPECT_NAMED("deny", "b.test", "192.0.2.66:80");
}

Test(hosts, inbound_is_opened_by_name_only) {
    struct judge judge = with_rules("{'*': 'ask', '*:443': 'allow', 'inbound:3000': 'allow'}");
    EXPECT("ask", "inbound:443");
    EXPECT("allow", "inbound:3000");
}

Test(hosts, a_grant_for_a_port_covers_no_other) {
    const struct decision ask = {.access = ACCESS_CONNECT, .surface = "network", .value = "a.test:22"};
    cr_expect(grant_covers(&(struct grant){"network", ACCESS_CONNECT, "a.test", .exact = true}, &ask));
    cr_expect(grant_covers(&(struct grant){"network", ACCESS_CONNECT, "*.test", .exact = false}, &ask));
    cr_expect_not(
        grant_covers(&(struct grant){"network", ACCESS_CONNECT, "a.test:443", .exact = true}, &ask));
}

Test(hosts, the_network_is_open_only_if_nothing_could_be_refused) {
    cr_expect(network_is_open(scratch_judge("{'permission': {'*': 'allow'}}").policy));
    cr_expect(network_is_open(with_rules("{'a.test': 'deny', '*': 'allow'}").policy));
    cr_expect_not(network_is_open(with_rules("{'*': 'allow', 'a.test': 'deny'}").policy));
    cr_expect_not(network_is_open(scratch_judge("{'permission': {'*': 'ask'}}").policy));
    cr_expect_not(network_is_open(scratch_judge("{}").policy));
    scratch_write(SCRATCH_PROJECT, "{'permission': {'network': {'a.test': 'deny'}}}");
    cr_expect_not(network_is_open(with_rules("'allow'").policy));
}
