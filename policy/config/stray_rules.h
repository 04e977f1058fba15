/*
 * Finds the lines of an agent's Markdown file that look like rules but lie outside the `permission` block of
 * its frontmatter, where they would have no effect.
 */
#pragma once

#include "policy/base/text.h"
#include "policy/config/document.h"

enum stray_region {
    STRAY_NO_FRONTMATTER, /* anywhere in a file that does not start with --- */
    STRAY_FRONTMATTER,
    STRAY_AFTER_FRONTMATTER, /* below the closing ---, before any prose */
    STRAY_PROSE,
};

/* Set the first four members and zero the rest. Free `plain` afterwards. */
struct stray_finder {
    struct document *document;
    struct arena *arena;
    struct error *error;
    enum stray_region region;

    bool follows_block; /* the caller sets this when a line was part of the `permission` block */
    struct text plain;
    bool saw_text;
    bool saw_prose;
    bool saw_heading; /* a misplaced `permission:` */
    bool in_code_fence;
    bool parent_opens_map; /* the last top-level key had no value on its line */
    /* A block is the lines that are indented further than the one that starts it. */
    enum { BLOCK_NONE, BLOCK_RULES, BLOCK_TEXT_START, BLOCK_TEXT } block;
    size_t block_indent;
    int heading_line; /* of a misplaced `permission:` that starts the block, or 0 */
};

/* Takes the next line that is not blank. Fails, or sets the document's warning. */
int stray_rules_check(struct stray_finder *finder, const char *text, int line, size_t indent, bool top_level);
