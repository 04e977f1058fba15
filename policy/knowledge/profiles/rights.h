/* A profile's rows with their folders found: what one run may do beyond the baseline. */
#pragma once

#include "policy/base/places.h"
#include "policy/knowledge/profiles/profiles.h"
#include "policy/rules/file_change.h"

struct rights_folder {
    const char *real;
    const char *reads;
    const char *writes;
    const char *makes;
    const char *probes;
    const char *tidies;
    const char *settings;
    bool is_one_file; /* `real` itself, which may be written */
};

/* A zeroed one, with `places`, grants nothing. */
struct agent_rights {
    const struct places *places;
    const struct profile *profile; /* set for the agent's own run only */
    struct rights_folder *folders;
    size_t folder_count;
    const char *more_hosts; /* host:port, separated by spaces; or NULL */
    /* NULL or NULL-terminated: where its code is. Runtimes list the folders above that, and do without. */
    const char *const *loads_from;
    bool asks_nothing; /* each ask is refused as a probe is */
};

/* A known agent's TMPDIR. Runtimes keep compiled code there, so it is not the one that commands can write. */
const char *rights_temp_folder(struct arena *arena, const struct places *places);
/* The real path of a row's folder, by this process's environment. */
const char *rights_locate(struct arena *arena, const struct places *places, const struct profile_folder *row);
/* A list of names with "%u" spelt out, or NULL for NULL. */
const char *rights_spell(struct arena *arena, const char *names);
void rights_add_folder(struct agent_rights *rights, struct arena *arena, const struct profile_folder *row);
void rights_add_file(struct agent_rights *rights, struct arena *arena, const char *real);
/* Those of the agent's own processes. */
struct agent_rights rights_of_agent(struct arena *arena, const struct places *places,
                                    const struct profile *profile);

/* In all that follow, `rights` may be NULL. */
bool rights_cover(const struct agent_rights *rights, struct arena *arena, const char *real, unsigned access,
                  enum file_change change);
/* Whether the run may have the file, if it is the one that makes it. */
bool rights_cover_if_made(const struct agent_rights *rights, struct arena *arena, const char *real);
/* Whether it is the agent's own, although it may not write it in every way. */
bool rights_is_state(const struct agent_rights *rights, struct arena *arena, const char *real);
bool rights_is_probe(const struct agent_rights *rights, struct arena *arena, const char *real,
                     unsigned access);
/* The keys of the settings file at a real path, or NULL if it is not one that the agent may change. */
const struct profile_keys *rights_settings_at(const struct agent_rights *rights, const char *real);
/* A port of 0 stands for any. */
bool rights_cover_host(const struct agent_rights *rights, struct arena *arena, const char *host,
                       unsigned port);
bool rights_is_quiet_host(const struct agent_rights *rights, const char *host);
