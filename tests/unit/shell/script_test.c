#include <criterion/criterion.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/knowledge/effects.h"
#include "policy/rules/ruling.h"
#include "policy/shell/script.h"

static struct arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(script, .fini = release);

struct example {
    const char *text;
    const char *expected;
};

static const struct command_effects *declared_effects(const struct policy *policy, const char *program) {
    static const char *const none[] = {NULL};
    static const char *const output[] = {"-o", "--output", NULL};
    static const struct command_effects subcommands[] = {{"log", true, ACCESS_READ, output, NULL, 0}};
    static const struct command_effects programs[] = {{"viewer", true, ACCESS_READ, output, NULL, 0},
                                                      {"quiet", true, 0, none, NULL, 0},
                                                      {"git", false, 0, none, subcommands, 1}};
    (void)policy;
    for (size_t i = 0; i < COUNT(programs); i++) {
        if (strcmp(program, programs[i].name) == 0) {
            return &programs[i];
        }
    }
    return NULL;
}

static const struct shell_script *analyse(const char *text) {
    return shell_analyse(
        &arena, &(struct shell_context){.cwd = "/p", .home = "/h", .effects = declared_effects}, text);
}

/* Each command in brackets: round where the catch-all does not apply, and with ? for a floor. */
static void describe_commands(struct text *out, const struct shell_script *script) {
    text_add(out, script->parsed ? "" : "unparsed ");
    for (size_t i = 0; i < script->command_count; i++) {
        const struct shell_command *command = &script->commands[i];
        text_addf(out, command->specific_only ? "(%s)%s" : "[%s]%s", command->text,
                  command->floor ? "?" : "");
    }
}

/* r, w, ? for a guessed write or m for a mention; the directory if it changed; the path. */
static void describe_path(struct text *out, const struct shell_path *path) {
    const char *read = path->mentioned ? "m" : "r";
    const char *write = path->write_guessed ? "?" : "w";
    text_addf(out, "%s%s%s:", out->length ? " " : "", path->access & ACCESS_READ ? read : "",
              path->access & ACCESS_WRITE ? write : "");
    if (!path->base || strcmp(path->base, "/p") != 0) {
        text_addf(out, "<%s>", path->base ? path->base : "");
    }
    text_add(out, path->expanded);
}

static void describe_paths(struct text *out, const struct shell_script *script) {
    for (size_t i = 0; i < script->path_count; i++) {
        if (script->paths[i].shape != SHAPE_PROSE) {
            describe_path(out, &script->paths[i]);
        }
    }
}

static void describe_argv(struct text *out, const struct shell_script *script) {
    for (const char *const *word = script->commands[0].argv; *word; word++) {
        text_addf(out, "<%s>", *word);
    }
}

static void check(const struct example *examples, size_t count,
                  void (*describe)(struct text *, const struct shell_script *)) {
    for (size_t i = 0; i < count; i++) {
        struct text got = {0};
        describe(&got, analyse(examples[i].text));
        cr_expect_str_eq(text_string(&got), examples[i].expected, "%s\n want %s\n got  %s", examples[i].text,
                         examples[i].expected, text_string(&got));
        text_free(&got);
    }
}

