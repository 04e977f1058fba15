/* The keys of a git config that are harmless whatever their value, as patterns for git_key_matches. */
#pragma once

extern const char GIT_HARMLESS_KEYS[];
