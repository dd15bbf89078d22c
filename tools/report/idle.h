// How busy each device was, and why it was idle.
#ifndef TACTUS_TOOLS_REPORT_IDLE_H_
#define TACTUS_TOOLS_REPORT_IDLE_H_

#include "contents.h"

// An array with an object for each device that had work, which holds its longest gaps.
json_t *idle_describe(contents_t *contents);

#endif  // TACTUS_TOOLS_REPORT_IDLE_H_
