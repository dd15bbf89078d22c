#ifndef TACTUS_TOOLS_CHECK_PRINT_H_
#define TACTUS_TOOLS_CHECK_PRINT_H_

#include <jansson.h>

// Prints one device's result of `tactus check` for a reader.
void check_print(const json_t *device);

#endif  // TACTUS_TOOLS_CHECK_PRINT_H_