Test(script, grammar) {
    static const struct example examples[] = {
        {"a && b | c; d &", "[a][b][c][d]"},
        {"A=1 >f a  b 2>&1 c # d", "[a  b c]"},
        {"a \\\n b\\\n && c", "[a \\\n b][c]"},
        {"X=$(a) Y=2", "[X=$(a) Y=2][a]"},
        {">f", ""},
        {"if a; then b; elif c; then d; else e; fi", "[a][b][c][d][e]"},
        {"i\\\nf a; then b; fi &\\\n& c", "[a][b][c]"},
        {"select x in $(a); do b; done", "[a][b]"},
        {"case $(a) in b) c;& (d|$(e)) f;;& esac", "[a][c][e][f]"},
        {"f() { a; }; function g () (b); function h ((1))", "[a][b][((1))]"},
        {"coproc a b; coproc N { c; }", "[a b][c]"},
        {"[[ $(a) =~ (b|c d) && x < y ]]", "[[[ $(a) =~ (b|c d) && x < y ]]][a]"},
        {"((a) && (b))", "[a][b]"},
        {"a $((b `#)`))", "[a $((b `#)`))][b `#)`]"},
        {"a $((1 << 2))\nb", "[a $((1 << 2))][b]"},
        {"a `b \\`c\\``", "[a `b \\`c\\``][b `c`][c]"},
        {"a \"${x:-'$(b)'}\"", "[a \"${x:-'$(b)'}\"][b]"},
        {"a ${ b; }", "[a ${ b; }][b]"},
        {"a !(b|c) @(d|$(e))", "[a !(b|c) @(d|$(e))][e]"},
        {"!(a)", "[a]"},
        {"time (a); time -p { b; }", "[a][b]"},
        {"x=(1 $(a) # )\n) b", "[b][a]"},
        {"x[ #]=1; a", "[x[ #]=1][a]"},
        {"y=1 >f z=1 x[ ; a ; ]=1", "[x[][a][]=1]"},
        {"a <<E <<-'F'\n$(b)\nE\n\t$(c)\n\tF\nd", "[a][b][d]"},
        {"a <<E\nE\\\n\nb", "[a][b]"},
        {"a <<E $(b\nc)\nd\nE", "[a $(b\nc)][b][c]"},
        {"a $(b <<E\nc\nE)\nd", "[a $(b <<E\nc\nE)][b][d]"},
        {"a <<E\nno end", "[a]"},
        {"a b 'c", "unparsed [a b]"},
        {"a; fi", "unparsed [a]"},
        {"a | ! b", "unparsed [a]"},
        {"a > > b", "unparsed [a]"},
        {"{ a }", "unparsed [a }]"},
        {"[[ a b ]]", "unparsed "},
    };
    check(examples, COUNT(examples), describe_commands);
}

Test(script, quotes_are_removed) {
    static const struct example examples[] = {
        {"'a b'\"c\\\"\\d\"\\ e ''", "<a bc\"\\d e><>"},
        {"$'\\x72\\155\\u00e9\\cA\\q' $\"b\"", "<rmé\001\\q><b>"},
        {"$'r\\0x'm", "<rm>"},
        {"r\\\nm \"$x\"y $", "<rm><$xy><$>"},
    };
    check(examples, COUNT(examples), describe_argv);
}

Test(script, wrappers) {
    static const struct example examples[] = {
        {"timeout -k5 1m nice -5 a", "(timeout -k5 1m nice -5 a)(nice -5 a)[a]"},
        {"env - A=\"$B\" a", "(env - A=\"$B\" a)[a]"},
        {"env A=$B a", "[env A=$B a]?[a]"},
        {"timeout --new 5 a", "[timeout --new 5 a]?[a]"},
        {"timeout \"$T\" a", "[timeout \"$T\" a]?[a]"},
        {"nice -n {1,b} a", "[nice -n {1,b} a]?[a]"},
        {"nice -n \"$@\" a", "[nice -n \"$@\" a]?[a]"},
        {"nohup $A", "[nohup $A]?[$A]"},
        {"nohup \"$HOME/bin/a\"", "(nohup \"$HOME/bin/a\")[\"$HOME/bin/a\"]"},
        {"./env a", "[./env a][a]"},
        {"env.1 a", "[env.1 a][a]"},
        {"xargs", "[xargs]"},
        {"command -v a", "[command -v a]"},
        {"sudo -u x A=1 a", "[sudo -u x A=1 a]?[a]"},
        {"flock f -c 'a; b'", "(flock f -c 'a; b')[a][b]"},
        {"bash -euo pipefail -c a", "(bash -euo pipefail -c a)[a]"},
        {"bash -oc pipefail a", "(bash -oc pipefail a)[a]"},
        {"bash s.sh -c a", "[bash s.sh -c a]"},
        {"sh -c \"a $B\"", "[sh -c \"a $B\"]?(a $B)"},
        {"sh -c 'a \"'", "[sh -c 'a \"']?[a]"},
        {"xargs sh -c", "(xargs sh -c)[sh -c]?"},
        {"xargs -I% sh -c 'a %'", "[xargs -I% sh -c 'a %'][sh -c 'a %'][a %]"},
        {"find -exec a + {} + -ok b \\;", "[find -exec a + {} + -ok b \\;][a + {}][b]"},
        {"find -name -exec -exec a \\;", "[find -name -exec -exec a \\;][a]"},
        {"parallel -j2 a ::: b", "(parallel -j2 a ::: b)[a]"},
        {"parallel ::: a", "[parallel ::: a]?"},
        {"watch -n1 'a | b'", "(watch -n1 'a | b')[a][b]"},
        {"trap 'a' EXIT", "[trap 'a' EXIT](a)"},
        {"sh <<'E'\na\nE", "[sh](a)"},
        {"busybox a", "[busybox a](a)"},
        {"sh -c - a", "(sh -c - a)[a]"},
        {"sh -c 'a &>f b'", "[sh -c 'a &>f b'][a b]"},
        {"zsh -c 'a *(e:b:)'", "[zsh -c 'a *(e:b:)'][a *(e:b:)]"},
        {"time a/b=c d", "[time a/b=c d]?[d]"},
        {"xargs watch a", "[xargs watch a][watch a][a]"},
    };
    check(examples, COUNT(examples), describe_commands);
}

