/* The `mcp` surface: a call is known by several targets, and the last rule that matches any decides. */
#pragma once

#include "policy/decide/judge/surface.h"

/* A call of the `mcp` tool. */
struct subject mcp_subject(const struct judge *judge, const cJSON *input);
/* Whether a tool's name has the form mcp__SERVER__TOOL; if so, fills `ret_subject`. */
bool mcp_direct_subject(const struct judge *judge, const char *tool, struct subject *ret_subject);
