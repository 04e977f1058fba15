/* Reads a NULL-terminated list of NAME=VALUE. It needs only string.h, so the shim can link it. */
#pragma once

/* The value in one entry if it sets `name`, else NULL. */
const char *environment_value(const char *entry, const char *name);
/* The first value of `name`, or NULL. The list may be NULL. */
const char *environment_get(const char *const *environment, const char *name);
