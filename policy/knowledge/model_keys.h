/* The variables that hold model providers' keys. An agent needs them; the commands that it runs do not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MODEL_KEY_SIZE = 40 };

/* Sorted. */
extern const char MODEL_KEYS[][MODEL_KEY_SIZE];
extern const size_t MODEL_KEY_COUNT;

bool is_model_key(const char *name);
