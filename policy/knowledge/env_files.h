/* The names of files that hold a project's secrets, as the starter policy has them. */
#pragma once

#define ENV_FILE_PATTERN "*.env"
#define ENV_VARIANT_PATTERN "*/.env.*"
