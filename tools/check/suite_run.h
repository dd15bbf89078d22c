// The conformance suite as a part of a report.
#ifndef TACTUS_TOOLS_CHECK_SUITE_RUN_H_
#define TACTUS_TOOLS_CHECK_SUITE_RUN_H_

#include <jansson.h>

// Runs the tactus-cts beside this program on the devices of TACTUS_DEVICE_SELECTOR, and starts it
// again after a case that ends its process. Gives {"passed", "ending", "passed_cases",
// "skipped_cases": [name], "failed_cases": {name: output}}.
json_t *suite_run(void);

#endif  // TACTUS_TOOLS_CHECK_SUITE_RUN_H_
