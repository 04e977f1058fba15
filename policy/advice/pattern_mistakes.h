/* Spots patterns that are written in another tool's syntax, or damaged by pasting, and so match the wrong
 * text. */
#pragma once

/*
 * What is wrong, worded to follow the quoted pattern, or NULL. `surfaces` is the bit of the surface that the
 * pattern is under, or 0 for an extension's tool.
 */
const char *pattern_mistake(const char *pattern, unsigned surfaces);
