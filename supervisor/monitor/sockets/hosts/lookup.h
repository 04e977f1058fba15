/* Looks a name up with the system's own means, once it has been judged. */
#pragma once

#include <netdb.h>

#include "supervisor/monitor/sockets/hosts/book.h"

/* getaddrinfo for stream sockets. It enters the addresses in `book`, unless that is NULL. It may block. */
int lookup_addresses(struct book *book, const char *text, int family, int flags, struct addrinfo **ret_list);
