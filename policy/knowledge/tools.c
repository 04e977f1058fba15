#include "policy/knowledge/tools.h"

#include <pthread.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/base/text.h"

#define DIGITS "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"
/* Options whose value is text in any program. */
#define PROSE                                                                                                \
    "--message --title --body --description --notes --grep --regexp --format --pretty --exclude --include "  \
    "--exclude-dir --ignore-pattern"

#define SHELL_OPTIONS                                                                                        \
    [OPTION_FLAG] = "- -a -e -f -i -l -m -n -p -r -s -u -v -x -B -C -E -P -T --login --noprofile --norc "    \
                    "--posix --verbose",                                                                     \
    [OPTION_INLINE] = "-c", [OPTION_TEXT] = "-o -O"
#define GREP_OPTIONS                                                                                         \
    [OPTION_TEXT] = "-A -B -C -m -d -D --after-context --before-context --context --max-count --include "    \
                    "--exclude --exclude-dir --label --directories --devices --binary-files",                \
    [OPTION_SCRIPT] = "-e --regexp", [OPTION_SCRIPT_FILE] = "-f --file", [OPTION_READ] = "--exclude-from"
#define NOT_POSIX "$' $[ &> ]= ]+="

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the lists are joined on purpose. */
const struct tool UNKNOWN_TOOL = {.names = "", .options = {[OPTION_TEXT] = PROSE}};

