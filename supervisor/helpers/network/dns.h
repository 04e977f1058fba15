/* Reads DNS packets, with libresolv. It is pure. */
#pragma once

#include <stddef.h>

#include "supervisor/helpers/protocol/messages.h"

struct dns_question dns_read_query(const unsigned char *packet, size_t length);
struct dns_records dns_read_answer(const unsigned char *packet, size_t length);
