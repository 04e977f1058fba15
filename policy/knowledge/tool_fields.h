/* What the names in a tool call tell, for tools of any agent, extension or MCP server. */
#pragma once

#include <stdbool.h>

enum field_kind {
    FIELD_UNKNOWN,
    FIELD_TEXT,        /* prose, code or a pattern, which may mention a file that it does not use */
    FIELD_PATH,        /* file_path, outDir, destination */
    FIELD_SOURCE_PATH, /* a path that is only read: scriptPath, attachments */
};

enum field_kind field_kind_of(const char *name);
/* Whether a tool's name says that it only reads, as mcp__docs__get_file does. */
bool tool_name_says_reading(const char *name);
