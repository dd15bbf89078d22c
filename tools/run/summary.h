// The table per kernel, from the trace files that a run wrote.
#ifndef TACTUS_TOOLS_RUN_SUMMARY_H_
#define TACTUS_TOOLS_RUN_SUMMARY_H_

#include <jansson.h>
#include <stdint.h>

// Adds "traces" and "kernels" to `result`, from the events since `start_ns` in the files that
// `pattern` names with any process id. Kernels come by falling total time. A NULL pattern
// names none.
void summary_read(const char *pattern, uint64_t start_ns, json_t *result);

void summary_print(const json_t *result, FILE *file);

#endif  // TACTUS_TOOLS_RUN_SUMMARY_H_
