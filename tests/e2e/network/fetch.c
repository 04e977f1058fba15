/* fetch HOST PORT: prints the reply to a GET, knowing nothing of proxies. */
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    struct addrinfo *found = NULL;
    if (argc != 3 ||
        getaddrinfo(argv[1], argv[2], &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0) {
        return 2;
    }
    int server = socket(found->ai_family, SOCK_STREAM, 0);
    if (connect(server, found->ai_addr, found->ai_addrlen) < 0 ||
        dprintf(server, "GET / HTTP/1.0\r\n\r\n") < 0) {
        return 1;
    }
    char bytes[512];
    for (ssize_t length; (length = read(server, bytes, sizeof bytes)) > 0;) {
        fwrite(bytes, 1, (size_t)length, stdout);
    }
    return 0;
}
