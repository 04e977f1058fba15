/* Which agent session this process works for. The audit log and the undo journal group runs by it. */
#pragma once

#include "supervisor/audit/write/audit.h"

/*
 * The session is named by its socket, or else by the agent's process. `is_agents_child` tells that an agent
 * has started this process, perhaps through a shell.
 */
struct run_source agent_session_find(struct arena *arena, bool is_agents_child);