Test(script, paths) {
    static const struct example examples[] = {
        {"cat a <b >c 2>&1 >&d <>e <<<f", "r:b w:c w:d rw:e r:a"},
        {"cat ~/a $HOME/b \"${PWD}\"/c '$HOME' ~x", "r:/h/a r:/h/b r:/p/c r:$HOME r:~x"},
        {"HOME=/x; cat ~/a $HOME/b", "r:/h/a r:$HOME/b"},
        {"HOME=/x cat ~/a", "r:/h/a"},
        {"cat {a,b{c,d}}.e", "r:a.e r:bc.e r:a.e r:bd.e"},
        {"echo .env >> .gitignore; git check-ignore .env; [ -f .env ]", "w:.gitignore m:.env m:.env"},
        {"curl -d .env https://x/.env -o out", "m:.env r?:out"},
        {"cat <(a) /dev/fd/3 - >/dev/tcp/localhost/1", "m:/dev/tcp/localhost/1"},
        {"git commit -am /api --file=m", "m:/api r?:m"},
        {"git -C d add ../a", "r?:d r?:</p/d>../a"},
        {"grep -rne/x -A3 a; grep b -e /y", "r:a r:b"},
        {"rg --files d", "r:d"},
        {"sed -i.bak /x/d a; sed -nf s b", "rw:a r:s r:b"},
        {"sort -t / -oa b", "m:/ w:a r:b"},
        {"find d -name .env -delete", "rw:d m:.env"},
        {"find d -exec cat {} e \\;", "r:d r:e"},
        {"cp a b; dd if=c of=d bs=1", "r?:a rw:b r:c w:d"},
        {"python3.11 -c /x a; python s.py -c b", "r?:a r?:s.py r?:b"},
        {"perl -pi -e s/a/b/ c; jq .env d", "r?:c r?:d"},
        {"touch 'a b'; a $(b c)/d \"$(e f/g)\"", "rw:a b r?:$(b c)/d r?:c r?:f/g"},
        {"sed -i '' /x/d a", "rw:a"},
        {"./cat a", "r?:a"},
        {"a 'b c' '/d e' x=/y @z '/.*'", "r?:/d e"},
        {"viewer a; viewer -xo b; quiet c", "r:a r?:b"},
        {"git -P log a; git log --output=b; git add c", "r:a r?:b r?:c"},
    };
    check(examples, COUNT(examples), describe_paths);
}

