/* What Pi's file tools read for Pi's own needs. pi-permission-system calls these paths its infrastructure. */
#pragma once

/* Names in Pi's agent folder, separated by spaces. */
#define PI_INFRASTRUCTURE                                                                                    \
    "agents extensions git npm prompts skills themes settings.json SYSTEM.md APPEND_SYSTEM.md AGENTS.md"
/* This lies among them, and is not one. */
#define PI_PERMISSION_LOGS "extensions/pi-permission-system/logs"
/* Pi and its documentation are in the folder of npm's global packages. These programs are links into it. */
#define PI_PACKAGE_PROGRAMS "pi npm"
