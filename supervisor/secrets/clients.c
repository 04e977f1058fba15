#include "supervisor/secrets/clients.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"

enum { MAX_MAPS = 16 << 20, MAX_SECTION_NAMES = 4096, FACT_BITS = 2 };

static uint64_t hash_fact(pid_t pid, const char *program, enum client_fact fact) {
    return hash_text((uint64_t)pid << FACT_BITS | fact, program);
}

void client_note(struct authority *authority, pid_t pid, const char *program, enum client_fact fact) {
    hash_set_add(&authority->clients, hash_fact(pid, program, fact));
}

/* By the name of a section that stripping leaves in place. */
static bool is_written_in_go(struct arena *arena, pid_t pid) {
    static const char section[] = ".gopclntab";
    AUTO_FD int fd = open(arena_printf(arena, "/proc/%d/exe", pid), O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr head;
    Elf64_Shdr table;
    char names[MAX_SECTION_NAMES];
    if (fd < 0 || pread(fd, &head, sizeof head, 0) != sizeof head ||
        pread(fd, &table, sizeof table, (off_t)(head.e_shoff + head.e_shstrndx * sizeof table)) !=
            sizeof table) {
        return false;
    }
    ssize_t length =
        pread(fd, names, table.sh_size < sizeof names ? table.sh_size : sizeof names, (off_t)table.sh_offset);
    return length > 0 && memmem(names, (size_t)length, section, sizeof section);
}

static bool reads_store_late(struct arena *arena, pid_t pid, const char *program) {
    char *maps = NULL;
    file_read(arena, arena_printf(arena, "/proc/%d/maps", pid), MAX_MAPS, &maps, NULL);
    return store_is_read_late(program, maps ? maps : "") || is_written_in_go(arena, pid);
}

struct swap_answer client_judge(struct authority *authority, struct arena *arena, pid_t pid,
                                const char *program) {
    struct hash_set *known = &authority->clients;
    bool has_key = hash_set_has(known, hash_fact(pid, program, CLIENT_READ_KEY));
    bool has_own = !has_key && hash_set_has(known, hash_fact(pid, program, CLIENT_READ_OWN_AUTHORITY));
    bool trusts = !hash_set_has(known, hash_fact(pid, program, CLIENT_REJECTS)) &&
                  (hash_set_has(known, hash_fact(pid, program, CLIENT_GOT_AUTHORITY)) ||
                   (!has_own && reads_store_late(arena, pid, program)));
    return (struct swap_answer){.trusts_authority = trusts, .may_have_identity = has_key};
}
