/* What the command line of a running program says about it. */
#include "policy/base/path.h"
#include "policy/decide/judge/judge.h"
#include "policy/knowledge/programs.h"
#include "policy/shell/spellings.h"

const char *lineage_git_subcommand(const struct lineage *caller, const struct places *places,
                                   struct arena *arena) {
    return caller && caller->argv[0] && program_identify(places, caller->file, caller->argv) == PROGRAM_GIT
               ? subcommand_of_call(arena, path_basename(caller->argv[0]), caller->argv)
               : NULL;
}
