/* The names of files that hold a project's secrets, as the starter policy has them. */
#pragma once

#include <stdbool.h>

/* Each list is a macro that applies X to its patterns. These two hold for all in a folder of that name too.
 */
#define ENV_FILES(X) X("*.env") X("*/.env.*")

/* The names that are worth trying in a folder that has not been listed. */
#define USUAL_ENV_FILES ".env .env.local"

/*
 * Other spellings, Wrangler's file, and the copies that editors, file managers and people leave. None has a
 * `?`, which would make every move of a folder walk its files. The doubled star makes the space necessary:
 * a pattern that ends in a space and one star also matches without the two.
 */
#define ENV_FILE_VARIANTS(X)                                                                                 \
    X("*/.env-*") X("*/.env_*") X("*/.env **") X("*/.env1") X("*/.env2") X("*/.dev.vars*")
#define ENV_FILE_STAGES(X)                                                                                   \
    X("*.env.local") X("*.env.dev") X("*.env.staging") X("*.env.prod") X("*.env.production")
#define ENV_FILE_BACKUPS(X)                                                                                  \
    X("*.env*bak") X("*.env.bak*") X("*.env*backup*") X("*.env.old") X("*.env.orig") X("*.env.save*")
#define ENV_FILE_LEFTOVERS(X)                                                                                \
    X("*.env~") X("*.env.*~") X("*.env#") X("*/#.env*") X("*.env.swp") X("*.env.swo")

/*
 * Whether one of those patterns matches a path that holds no secret for that: a folder, as a virtualenv named
 * `.env` is, or a file that only lies in a folder such as `.env-3.12`.
 */
bool env_pattern_misfits(const char *pattern, const char *real, bool is_folder);
