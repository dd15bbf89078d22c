// Private to the harness: what its C and C++ halves ask of each other.
#ifndef TACTUS_CONFORMANCE_HARNESS_SHIM_H_
#define TACTUS_CONFORMANCE_HARNESS_SHIM_H_

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

int shim_run_cases(int argc, char **argv);

// Record a result for the running case. Thread-safe.
void shim_report_failure(const char *file, int line, const char *message);
void shim_report_skip(const char *file, int line, const char *reason);

// Runs body(context) until it returns or calls test_end(). In C, so that the jump out of the body
// crosses no C++ frame.
void harness_run_body(test_body_t body, void *context);

#ifdef __cplusplus
}
#endif

#endif  // TACTUS_CONFORMANCE_HARNESS_SHIM_H_
