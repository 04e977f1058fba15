/* What a decision about a write needs to know of git. */
#pragma once

#include "policy/knowledge/git/layout.h"
#include "policy/knowledge/git/settings.h"

enum git_effect {
    GIT_EFFECT_UNKNOWN, /* anything may come to be under the name */
    GIT_EFFECT_JUDGED,  /* what comes there is the subject of a decision of its own */
    GIT_EFFECT_NONE,    /* git reads nothing new: the write removes, makes an empty folder or sets metadata */
};

struct git_facts {
    enum git_file file;
    enum git_effect effect;
    /* This is that decision of its own. Rules and other guards have had their say about the name. */
    bool is_about_content;
    const struct git_settings *before; /* NULL for none */
    const struct git_settings *after;  /* NULL if the content cannot be judged */
};
