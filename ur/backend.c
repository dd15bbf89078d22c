// Compiled once for each plugin.
#include "api.h"

const backend_t backend = {.name = BACKEND_NAME, .id = BACKEND_ID};
