/* DNS packets, as the helper reads them and as the supervisor checks what it says. */
#include <criterion/criterion.h>
#include <string.h>

#include "supervisor/helpers/network/dns.h"
#include "supervisor/monitor/sockets/services/dns_packet.h"

#define PACKET(text) (const unsigned char *)(text), sizeof(text) - 1
#define QUESTION "\1Q\4test\0\0\1\0\1"

static struct arena arena;

static bool rebuild(const unsigned char *packet, size_t length, struct dns_query *ret_query) {
    const struct dns_question question = dns_read_query(packet, length);
    return dns_build_query(&arena, &question, ret_query);
}

Test(dns, a_query_keeps_only_its_question_and_its_buffer_size) {
    static const char sent[] = "id\1\x20\0\1\0\0\0\0\0\1" QUESTION "\0\0\x29\4\0\0\0\x80\0\0\0";
    struct dns_query query;
    cr_assert(rebuild(PACKET("id\7\x6f\0\1\0\0\0\0\0\1" QUESTION "\0\0\x29\4\0\1\2\xff\xff\0\6SECRETMORE"),
                      &query));
    cr_expect_str_eq(query.name, "q.test");
    cr_assert_eq(query.length, sizeof sent - 1);
    cr_expect_arr_eq(query.bytes, sent, query.length);
}

Test(dns, only_a_plain_query_about_one_name_is_read) {
    struct dns_query query;
    cr_expect_not(rebuild(PACKET("id\x81\0\0\1\0\0\0\0\0\0" QUESTION), &query), "an answer");
    cr_expect_not(rebuild(PACKET("id\x28\0\0\1\0\0\0\0\0\0" QUESTION), &query), "an update");
    cr_expect_not(rebuild(PACKET("id\1\0\0\2\0\0\0\0\0\0" QUESTION QUESTION), &query), "two questions");
    cr_expect_not(rebuild(PACKET("id\1\0\0\1\0\0\0\0\0\0\6q.test\0\0\1\0\1"), &query), "a dot in a label");
    cr_expect_not(rebuild(PACKET("id\1\0\0\1\0\0\0\0\0\0\xc0\x0c\0\1\0\1"), &query), "a loop");
    cr_expect_not(rebuild(PACKET("id\1\0\0\1\0\0\0\0\0\0\1Q\4te"), &query), "cut short");
}

Test(dns, a_name_from_the_helper_is_checked) {
    struct dns_question question = {.name = "x\\046good.test"};
    struct dns_query query;
    cr_expect_not(dns_build_query(&arena, &question, &query));
    memset(&question, 'a', sizeof question);
    cr_expect_not(dns_build_query(&arena, &question, &query));
}

Test(dns, an_address_is_taken_only_from_where_a_record_has_it) {
    static const char answer[] =
        "id\x81\x80\0\1\0\2\0\0\0\0" QUESTION "\xc0\x0c\0\5\0\1\0\0\0\0\0\4\1w\xc0\x0e"
        "\xc0\x24\0\1\0\1\0\0\0\0\0\4\xc0\0\2\7";
    const struct dns_records records = dns_read_answer(PACKET(answer));
    cr_assert_eq(records.count, 1);
    cr_expect_str_eq(dns_address_at(&arena, PACKET(answer), records.offsets[0]), "192.0.2.7");
    for (size_t offset = 0; offset <= UINT16_MAX; offset++) {
        if (offset != records.offsets[0] && dns_address_at(&arena, PACKET(answer), offset)) {
            cr_assert_fail("an address at %zu", offset);
        }
    }
}
