#include "supervisor/monitor/sockets/services/packet.h"

#include <arpa/nameser.h>
#include <string.h>

#include "policy/rules/host.h"

/* Places in the header, and in a record after its name. */
enum { FLAGS = 2, MORE_FLAGS = 3, QUESTIONS = 4, ANSWERS = 6, EXTRAS = 10 };
enum { RECORD_DATA_LENGTH = 8 };
enum { IS_ANSWER = 0x80, OPCODE = 0x78, WANTS_RECURSION = 0x01, HAS_RECURSION = 0x80, DNSSEC_FLAGS = 0x30 };
/* An OPT record: the root name, its type, the buffer size, four bytes of flags and a length. */
enum { OPT_KEPT = 5, OPT_FLAGS = 7, OPT_SIZE = 11, WANTS_DNSSEC = 0x80 };

static unsigned number_at(const unsigned char *bytes) {
    return (unsigned)bytes[0] << 8 | bytes[1];
}

/* Returns the offset after the name, or 0. */
static size_t read_name(const unsigned char *bytes, size_t length, char name[NS_MAXCDNAME + 1]) {
    size_t at = DNS_HEADER;
    for (size_t size; at < length && (size = bytes[at]) > 0; at += size + 1) {
        if (size > NS_MAXLABEL || at + 1 + size >= length || at - DNS_HEADER + size + 1 >= NS_MAXCDNAME ||
            memchr(bytes + at + 1, '.', size) || memchr(bytes + at + 1, '\0', size)) {
            return 0;
        }
        *(char *)mempcpy(name + at - DNS_HEADER, bytes + at + 1, size) = '.';
    }
    return at < length ? at + 1 : 0;
}

bool packet_read_query(struct arena *arena, const unsigned char *bytes, size_t length,
                       struct query_packet *ret_query) {
    char name[NS_MAXCDNAME + 1] = "";
    size_t name_end = read_name(bytes, length, name);
    size_t end = name_end + NS_QFIXEDSZ;
    if (!name_end || end > length || (bytes[FLAGS] & (IS_ANSWER | OPCODE)) ||
        number_at(bytes + QUESTIONS) != 1) {
        return false;
    }
    *ret_query = (struct query_packet){.name = host_normal(arena, name), .length = end, .question_end = end};
    unsigned char *clean = memcpy(ret_query->bytes, bytes, end);
    clean[FLAGS] &= WANTS_RECURSION;
    clean[MORE_FLAGS] &= DNSSEC_FLAGS;
    memset(clean + ANSWERS, 0, DNS_HEADER - ANSWERS);
    if (end + OPT_SIZE <= length && !bytes[end] && number_at(bytes + end + 1) == ns_t_opt) {
        memcpy(clean + end, bytes + end, OPT_KEPT);
        clean[end + OPT_FLAGS] = bytes[end + OPT_FLAGS] & WANTS_DNSSEC;
        clean[EXTRAS + 1] = 1;
        ret_query->length += OPT_SIZE;
    }
    return ret_query->name != NULL;
}

size_t packet_refuse(const struct query_packet *query, unsigned char answer[DNS_LONGEST_QUERY]) {
    memcpy(answer, query->bytes, query->question_end);
    answer[FLAGS] |= IS_ANSWER;
    answer[MORE_FLAGS] = HAS_RECURSION | ns_r_nxdomain;
    answer[EXTRAS + 1] = 0;
    return query->question_end;
}

static size_t skip_name(const unsigned char *bytes, size_t length, size_t at) {
    while (at < length && bytes[at] && bytes[at] <= NS_MAXLABEL) {
        at += bytes[at] + 1U;
    }
    return at + (at < length && bytes[at] ? 2 : 1); /* a pointer, or the root */
}

size_t packet_read_addresses(struct arena *arena, const unsigned char *bytes, size_t length,
                             const char ***ret_hosts) {
    size_t count = 0;
    *ret_hosts = NULL;
    size_t at = skip_name(bytes, length, DNS_HEADER) + NS_QFIXEDSZ;
    for (unsigned left = at < length ? number_at(bytes + ANSWERS) : 0; left > 0; left--) {
        size_t record = skip_name(bytes, length, at);
        size_t data = record + NS_RRFIXEDSZ;
        if (data > length || (at = data + number_at(bytes + record + RECORD_DATA_LENGTH)) > length) {
            break;
        }
        unsigned type = number_at(bytes + record);
        if ((type == ns_t_a && at - data == NS_INADDRSZ) ||
            (type == ns_t_aaaa && at - data == NS_IN6ADDRSZ)) {
            struct in6_addr address;
            memcpy(&address, bytes + data, at - data);
            ARENA_PUSH(arena, *ret_hosts, count,
                       host_from_address(arena, type == ns_t_a ? AF_INET : AF_INET6, &address));
        }
    }
    return count;
}
