// The kinds of device that a SYCL program is compiled for, and how icpx names them.
#ifndef TACTUS_TOOLS_SYCL_TARGETS_H_
#define TACTUS_TOOLS_SYCL_TARGETS_H_

#include <jansson.h>
#include <stdbool.h>

// A list of targets is a JSON array of names without repeats: "sm_90", "gfx90a" or "spirv".

// Those of this machine's GPUs.
json_t *targets_of_gpus(void);

// Those of a list as the user typed it. Ends the process on an unknown name.
json_t *targets_parse(const char *list);

size_t targets_count(const json_t *targets, const char *prefix);

// Appends the options that choose them.
void targets_add_options(const json_t *targets, json_t *options);

#endif  // TACTUS_TOOLS_SYCL_TARGETS_H_
