#include "supervisor/helpers/network/dns.h"

#include <stdbool.h>
#include <string.h>

#include "policy/base/arena.h"

/* The header has the id, the flags, and then the number of records in each section. */
enum { FIRST_COUNT = 2 * NS_INT16SZ };

/* ns_initparse rejects bytes after the last record. Resolvers ignore them, so find that end first. */
static bool parse(const unsigned char *packet, size_t length, ns_msg *ret_message) {
    if (length < NS_HFIXEDSZ) {
        return false;
    }
    int end = NS_HFIXEDSZ;
    for (size_t section = 0; section < ns_s_max; section++) {
        int count = (int)ns_get16(packet + FIRST_COUNT + section * NS_INT16SZ);
        int size = ns_skiprr(packet + end, packet + length, (ns_sect)section, count);
        if (size < 0) {
            return false;
        }
        end += size;
    }
    return ns_initparse(packet, end, ret_message) == 0;
}

struct dns_question dns_read_query(const unsigned char *packet, size_t length) {
    ns_msg message;
    ns_rr record;
    if (!parse(packet, length, &message) || ns_msg_getflag(message, ns_f_qr) ||
        ns_msg_getflag(message, ns_f_opcode) != ns_o_query || ns_msg_count(message, ns_s_qd) != 1 ||
        ns_parserr(&message, ns_s_qd, 0, &record) < 0 || strlen(ns_rr_name(record)) >= NS_MAXCDNAME) {
        return (struct dns_question){0};
    }
    struct dns_question question = {.id = ns_msg_id(message),
                                    .type = record.type,
                                    .class = record.rr_class,
                                    .wants_recursion = ns_msg_getflag(message, ns_f_rd) != 0,
                                    .authentic_data = ns_msg_getflag(message, ns_f_ad) != 0,
                                    .checking_disabled = ns_msg_getflag(message, ns_f_cd) != 0};
    memcpy(question.name, record.name, strlen(record.name) + 1);
    /* An OPT record keeps the buffer size in its class, and its flags in its TTL. */
    if (ns_parserr(&message, ns_s_ar, 0, &record) == 0 && record.type == ns_t_opt) {
        question.has_opt = true;
        question.buffer_size = record.rr_class;
        question.wants_dnssec = (record.ttl & NS_OPT_DNSSEC_OK) != 0;
    }
    return question;
}

struct dns_records dns_read_answer(const unsigned char *packet, size_t length) {
    struct dns_records records = {0};
    ns_msg message;
    ns_rr record;
    int count = parse(packet, length, &message) ? ns_msg_count(message, ns_s_an) : 0;
    for (int i = 0; i < count && records.count < COUNT(records.offsets) &&
                    ns_parserr(&message, ns_s_an, i, &record) == 0;
         i++) {
        if ((record.type == ns_t_a && record.rdlength == NS_INADDRSZ) ||
            (record.type == ns_t_aaaa && record.rdlength == NS_IN6ADDRSZ)) {
            records.offsets[records.count++] = (uint16_t)(record.rdata - NS_RRFIXEDSZ - packet);
        }
    }
    return records;
}
