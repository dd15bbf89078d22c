// A device with the test kernels built for it. It owns all that is made through it, so that a
// benchmark or a scenario can fail at any point without cleaning up.
#ifndef TACTUS_TOOLS_FIXTURE_H_
#define TACTUS_TOOLS_FIXTURE_H_

#include "failure.h"
#include "kernels.h"

typedef struct fixture_object fixture_object_t;

typedef struct {
  tac_device_t *device;
  tac_device_info_t info;
  tac_program_t *program;
  tac_submit_time_t submit_time;  // Of the queues made from now on.
  bool wants_exact_times;         // Likewise, for the profiling ones.
  fixture_object_t *objects;      // Newest first.
} fixture_t;

// Call fixture_close() even if this fails.
bool fixture_open(fixture_t *fixture, tac_device_t *device);
void fixture_close(fixture_t *fixture);

// Releases all that was made or adopted so far, newest first.
void fixture_clear(fixture_t *fixture);

void fixture_adopt(fixture_t *fixture, void *object, void (*release)(void *object));
bool fixture_queue(fixture_t *fixture, uint32_t flags, tac_queue_t **out_queue);
bool fixture_kernel(fixture_t *fixture, const char *name, tac_kernel_t **out_kernel);
bool fixture_graph(fixture_t *fixture, tac_graph_t **out_graph);
// TAC_MEMORY_UNKNOWN gives zeroed pageable memory.
bool fixture_memory(fixture_t *fixture, tac_memory_kind_t kind, size_t bytes, void **out_pointer);

// A launch of one work-item.
static inline tac_launch_t fixture_launch(tac_kernel_t *kernel, const tac_arg_t *args,
                                          uint32_t arg_count) {
  tac_launch_t launch = tac_kernels_launch(kernel, 1, args, arg_count);
  launch.local_size[0] = 1;
  return launch;
}

#endif  // TACTUS_TOOLS_FIXTURE_H_
