/* A checksum of a file's content, for the two cases in which its size and time do not tell enough. */
#pragma once

#include "supervisor/journal/store/format.h"

/*
 * A small file can be written and have its time set back. git's index gets a new time without any change to
 * what is staged, which alone its digest covers. Returns 0 for any other file. `fd` is open for reading.
 */
uint32_t digest_read(int fd, const char *name, uint64_t size);
/* The same by name, and only for git's index. */
uint32_t digest_of_index(int folder, const char *name, const struct file_state *state);
/* Whether both are of an index, with the same files staged. */
bool digest_stages_the_same(uint32_t one, uint32_t other);
