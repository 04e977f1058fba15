/* The programs that an agent starts for its own ends: the user's editor, searches, and looks at the machine.
 */
#pragma once

#include "supervisor/confine/handed_request.h"

/* If the request is for one of them, gives its run what it needs, and spares the user its prompts. */
void helper_programs_equip(struct handed_request *request);