Test(script, directories) {
    static const struct example examples[] = {
        {"cd a && cd ../b; <x", "r:a r:</p/a>../b r:</p/b>x"},
        {"(cd a); cd b | :; cd c & <x", "r:a r:b r:c r:x"},
        {"if :; then cd a; <x; else <y; fi; <z", "r:a r:</p/a>x r:y r:z"},
        {"cd; <x", "r:</h>x"},
        {"cd -; <x; cd /a; <y", "r:<>x r:<>/a r:</a>y"},
        {"cd $(<x); <y", "r:x r:<>y"},
        {"eval cd a; sh -c 'cd b'; <x", "r:a r:</p/a>b r:</p/a>x"},
        {"pushd a; popd; <x", "r:a r:<>x"},
        {"env -C a cat x; <y", "r?:a r:</p/a>x r:y"},
    };
    check(examples, COUNT(examples), describe_paths);
}

static const char *repeat(const char *open, size_t count, const char *middle, const char *close) {
    char *text = arena_alloc(&arena, (strlen(open) + strlen(close)) * count + strlen(middle) + 1);
    char *end = text;
    for (size_t i = 0; i < 2 * count + 1; i++) {
        end = stpcpy(end, i < count ? open : i == count ? middle : close);
    }
    return text;
}

Test(script, nesting_is_read_up_to_the_limit_and_refused_past_it) {
    static const char *const pairs[][2] = {
        {"( ", " )"},  {"{ ", "; }"},      {"a $(", ")"},           {"a $((", ") )"},
        {"$((", "))"}, {"\"${a:-", "}\""}, {"if a; then ", "; fi"}, {"env ", ""},
        {"eval ", ""}, {"a=($(", "))"},    {"f() { ", "; }"},       {"$[", "]"}};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        cr_expect(analyse(repeat(pairs[i][0], 45, "b", pairs[i][1]))->parsed, "%s", pairs[i][0]);
        const struct shell_script *deep = analyse(repeat(pairs[i][0], 20000, "b", pairs[i][1]));
        cr_expect(deep->too_large && !deep->parsed, "%s", pairs[i][0]);
    }
}

Test(script, length_is_read_up_to_the_limit_and_refused_past_it) {
    cr_expect_eq(analyse(repeat("a b;", SHELL_MAX_WORDS / 2, "", ""))->command_count, SHELL_MAX_WORDS / 2);
    cr_expect(analyse(repeat("a b;", SHELL_MAX_WORDS / 2, "a", ""))->too_large);
    cr_expect(analyse(repeat("a", SHELL_MAX_LENGTH, "", ""))->parsed);
    cr_expect(analyse(repeat("a", SHELL_MAX_LENGTH, "a", ""))->too_large);
}

Test(script, argv_is_never_expanded) {
    const char *argv[] = {"env", "cat", "$(a)", "b c", "*", NULL};
    const struct shell_script *script = shell_analyse_argv(&arena, &(struct shell_context){0}, argv);
    cr_assert_eq(script->command_count, 2);
    cr_expect_str_eq(script->commands[1].text, "cat '$(a)' 'b c' '*'");
}

Test(script, payload) {
    cr_expect_str_eq(shell_payload((const char *[]){"/bin/sh", "-ec", "--", "a", "b", NULL}), "a");
    cr_expect_str_eq(shell_payload((const char *[]){"-bash", "-c", "-l", "a", NULL}), "a");
    cr_expect_null(shell_payload((const char *[]){"bash", "s.sh", "-c", "a", NULL}));
    cr_expect_null(shell_payload((const char *[]){"python3", "-c", "a", NULL}));
    cr_expect_null(shell_payload((const char *[]){"sh", "-c", NULL}));
    cr_expect_null(shell_payload((const char *[]){NULL}));
}

Test(script, suggestions) {
    static const struct example examples[] = {{"ls", "ls"},
                                              {"ls -l a", "ls *"},
                                              {"git push origin", "git push *"},
                                              {"git status", "git status*"},
                                              {"npm run build -- x", "npm run build *"},
                                              {"npm install x", "npm install *"},
                                              {"aws s3", "aws s3*"},
                                              {"/bin/git add a", "/bin/git add *"},
                                              {"git -C a push", "git -C a push"},
                                              {"$A b", "$A b"},
                                              {"'a b' c", "'a b' c"},
                                              {"docker compose up -d", "docker compose up *"}};
    for (size_t i = 0; i < COUNT(examples); i++) {
        cr_expect_str_eq(shell_suggest(&arena, examples[i].text), examples[i].expected);
    }
}
