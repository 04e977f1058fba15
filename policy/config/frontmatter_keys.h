/* Frontmatter takes almost any text for a key. This refuses the keys that are clearly not what was meant. */
#pragma once

#include "policy/config/document.h"

/* For a document whose root has `permission`, after document_fold_repeats. */
int frontmatter_check_keys(const struct document *document, struct error *error);
