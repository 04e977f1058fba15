#include "supervisor/monitor/search/result.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/search/stand_in.h"

static const char REFUSAL[] = ": Permission denied";

static size_t size_of(int file) {
    struct stat info;
    return fstat(file, &info) == 0 ? (size_t)info.st_size : SIZE_MAX;
}

/* Of the protected files whose real path ends as the line does, the one that has the most in common with it.
 */
static size_t named_by(const struct search *search, const char *start, const char *end, const bool *met) {
    size_t best = search->protected_count;
    size_t longest = 0;
    for (size_t i = 0; i < search->protected_count; i++) {
        const char *real = search->protected_files[i].real;
        const char *real_end = strchr(real, '\0');
        size_t common = 0;
        while (end - common > start && real_end - common > real &&
               *(end - common - 1) == *(real_end - common - 1)) {
            common++;
        }
        if (common >= strlen(path_basename(real)) && (common > longest || (common == longest && met[best]))) {
            best = i;
            longest = common;
        }
    }
    return best;
}

/* Marks the protected files that the searcher has met. False if it was refused any other, which a trap may
 * allow. */
static bool explain_refusals(const struct search *search, bool *met) {
    size_t size = size_of(search->errors);
    char *text = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, search->errors, 0) : NULL;
    if (text == MAP_FAILED || !text) {
        return !text;
    }
    bool explained = true;
    for (const char *at = text;
         explained && (at = memmem(at, (size_t)(text + size - at), REFUSAL, strlen(REFUSAL))); at++) {
        size_t index = named_by(search, text, at, met);
        explained = index < search->protected_count;
        met[index] = true;
    }
    munmap(text, size);
    return explained;
}

static bool is_usable(struct search *search, int wait_status) {
    const struct search_child *child = &search->child;
    bool *met = arena_alloc(&search->arena, (search->protected_count + 1) * sizeof *met);
    bool usable =
        wait_status >= 0 && WIFEXITED(wait_status) && WEXITSTATUS(wait_status) <= SEARCHER_TROUBLE &&
        size_of(search->output) < child->output_limit && size_of(search->errors) < child->output_limit;
    for (size_t i = 0; usable && i < search->tree_count; i++) {
        usable = search_tree_is_unchanged(&search->trees[i], &search->arena);
    }
    if (!usable || !explain_refusals(search, met)) {
        return false;
    }
    /* One that was told to be silent, or speaks another language, may have met any of them. */
    bool has_named_any = memchr(met, true, search->protected_count);
    /* Or it was refused an operand, whose name has passed to another file since it was granted. */
    if (search->names_files && WEXITSTATUS(wait_status) == SEARCHER_TROUBLE && size_of(search->errors) == 0) {
        return false;
    }
    if (has_named_any) {
        search->plan->notices->has_skipped_file = true;
    }
    for (size_t i = 0; i < search->protected_count; i++) {
        if (met[i] || (!has_named_any && WEXITSTATUS(wait_status) == SEARCHER_TROUBLE)) {
            notices_post(search->plan->notices, &search->arena, child->caller,
                         &search->protected_files[i].notice);
        }
    }
    return true;
}

void search_deliver(struct search *search) {
    int wait_status = search_child_run(&search->child, search->caller, &search->claims);
    close_fd(&search->claims.file);
    struct search_result result;
    memset(&result, 0, sizeof result);
    result.run_again = !is_usable(search, wait_status);
    int files[] = {-1, -1};
    /* Not even the status of a search that was thrown away may be seen. */
    if (!result.run_again) {
        result.outlives_reader = search->request.searcher->outlives_reader;
        result.status = WEXITSTATUS(wait_status);
        files[0] = search->errors;
        files[1] = search->output == search->errors ? -1 : search->output;
    }
    int socket = search->sockets[0];
    if (transport_send(socket, &(struct iovec){&result, sizeof result}, 1, files) == 0 && result.run_again) {
        handover_send_program(socket, &search->program, -1);
    }
    shutdown(socket, SHUT_WR);
}
