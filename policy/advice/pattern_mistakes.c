#include "policy/advice/pattern_mistakes.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/config/spelling.h"
#include "policy/rules/ruleset.h"
#include "policy/rules/wildcard.h"

#define ONLY_WILDCARDS "; only * and ? are special"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static size_t count_of(const char *text, char letter) {
    size_t count = 0;
    for (; *text; text++) {
        count += *text == letter;
    }
    return count;
}

static bool has_curly_quotes(const char *pattern) {
    return spelling_starts_with(pattern, LOOKALIKE_QUOTE) || spelling_ends_with(pattern, LOOKALIKE_QUOTE) ||
           strstr(pattern, "\u201c");
}

/* A command keeps the quotes that it is typed with, so only those around all of it, or a lone one, are stray.
 */
static bool has_stray_quotes(const char *pattern) {
    char first = pattern[0];
    char last = pattern[strlen(pattern) - 1];
    return (strchr("\"'`", first) && (count_of(pattern, first) == 1 || first == last)) ||
           (strchr("\"'`", last) && count_of(pattern, last) == 1);
}

static bool has_outer_space(const char *pattern) {
    return pattern[0] == ' ' || ends_with(pattern, " ");
}

static bool has_invisible(const char *pattern) {
    return spelling_has_invisible(pattern) || strpbrk(pattern, "\t\r\b\f");
}

static bool has_false_star(const char *pattern) {
    return spelling_has(pattern, LOOKALIKE_STAR);
}

static bool has_long_dash(const char *pattern) {
    const char *space = pattern;
    while ((space = strchr(space, ' ')) && !spelling_starts_with(++space, LOOKALIKE_DASH)) {
    }
    return space != NULL;
}

static bool is_claude_rule(const char *pattern) {
    return isupper((unsigned char)pattern[0]) && pattern[strspn(pattern, LETTERS)] == '(' &&
           ends_with(pattern, ")");
}

static bool is_regex(const char *pattern) {
    return pattern[0] == '^' || ends_with(pattern, "$") || strstr(pattern, ".+") ||
           wildcard_match("*(*|*)*", pattern) ||
           (starts_with(pattern, ".*") && isalpha((unsigned char)pattern[2]) && ends_with(pattern, ".*"));
}

static bool has_braces(const char *pattern) {
    const char *open = strchr(pattern, '{');
    return open && strchr(open, '}') && open[strcspn(open, ",} ")] == ',';
}

/* Not `[id]` or `[...slug]` at the start of a name, as web frameworks have them, or a shell's `[ test ]`. */
static bool has_brackets(const char *pattern) {
    const char *open = strchr(pattern, '[');
    if (!open || !strchr(open, ']') || open[1] == ' ' || starts_with(open, "[[ ")) {
        return false;
    }
    size_t length = strspn(open + 1, "[." LETTERS);
    bool is_route =
        open > pattern && open[-1] == '/' && open[1 + length] == ']' && strchr("]/.", open[2 + length]);
    return !is_route;
}

static bool has_backslash(const char *pattern) {
    return strchr(pattern, '\\');
}

static bool has_regex_escape(const char *pattern) {
    const char *slash = strchr(pattern, '\\');
    return slash && slash[1] && strchr("*?.sdwb", slash[1]);
}

static bool has_variable(const char *pattern) {
    const char *rest = pattern_after_home(pattern);
    const char *sign = strchr(rest ? rest : pattern, '$');
    return (sign && (isupper((unsigned char)sign[1]) || sign[1] == '{' || sign[1] == '(')) ||
           wildcard_match("%?*%*", pattern);
}

static bool names_a_user(const char *pattern) {
    return pattern[0] == '~' && isalpha((unsigned char)pattern[1]);
}

static bool is_negated(const char *pattern) {
    return pattern[0] == '!' && pattern[1] != ' ';
}

static bool is_list(const char *pattern) {
    return strstr(pattern, ", ") || strchr(pattern, '|') || strstr(pattern, ",*");
}

static bool has_globstar(const char *pattern) {
    return strstr(pattern, "/**/");
}

static bool is_url(const char *pattern) {
    return strstr(pattern, "://");
}

static bool is_unnormalised(const char *pattern) {
    return strchr("/*", pattern[0]) &&
           (strstr(pattern, "//") || strstr(pattern, "/./") || strstr(pattern, "/../"));
}

static bool is_more_than_host(const char *pattern) {
    return strpbrk(pattern, "/@ ") || starts_with(pattern, "domain:");
}

static bool starts_with_dot(const char *pattern) {
    return pattern[0] == '.';
}

static bool has_non_ascii(const char *pattern) {
    while (*pattern && isascii(*pattern)) {
        pattern++;
    }
    return *pattern;
}

