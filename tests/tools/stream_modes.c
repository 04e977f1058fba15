/* Opens a file with each mode on its command line, by fopen and freopen, and prints what came of it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>

static void try_mode(const char *mode, int reopens, int exists) {
    unlink("f");
    FILE *old = exists ? fopen("f", "w") : NULL;
    if (old) {
        (void)fwrite("a\0b\0", 1, 4, old);
        (void)fclose(old);
    }
    FILE *stream = reopens ? freopen("f", mode, fopen("/dev/null", "r")) : fopen("f", mode);
    printf("%s %d %d:", mode, reopens, exists);
    if (!stream) {
        printf(" errno %d\n", errno);
        return;
    }
    int fd = fileno(stream);
    printf(" wide %d, flags %o, cloexec %d, at %ld,", fwide(stream, 0),
           (unsigned)fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND), fcntl(fd, F_GETFD), ftell(stream));
    for (wint_t letter; mode[0] == 'r' && (letter = fgetwc(stream)) != WEOF;) {
        printf(" read %x", letter);
    }
    printf(" wrote %d,", fputws(L"hi", stream) >= 0);
    (void)fclose(stream);
    stream = fopen("f", "r");
    for (int byte; stream && (byte = fgetc(stream)) != EOF;) {
        printf(" %02x", (unsigned)byte);
    }
    printf(" %d\n", stream ? fclose(stream) : -1);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        for (int way = 0; way < 4; way++) {
            try_mode(argv[i], way / 2, way % 2);
        }
    }
    return 0;
}
