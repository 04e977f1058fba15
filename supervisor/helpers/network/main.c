/* The network helper: it parses the proxy's requests and DNS packets. See protocol/messages.h. */
#include "policy/base/file.h"
#include "supervisor/helpers/network/dns.h"
#include "supervisor/helpers/network/jobs.h"
#include "supervisor/helpers/network/proxy.h"

static void do_job(struct job *job) {
    if (job->kind == JOB_PROXY) {
        proxy_start(take_fd(&job->channel), take_fd(&job->client));
    } else if (job->kind == JOB_DNS_QUERY) {
        const struct dns_question question = dns_read_query(job->packet, job->length);
        file_write_all(job->channel, &question, sizeof question);
    } else {
        const struct dns_records records = dns_read_answer(job->packet, job->length);
        file_write_all(job->channel, &records, sizeof records);
    }
}

int main(int argc, char **argv) {
    jobs_serve(argc, argv, do_job);
}