/* The first of `letters` that the shell would take for an operator, or NULL. */
static const char *find_operator(const char *pattern, const char *letters) {
    char quote = '\0';
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
        } else if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? '\0' : *at);
        } else if (!quote && strchr(letters, *at)) {
            return at;
        }
    }
    return NULL;
}

static bool has_redirect(const char *pattern) {
    const char *sign = find_operator(pattern, "<>");
    return sign && sign[1] != '(';
}

static bool joins_commands(const char *pattern) {
    return find_operator(pattern, "|&;") != NULL;
}

static bool starts_with_assignment(const char *pattern) {
    size_t length = strspn(pattern, "_0123456789" LETTERS);
    return length > 0 && pattern[length] == '=' && strchr(pattern, ' ');
}

static bool has_claude_prefix(const char *pattern) {
    return ends_with(pattern, ":*") && !strchr(pattern, '/') && !strchr(pattern, '@');
}

static bool has_dot_star(const char *pattern) {
    return starts_with(pattern, ".*") || (ends_with(pattern, " .*") && !starts_with(pattern, "rm "));
}

enum { PATHS = SURFACES_WITH_PATHS, ANY = INT_MAX };

/* The first row that applies is reported. */
static const struct {
    unsigned surfaces;
    bool (*applies)(const char *pattern);
    const char *message;
} MISTAKES[] = {
    {ANY, has_curly_quotes, "has curly quotes, which are matched as text; remove them"},
    {ANY, has_stray_quotes, "has stray quotes, which are matched as text; remove them"},
    {ANY, has_outer_space, "starts or ends with a space, which is matched as text"},
    {ANY, has_invisible, "holds an invisible character, a tab or a special space; type it again"},
    {ANY, has_false_star, "has a look-alike of *, which is no wildcard"},
    {ANY, is_claude_rule, "is in Claude Code's syntax; `permwrap policy import` converts such rules"},
    {ANY, is_regex, "looks like a regular expression" ONLY_WILDCARDS},
    {ANY, has_braces, "has braces, which are not expanded; write one rule for each choice"},
    {ANY, is_negated, "starts with !, which does not negate; write a later rule with the other action"},
    {SURFACE_NETWORK, is_url, "is a URL; a rule matches HOST or HOST:PORT"},
    {SURFACE_NETWORK, is_more_than_host, "has more than HOST or HOST:PORT; for a range of addresses, use *"},
    {SURFACE_NETWORK, starts_with_dot, "starts with a dot; write *. for the names below a domain"},
    {SURFACE_NETWORK, has_non_ascii, "is not ASCII; write the name in its xn-- form"},
    {ANY & ~SURFACE_NETWORK, has_brackets, "has brackets, which are matched as text" ONLY_WILDCARDS},
    {ANY & ~SURFACE_BASH, has_backslash, "has a backslash, which neither escapes nor separates folders"},
    {ANY & ~SURFACE_BASH, has_variable, "has a variable; only a leading ~ or $HOME is expanded"},
    {ANY & ~SURFACE_BASH, is_list, "looks like a list; write one rule for each pattern"},
    {PATHS, names_a_user, "starts with ~user, which is not expanded; write the absolute path"},
    {PATHS, is_url, "is a URL; write a path"},
    {PATHS, has_globstar, "needs a folder in place of **; a single * already crosses slashes"},
    {PATHS, is_unnormalised, "has //, /./ or /../, which no resolved path has"},
    {SURFACE_BASH, has_redirect,
     "has a redirect, which is not part of the matched command; use a `path` rule"},
    {SURFACE_BASH, joins_commands, "joins commands, but each command of a pipeline or list is matched alone"},
    {SURFACE_BASH, starts_with_assignment,
     "starts with an assignment, which is not part of the matched command"},
    {SURFACE_BASH, has_claude_prefix,
     "ends with :*, which needs a real colon; for any arguments, end with a space and *"},
    {SURFACE_BASH, has_regex_escape, "has a backslash, which does not escape" ONLY_WILDCARDS},
    {SURFACE_BASH, has_dot_star, "has .*, which needs a real dot; * alone matches anything"},
    {SURFACE_BASH, has_long_dash, "has a long dash where an option would start; write - or --"},
};

const char *pattern_mistake(const char *pattern, unsigned surfaces) {
    for (size_t i = 0; i < COUNT(MISTAKES); i++) {
        bool concerns = MISTAKES[i].surfaces == ANY || (MISTAKES[i].surfaces & surfaces);
        if (concerns && MISTAKES[i].applies(pattern)) {
            return MISTAKES[i].message;
        }
    }
    return NULL;
}
