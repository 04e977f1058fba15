/* Trust in a project's file: a copy of the content that the user approved, kept outside the project. */
#pragma once

#include "policy/base/places.h"
#include "policy/config/document.h"

bool trust_holds(struct arena *arena, const struct places *places, const struct document *document);
int trust_pin(struct arena *arena, const struct places *places, const struct document *document,
              struct error *error);
int trust_revoke(struct arena *arena, const struct places *places, const char *file, struct error *error);