/* clang-format off */
static const struct tool TOOLS[] = {
    /* Wrappers */
    {"env", OPERANDS_COMMAND, TOOL_TRANSPARENT | TOOL_ASSIGNS, .options = {
        [OPTION_FLAG] = "- -i -0 -v --ignore-environment --null --debug --default-signal --ignore-signal "
                        "--block-signal",
        [OPTION_TEXT] = "-u --unset", [OPTION_DIRECTORY] = "-C --chdir",
        [OPTION_PAYLOAD] = "-S --split-string"}},
    {"time", OPERANDS_COMMAND, TOOL_TRANSPARENT | TOOL_ASSIGNS | TOOL_SAME_SHELL, .options = {
        [OPTION_FLAG] = "-p -v -a -q --portability --verbose --append --quiet",
        [OPTION_TEXT] = "-f --format", [OPTION_WRITE] = "-o --output"}},
    {"timeout", OPERANDS_COMMAND, TOOL_TRANSPARENT, 1, .options = {
        [OPTION_FLAG] = "-v -f -p --verbose --foreground --preserve-status",
        [OPTION_TEXT] = "-k -s --kill-after --signal"}},
    {"nice", OPERANDS_COMMAND, TOOL_TRANSPARENT, .options = {
        [OPTION_FLAG] = DIGITS, [OPTION_TEXT] = "-n --adjustment"}},
    {"nohup", OPERANDS_COMMAND, .traits = TOOL_TRANSPARENT},
    {"setsid", OPERANDS_COMMAND, TOOL_TRANSPARENT, .options = {
        [OPTION_FLAG] = "-c -f -w --ctty --fork --wait"}},
    {"stdbuf", OPERANDS_COMMAND, TOOL_TRANSPARENT, .options = {
        [OPTION_TEXT] = "-i -o -e --input --output --error"}},
    {"flock", OPERANDS_COMMAND, TOOL_TRANSPARENT | TOOL_LEADING_FILE, 1, .options = {
        [OPTION_FLAG] = "-s -x -e -u -n -o -F --shared --exclusive --unlock --nonblock --nb --close "
                        "--no-fork --verbose",
        [OPTION_TEXT] = "-w -E --wait --timeout --conflict-exit-code", [OPTION_PAYLOAD] = "-c --command"}},
    {"xargs", OPERANDS_COMMAND, TOOL_TRANSPARENT | TOOL_FILLS, .options = {
        [OPTION_FLAG] = "-0 -r -t -p -x -o --null --no-run-if-empty --verbose --interactive --exit "
                        "--open-tty --eof --max-lines -l " DIGITS,
        [OPTION_ATTACHED] = "-i --replace",
        [OPTION_TEXT] = "-n -P -L -s -d -E --max-args --max-procs --max-chars --delimiter",
        [OPTION_READ] = "-a --arg-file", [OPTION_PLACEHOLDER] = "-I"}},
    {"watch", OPERANDS_WORDS, TOOL_TRANSPARENT, .options = {
        [OPTION_FLAG] = "-b -c -e -g -p -t -w --beep --color --errexit --chgexit --precise --no-title "
                        "--no-wrap",
        [OPTION_ATTACHED] = "-d --differences", [OPTION_TEXT] = "-n -q --interval --equexit"}},
    {"parallel", OPERANDS_WORDS, TOOL_TRANSPARENT | TOOL_FILLS, .options = {
        [OPTION_FLAG] = "-0 -k -m -r -t -u -v -X --null --keep-order --no-run-if-empty --bar --eta "
                        "--progress --tag --group --ungroup --line-buffer --verbose --will-cite --pipe",
        [OPTION_TEXT] = "-j -P -n -N -L -d --jobs --max-args --halt --timeout --delay --retries --colsep",
        [OPTION_READ] = "-a --arg-file", [OPTION_WRITE] = "--joblog"}},
    {"rush rust-parallel", OPERANDS_WORDS, TOOL_FLOOR | TOOL_FILLS, .options = {[OPTION_TEXT] = "-j --jobs"}},
    {"sudo doas", OPERANDS_COMMAND, TOOL_FLOOR | TOOL_ASSIGNS, .options = {
        [OPTION_TEXT] = "-u -g -p -C -r -t -T -U -R -a --user --group --prompt --host --role --type "
                        "--close-from --command-timeout --other-user --chroot",
        [OPTION_DIRECTORY] = "-D --chdir"}},
    {"command", OPERANDS_COMMAND, TOOL_TRANSPARENT | TOOL_SAME_SHELL | TOOL_STATEFUL, .options = {
        [OPTION_FLAG] = "-p", [OPTION_INERT] = "-v -V"}},
    {"builtin", OPERANDS_COMMAND, .traits = TOOL_TRANSPARENT | TOOL_SAME_SHELL | TOOL_STATEFUL},
    {"exec", OPERANDS_COMMAND, TOOL_TRANSPARENT | TOOL_STATEFUL, .options = {
        [OPTION_FLAG] = "-c -l", [OPTION_TEXT] = "-a"}},
    {"eval", OPERANDS_WORDS, .traits = TOOL_TRANSPARENT | TOOL_SAME_SHELL | TOOL_STATEFUL},
    {"bash", OPERANDS_SHELL, TOOL_TRANSPARENT, .options = {SHELL_OPTIONS}},
    {"sh dash ash", OPERANDS_SHELL, TOOL_TRANSPARENT, .options = {SHELL_OPTIONS}, .foreign = NOT_POSIX},
    {"zsh ksh mksh", OPERANDS_SHELL, TOOL_TRANSPARENT, .options = {SHELL_OPTIONS}, .foreign = "( " NOT_POSIX},

    /* Programs that start others but are judged as themselves */
    {"trap", OPERANDS_HANDLER, TOOL_STATEFUL, .options = {[OPTION_INERT] = "-l -p"}},
    {"ionice", OPERANDS_COMMAND, .options = {[OPTION_TEXT] = "-c -n --class --classdata"}},
    {"taskset chrt", OPERANDS_COMMAND, .leading = 1},
    {"strace ltrace", OPERANDS_COMMAND, .options = {
        [OPTION_TEXT] = "-e -p -s -E -u", [OPTION_WRITE] = "-o --output"}},
    {"unbuffer valgrind pkexec run0", .operands = OPERANDS_COMMAND},
    {"su runuser script", .options = {[OPTION_PAYLOAD] = "-c --command"}},
    {"busybox toybox", OPERANDS_COMMAND, .traits = TOOL_LOADER},
    {"coreutils", OPERANDS_SCRIPT, TOOL_LOADER, .options = {[OPTION_MODULE] = "--coreutils-prog"}},
    {"ld.so ld-linux-x86-64.so ld-linux-aarch64.so ld-musl-x86_64.so ld-musl-aarch64.so", OPERANDS_COMMAND,
     TOOL_LOADER, .options = {
        [OPTION_TEXT] = "--argv0 --library-path --preload --audit --inhibit-rpath --glibc-hwcaps-prepend "
                        "--glibc-hwcaps-mask"}},

    /* Interpreters */
    {"python python2 python3 pypy3", OPERANDS_SCRIPT, .options = {
        [OPTION_TEXT] = "-W -X", [OPTION_SCRIPT] = "-c", [OPTION_MODULE] = "-m"}},
    {"node nodejs", OPERANDS_SCRIPT, .options = {
        [OPTION_TEXT] = "-r --require --import --loader -C --conditions",
        [OPTION_SCRIPT] = "-e -p -pe --eval --print", [OPTION_READ] = "--env-file"}},
    {"perl perl5 ruby", OPERANDS_SCRIPT, .options = {
        [OPTION_ATTACHED] = "-i -M -m -F -r", [OPTION_TEXT] = "-I", [OPTION_SCRIPT] = "-e -E"}},
    {"php", OPERANDS_SCRIPT, .options = {[OPTION_TEXT] = "-d", [OPTION_SCRIPT] = "-r"}},

    /* Builtins */
    {"cd", OPERANDS_READ, .traits = TOOL_ENTERS | TOOL_ONLY_FINDS},
    {"pushd popd", OPERANDS_READ, .traits = TOOL_ENTERS | TOOL_STATEFUL | TOOL_ONLY_FINDS},
    {"source .", OPERANDS_READ, .traits = TOOL_STATEFUL},
    {"export declare typeset local readonly unset", OPERANDS_NONE,
     .traits = TOOL_STATEFUL | TOOL_ASSIGNS | TOOL_MENTIONS_NOTHING},
    {"read mapfile readarray getopts let", OPERANDS_NONE, .traits = TOOL_STATEFUL | TOOL_ASSIGNS},
    {"alias unalias set shopt shift hash wait jobs bind complete compgen compopt umask ulimit", OPERANDS_NONE,
     .traits = TOOL_STATEFUL},
    {"enable fc history", OPERANDS_ANY, .traits = TOOL_STATEFUL},
    {"printf test", .operands = OPERANDS_NONE},
    {"[", OPERANDS_NONE, .traits = TOOL_MENTIONS_NOTHING},

    /* Programs whose arguments are only text */
    {"echo : true false pwd basename dirname tr expr seq sleep type kill pkill pgrep printenv "
     "git:check-ignore git:check-attr git:ls-files kubectl:exec",
     .operands = OPERANDS_NONE},
    {"docker:exec podman:exec", OPERANDS_NONE, .options = {[OPTION_READ] = "--env-file"}},
    {"ssh", OPERANDS_NONE, .options = {[OPTION_READ] = "-i -F"}},

    /* Readers */
    {"cat diff head tail wc", OPERANDS_READ, .options = {[OPTION_TEXT] = "--exclude --label"}},
    {"realpath which", OPERANDS_READ, .traits = TOOL_ONLY_FINDS},
    {"ls", OPERANDS_READ, .options = {[OPTION_TEXT] = "-I --ignore --hide --time-style"}},
    {"stat", OPERANDS_READ, TOOL_ONLY_FINDS, .options = {[OPTION_TEXT] = "-c --format --printf"}},
    {"sort", OPERANDS_READ, .options = {
        [OPTION_MUTATES] = "--compress-program", [OPTION_TEXT] = "-t -k -S --field-separator --key",
        [OPTION_WRITE] = "-o -T --output --temporary-directory"}},
    {"grep egrep fgrep", OPERANDS_READ, TOOL_MENTIONS_NOTHING, 1, .options = {GREP_OPTIONS}},
    {"git:grep", OPERANDS_READ, .leading = 1, .options = {GREP_OPTIONS}},
    {"rg", OPERANDS_READ, TOOL_MENTIONS_NOTHING, 1, .options = {
        [OPTION_MUTATES] = "--pre --hostname-bin", [OPTION_INERT] = "--files",
        [OPTION_TEXT] = "-A -B -C -m -g -t -T -j -M -r -E -d --after-context --before-context --context "
                        "--max-count --glob --iglob --type --type-not --type-add --threads --max-columns "
                        "--replace --encoding --max-depth --max-filesize --color --colors --sort --sortr",
        [OPTION_SCRIPT] = "-e --regexp", [OPTION_SCRIPT_FILE] = "-f --file",
        [OPTION_READ] = "--ignore-file"}},
    {"sed", OPERANDS_READ, TOOL_MENTIONS_NOTHING, 1, .options = {
        [OPTION_MUTATES] = "-i --in-place", [OPTION_TEXT] = "-l --line-length",
        [OPTION_SCRIPT] = "-e --expression", [OPTION_SCRIPT_FILE] = "-f --file"}},
    {"awk gawk nawk mawk", OPERANDS_READ, TOOL_MENTIONS_NOTHING, 1, .options = {
        [OPTION_MUTATES] = "-i --include", [OPTION_TEXT] = "-F -v --field-separator --assign",
        [OPTION_SCRIPT] = "-e --source", [OPTION_SCRIPT_FILE] = "-f --file"}},
    {"find", OPERANDS_READ, TOOL_WHOLE_OPTIONS | TOOL_FILLS, .options = {
        [OPTION_MUTATES] = "-delete", [OPTION_EXEC] = "-exec -execdir -ok -okdir",
        [OPTION_TEXT] = "-name -type -iname -path -ipath -wholename -iwholename -regex -iregex -regextype "
                        "-lname -ilname -xtype -maxdepth -mindepth -mtime -atime -ctime -mmin -amin -cmin "
                        "-size -perm -user -group -uid -gid -links -inum -fstype -newermt -printf",
        [OPTION_WRITE] = "-fprint -fprint0 -fprintf -fls"}},
    {"fd fdfind", OPERANDS_READ, TOOL_FILLS, 1, .options = {
        [OPTION_EXEC] = "-x -X --exec --exec-batch",
        [OPTION_TEXT] = "-e -t -E -d -S -j -c --extension --type --exclude --max-depth --min-depth --size "
                        "--threads --color --changed-within --changed-before",
        [OPTION_READ] = "--search-path --base-directory"}},

    /* Writers */
    {"mv tee shred", .operands = OPERANDS_CHANGED},
    {"rm unlink", OPERANDS_CHANGED, .change = CHANGE_REMOVAL},
    {"rmdir", OPERANDS_CHANGED, .change = CHANGE_FOLDER_REMOVAL},
    {"mkdir", OPERANDS_CHANGED, .change = CHANGE_NEW_FOLDER, .options = {[OPTION_TEXT] = "-m --mode"}},
    {"touch truncate", OPERANDS_CHANGED, .options = {
        [OPTION_TEXT] = "-d -t -s --date --size --mode", [OPTION_READ] = "-r --reference"}},
    {"chmod", OPERANDS_CHANGED, .change = CHANGE_NOTHING, .options = {[OPTION_READ] = "--reference"}},
    {"chown chgrp", OPERANDS_CHANGED, .options = {[OPTION_READ] = "--reference"}},
    {"cp ln install", OPERANDS_LAST_CHANGED, .options = {[OPTION_WRITE] = "-t --target-directory"}},
    {"dd", OPERANDS_NAMED, .options = {[OPTION_READ] = "if", [OPTION_WRITE] = "of"}},
    {"sd", OPERANDS_CHANGED, TOOL_MENTIONS_NOTHING, 2, .options = {
        [OPTION_TEXT] = "-n -f --max-replacements --flags"}},

    /* Other programs with text among their arguments */
    {"jq yq", OPERANDS_ANY, TOOL_MENTIONS_NOTHING, 1, .options = {
        [OPTION_TEXT] = "--indent", [OPTION_SCRIPT_FILE] = "-f --from-file"}},
    {"cut paste", .options = {[OPTION_TEXT] = "-d -f -c -b --delimiter --delimiters --output-delimiter"}},
    {"docker:run podman:run", .options = {[OPTION_TEXT] = "-w -c --workdir --entrypoint --tmpfs"}},
    {"openssl", .traits = TOOL_WHOLE_OPTIONS, .options = {[OPTION_TEXT] = "-subj"}},
    {"tree", .options = {[OPTION_TEXT] = "-I -P -L"}},
    {"curl", .options = {
        [OPTION_TEXT] = "-d -H -X -w -A -u --data --data-raw --json --header --request --write-out"}},
    {"git:commit git:tag git:merge git:stash git:notes", .options = {[OPTION_TEXT] = "-m --message"}},
    {"git:log git:diff git:show git:blame", .options = {[OPTION_TEXT] = "-S -G -L " PROSE}},
    {"git:config", OPERANDS_NONE, .options = {[OPTION_WRITE] = "-f --file"}},
    {"gh:pr gh:issue gh:release", .options = {[OPTION_TEXT] = "-t -b -q --jq " PROSE}},
    {"gh:api", OPERANDS_NONE, .options = {[OPTION_READ] = "--input"}},

    /* Programs with options before a subcommand: those with a value must be listed */
    {"git", OPERANDS_SUBCOMMAND, .options = {
        [OPTION_FLAG] = "-p -P --paginate --no-pager --bare --no-optional-locks --no-replace-objects "
                        "--literal-pathspecs",
        [OPTION_TEXT] = "-c --config-env --namespace --super-prefix --attr-source --shallow-file",
        [OPTION_DIRECTORY] = "-C", [OPTION_READ] = "--git-dir --work-tree"}},
    {"docker podman", OPERANDS_SUBCOMMAND, .options = {
        [OPTION_TEXT] = "-H -c -l --host --context --connection --log-level --url",
        [OPTION_READ] = "--config --tlscacert --tlscert --tlskey"}},
    {"kubectl helm", OPERANDS_SUBCOMMAND, .options = {
        [OPTION_TEXT] = "-n -s -v --namespace --context --kube-context --cluster --user --server --as --token",
        [OPTION_READ] = "--kubeconfig"}},
    {"npm", OPERANDS_SUBCOMMAND, .options = {
        [OPTION_TEXT] = "-w --workspace --registry --loglevel", [OPTION_READ] = "-C --prefix --userconfig"}},
    {"pnpm yarn", OPERANDS_SUBCOMMAND, .options = {
        [OPTION_TEXT] = "-F --filter --registry", [OPTION_READ] = "-C --dir --cwd"}},
    {"cargo go", OPERANDS_SUBCOMMAND, .options = {
        [OPTION_TEXT] = "-Z --config --color", [OPTION_DIRECTORY] = "-C"}},
    {"pip pip3 uv", OPERANDS_SUBCOMMAND, .options = {
        [OPTION_TEXT] = "--python --proxy --timeout --retries",
        [OPTION_READ] = "--directory --project --cache-dir"}},
    {"apt apt-get dnf yum systemctl", OPERANDS_SUBCOMMAND, .options = {[OPTION_TEXT] = "-o -t -H -M"}},
    {"gh hg", OPERANDS_SUBCOMMAND, .options = {[OPTION_TEXT] = "-R --repo --repository --config"}},
    {"terraform tofu", OPERANDS_SUBCOMMAND, .traits = TOOL_WHOLE_OPTIONS},
};
/* clang-format on */
/* NOLINTEND(bugprone-suspicious-missing-comma) */

