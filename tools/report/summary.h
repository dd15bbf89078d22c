// The summary of traces, as JSON and as tables.
#ifndef TACTUS_TOOLS_REPORT_SUMMARY_H_
#define TACTUS_TOOLS_REPORT_SUMMARY_H_

#include "contents.h"

// Adds "traces", "kernels", "copies", "ranges", "devices" and "notes" to `result`, and frees the
// contents. Groups come by falling total time.
void summary_describe(contents_t *contents, json_t *result);

// `prefix` starts each line that is not part of a table.
void summary_print(const json_t *result, const char *prefix, FILE *file);

#endif  // TACTUS_TOOLS_REPORT_SUMMARY_H_
