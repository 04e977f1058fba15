#include "supervisor/monitor/sockets/state/served_ports.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include "policy/base/file.h"

static int open_locks(struct arena *arena, const struct places *places) {
    return open(arena_printf(arena, "%s.ports", places->rename_locks),
                O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

int served_ports_add(struct arena *arena, const struct places *places, unsigned port) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int held = -1;
    const struct flock mark = {.l_type = F_RDLCK, .l_start = port, .l_len = 1};
    pthread_mutex_lock(&lock);
    held = held < 0 ? open_locks(arena, places) : held;
    int result = held < 0 || fcntl(held, F_OFD_SETLK, &mark) < 0 ? -errno : 0;
    pthread_mutex_unlock(&lock);
    return result;
}

bool served_ports_have(struct arena *arena, const struct places *places, unsigned port) {
    AUTO_FD int fd = open_locks(arena, places);
    struct flock probe = {.l_type = F_WRLCK, .l_start = port, .l_len = 1};
    return fd < 0 || fcntl(fd, F_OFD_GETLK, &probe) < 0 || probe.l_type != F_UNLCK;
}
