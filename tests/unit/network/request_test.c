/* The proxy's reading of a request. */
#include "supervisor/monitor/sockets/services/request.h"

#include <criterion/criterion.h>
#include <string.h>

static struct arena arena;

Test(proxy, a_request_is_rewritten_for_the_host_that_is_judged) {
    static const char head[] = "POST http://A.test?q HTTP/1.1\r\nhost: b.test\r\nProxy-Authorization: x\r\n"
                               "Connection: keep-alive\r\nContent-Length: 12\r\n\r\n";
    struct proxy_request request;
    cr_assert_null(proxy_request_parse(&arena, head, strlen(head), &request));
    cr_expect(request.target.port == 80 && request.body == 12 && !request.is_tunnel);
    cr_expect_str_eq(request.for_server,
                     "POST /?q HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\nContent-Length: 12\r\n\r\n");
    cr_expect_not_null(strstr(request.for_proxy, "\r\nProxy-Authorization: x\r\n"));
}

Test(proxy, whatever_could_be_read_in_two_ways_is_refused) {
    static const char *const heads[] = {
        "GET http://a.test/ HTTP/1.1\nHost: b\r\n\r\n",
        "GET http://a.test/\tHTTP/1.1 HTTP/1.1\r\n\r\n",
        "GET http://a.test#@b.test/ HTTP/1.1\r\n\r\n",
        "GET https://a.test/ HTTP/1.1\r\n\r\n",
        "CONNECT a.test:65536 HTTP/1.1\r\n\r\n",
        "GET http://a.test/ HTTP/1.1\r\nA: b\r\n folded\r\n\r\n",
        "GET http://a.test/ HTTP/1.1\r\nContent-Length : 1\r\n\r\n",
        "GET http://a.test/ HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
        "GET http://a.test/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        "GET http://a.test/ HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
        "\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT(heads); i++) {
        struct proxy_request request;
        cr_expect_not_null(proxy_request_parse(&arena, heads[i], strlen(heads[i]), &request), "%s", heads[i]);
    }
}
