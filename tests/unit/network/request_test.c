/* The proxy's reading of a request. */
#include "supervisor/helpers/network/request.h"

#include <criterion/criterion.h>
#include <string.h>

static struct arena arena;

Test(proxy, a_request_is_rewritten_for_the_host_that_is_judged) {
    static const char head[] = "POST http://A.test?q HTTP/1.1\r\nhost: b.test\r\nProxy-Authorization: x\r\n"
                               "Connection: keep-alive\r\nContent-Length: 12\r\n\r\n";
    struct proxy_request request;
    cr_assert_null(request_read_head(&arena, head, strlen(head), &request));
    cr_expect(request.target.port == 80 && request.head.body == 12 && !request.head.is_tunnel);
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
        "GET http://a.test/ HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n",
        "GET http://a.test/ HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 1\r\n\r\n",
        "GET http://a.test/ HTTP/1.1\r\nContent-Length: 18446744073709551615\r\n\r\n",
        "GET http://a.test/ HTTP/2.0\r\n\r\n",
        "GET http://a.test/\r\n\r\n",
        " http://a.test/ HTTP/1.1\r\n\r\n",
        "\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT(heads); i++) {
        struct proxy_request request;
        cr_expect_not_null(request_read_head(&arena, heads[i], strlen(heads[i]), &request), "%s", heads[i]);
    }
}

static struct proxy_request accepted(const char *head) {
    struct proxy_request request;
    const char *problem = request_read_head(&arena, head, strlen(head), &request);
    cr_assert_null(problem, "%s: %s", head, problem);
    return request;
}

Test(proxy, headers_that_connection_names_are_dropped_but_the_framing_stays) {
    cr_expect_str_eq(
        accepted("PUT http://a.test/ HTTP/1.1\r\nx-one: 1\r\nConnection: X-One ,, content-length, Host\r\n"
                 "Proxy-Connection: x-two\r\nX-TWO: 2\r\nX-On: 3\r\nTE: trailers\r\nEmpty:\r\n"
                 "Content-Length: 0\r\n\r\n")
            .for_server,
        "PUT / HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\nContent-Length: 0\r\nX-On: 3\r\nEmpty: "
        "\r\n\r\n");
}

Test(proxy, any_method_and_any_letters_in_a_path_pass) {
    cr_expect(starts_with(accepted("LIST http://a_b.test/\xc3\xa9?{|} HTTP/1.0\r\n\r\n").for_server,
                          "LIST /\xc3\xa9?{|} HTTP/1.0\r\n"));
    cr_expect_str_eq(accepted("CONNECT [2001:DB8::1]:443 HTTP/1.1\r\n\r\n").target.host, "[2001:db8::1]");
}

static const char CHUNKED[] = "POST http://a.test/ HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: "
                              "h2c\r\nTransfer-Encoding: chunked\r\n\r\n";

Test(proxy, a_chunked_body_is_the_same_wherever_it_is_split) {
    static const char body[] = "1;name=value\r\na\r\n1\r\nb\r\n0\r\nTrailer: x\r\n\r\n";
    for (size_t split = 1; split < strlen(body); split++) {
        struct proxy_request request = accepted(CHUNKED);
        struct text output = {0};
        cr_expect_eq(request_read_chunks(&request, body, split, &output), CHUNKS_INCOMPLETE);
        cr_expect_eq(request_read_chunks(&request, body + split, strlen(body) - split, &output),
                     CHUNKS_COMPLETE);
        cr_expect_str_eq(text_string(&output), "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
        text_free(&output);
    }
}

Test(proxy, a_bad_chunk_or_a_second_request_ends_the_body) {
    static const char *const bodies[] = {"x\r\n", "-1\r\n", "fffffffffffffffff\r\n", "0\r\n\r\nGET"};
    for (size_t i = 0; i < COUNT(bodies); i++) {
        struct proxy_request request = accepted(CHUNKED);
        struct text output = {0};
        cr_expect_eq(request_read_chunks(&request, bodies[i], strlen(bodies[i]), &output), CHUNKS_BAD, "%s",
                     bodies[i]);
        cr_expect_eq(output.length, 0);
        text_free(&output);
    }
}
