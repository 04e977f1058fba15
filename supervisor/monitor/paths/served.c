#include "supervisor/monitor/paths/served.h"

#include <fcntl.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"

int served_copy(const char *bytes, size_t length) {
    AUTO_FD int fd = file_in_memory(bytes, length);
    return fd < 0 ? fd : handle_reopen(fd, O_RDONLY, 0);
}
