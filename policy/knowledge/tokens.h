/* Services whose tokens are known by the variables that hold them, and the hosts at which they are good. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The lists are separated by spaces. */
struct token_service {
    const char *variables;
    const char *prefixes;         /* with which its tokens start */
    const char *shared_variables; /* that hold one of its tokens only if the value has such a prefix */
    const char *hosts;            /* the first is the one under which tools' settings keep the token */
    const char *host_variables;   /* that name a server of the user's own, as a host or a URL */
    const char *likely_hosts;     /* patterns for such servers, only to explain why a command has failed */
};

/* It ends with a row that has no `variables`. */
extern const struct token_service TOKEN_SERVICES[];

/* A quick test that the name of every variable in the table passes, and few others do. */
bool token_variable_fits(const char *variable);
bool token_service_owns(const struct token_service *service, const char *variable, const char *value);
/* Whether the variable is one in which people keep the token of whichever npm registry they use. */
bool token_variable_is_for_npm(const char *variable);
/* The length of the prefix by which a token shows its kind, or 0. */
size_t token_prefix_length(const char *value);
