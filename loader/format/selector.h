// The device selector, in the grammar of ONEAPI_DEVICE_SELECTOR:
//
//   selector = term { ";" term }                  terms with "!" come last, and always win
//   term     = [ "!" ] backend ":" item { "," item }
//   item     = "cpu" | "gpu" | "fpga" | part [ "." part [ "." part ] ]
//   part     = number | "*"                       only "*" may follow "*"
//
// A selector never changes once parsed, so any number of threads may query it.
#ifndef TACTUS_LOADER_FORMAT_SELECTOR_H_
#define TACTUS_LOADER_FORMAT_SELECTOR_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SELECTOR_MAX_BYTES = 64 * 1024, SELECTOR_MAX_DEPTH = 3 };

typedef struct selector selector_t;
typedef enum { SELECTOR_CPU, SELECTOR_GPU, SELECTOR_FPGA, SELECTOR_OTHER } selector_type_t;
typedef enum { SELECTOR_OK, SELECTOR_INVALID, SELECTOR_NO_MEMORY } selector_result_t;

// Parses `text`, the value of the environment variable named `variable`. NULL or empty text selects
// every root device. The built-in backends are always valid; `present_backends` adds further names.
// No argument is kept.
//
// On success the caller owns *out_selector and `message` is empty. On failure *out_selector is NULL
// and `message` is one line, cut to `message_size`, that names the variable and the offending part.
// `message` may be NULL if `message_size` is 0.
selector_result_t selector_parse(const char *variable, const char *text,
                                 const char *const *present_backends, size_t backend_count,
                                 selector_t **out_selector, char *message, size_t message_size);

// False only if no device of `backend` can match, so that its adapter need not be opened.
bool selector_may_match_backend(const selector_t *selector, const char *backend);

// Whether a device is selected. `path` has `depth` indices: the root device's in its backend
// (depth 1), then the sub-device's (2), then the sub-sub-device's (3).
//
// An item selects devices of its own depth only, and a type is of depth 1: sub-devices are listed
// only when asked for. An item after "!" also excludes everything below the devices that it names.
bool selector_matches(const selector_t *selector, const char *backend, selector_type_t type,
                      const uint32_t *path, size_t depth);

// Accepts NULL.
void selector_free(selector_t *selector);

#endif  // TACTUS_LOADER_FORMAT_SELECTOR_H_