enum { SLOTS = 1024, LONGEST_NAME = 32 };

/* A hash index over all names: one more than the tool's position, or 0 for a free slot. */
static unsigned char slots[SLOTS];
static pthread_once_t indexed = PTHREAD_ONCE_INIT;

static void build_index(void) {
    _Static_assert(COUNT(TOOLS) < 256, "a position must fit in a slot");
    for (size_t i = 0; i < COUNT(TOOLS); i++) {
        for (const char *at = TOOLS[i].names; *at; at += *at == ' ') {
            char name[LONGEST_NAME] = "";
            for (char *out = name; *at && *at != ' ';) {
                *out++ = *at++;
            }
            size_t slot = table_hash(name) % SLOTS;
            while (slots[slot]) {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = (unsigned char)(i + 1);
        }
    }
}

static const struct tool *look_up(const char *name) {
    pthread_once(&indexed, build_index);
    for (size_t slot = table_hash(name) % SLOTS; slots[slot]; slot = (slot + 1) % SLOTS) {
        if (word_in(name, TOOLS[slots[slot] - 1].names)) {
            return &TOOLS[slots[slot] - 1];
        }
    }
    return &UNKNOWN_TOOL;
}

size_t tool_name_length(const char *name) {
    size_t length = strlen(name);
    for (size_t end = length; end > 1 && strchr(".0123456789", name[end - 1]); end--) {
        if (name[end - 1] == '.' && end < length) {
            length = end - 1;
        }
    }
    return length;
}

const struct tool *tool_find(const char *name) {
    char plain[LONGEST_NAME] = "";
    size_t length = tool_name_length(name);
    if (length >= sizeof plain || (length > 1 && strchr(name, ':'))) {
        return &UNKNOWN_TOOL;
    }
    return look_up(memcpy(plain, name, length));
}

const struct tool *tool_find_subcommand(const char *name, const char *subcommand) {
    char both[LONGEST_NAME];
    if (strlen(name) + strlen(subcommand) + 2 > sizeof both) {
        return &UNKNOWN_TOOL;
    }
    stpcpy(stpcpy(stpcpy(both, name), ":"), subcommand);
    return look_up(both);
}

bool tool_is_standard(const char *program) {
    const char *name = path_basename(program);
    static const char directories[][16] = {"", "/bin/", "/usr/bin/", "/usr/local/bin/"};
    for (size_t i = 0; i < COUNT(directories); i++) {
        if (strlen(directories[i]) == (size_t)(name - program) && starts_with(program, directories[i])) {
            return true;
        }
    }
    return false;
}
