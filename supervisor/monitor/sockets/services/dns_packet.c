#include "supervisor/monitor/sockets/services/dns_packet.h"

#include <resolv.h>
#include <string.h>

#include "policy/rules/host.h"

/* The fields of a record that follow its name, in network byte order. */
struct __attribute__((packed)) record_fields {
    uint16_t type;
    uint16_t class;
    uint32_t ttl;
    uint16_t data_length;
};

bool dns_build_query(struct arena *arena, const struct dns_question *question, struct dns_query *ret_query) {
    const char *typed = arena_strndup(arena, question->name, strnlen(question->name, sizeof question->name));
    *ret_query = (struct dns_query){.name = host_normal(arena, typed)};
    /* The name keeps its letter case, which some clients vary and then look for in the answer. */
    int name_size =
        ret_query->name ? dn_comp(typed, ret_query->bytes + NS_HFIXEDSZ, NS_MAXCDNAME, NULL, NULL) : -1;
    if (name_size < 0) {
        return false;
    }
    const HEADER header = {.id = htons(question->id),
                           .rd = question->wants_recursion != 0,
                           .ad = question->authentic_data != 0,
                           .cd = question->checking_disabled != 0,
                           .qdcount = htons(1),
                           .arcount = htons(question->has_opt != 0)};
    memcpy(ret_query->bytes, &header, NS_HFIXEDSZ);
    const struct record_fields asked = {.type = htons(question->type), .class = htons(question->class)};
    unsigned char *end = mempcpy(ret_query->bytes + NS_HFIXEDSZ + name_size, &asked, NS_QFIXEDSZ);
    ret_query->question_end = (size_t)(end - ret_query->bytes);
    if (question->has_opt) {
        const struct record_fields opt = {.type = htons(ns_t_opt),
                                          .class = htons(question->buffer_size),
                                          .ttl = htonl(question->wants_dnssec ? NS_OPT_DNSSEC_OK : 0)};
        end = mempcpy(end + 1, &opt, sizeof opt); /* its name is the root, one zero byte */
    }
    ret_query->length = (size_t)(end - ret_query->bytes);
    return true;
}

size_t dns_build_refusal(const struct dns_query *query, unsigned char answer[NS_PACKETSZ]) {
    HEADER asked;
    memcpy(&asked, query->bytes, NS_HFIXEDSZ);
    const HEADER header = {
        .id = asked.id, .qr = 1, .rd = asked.rd, .ra = 1, .rcode = ns_r_nxdomain, .qdcount = htons(1)};
    memcpy(answer, query->bytes, query->question_end);
    memcpy(answer, &header, NS_HFIXEDSZ);
    return query->question_end;
}

const char *dns_address_at(struct arena *arena, const unsigned char *answer, size_t length, size_t offset) {
    struct record_fields fields;
    size_t data = offset + sizeof fields;
    if (data > length) {
        return NULL;
    }
    memcpy(&fields, answer + offset, sizeof fields);
    size_t size = fields.type == htons(ns_t_a)      ? NS_INADDRSZ
                  : fields.type == htons(ns_t_aaaa) ? NS_IN6ADDRSZ
                                                    : 0;
    if (!size || fields.class != htons(ns_c_in) || ntohs(fields.data_length) != size ||
        data + size > length) {
        return NULL;
    }
    struct in6_addr address;
    memcpy(&address, answer + data, size);
    return host_from_address(arena, size == NS_INADDRSZ ? AF_INET : AF_INET6, &address);
}
