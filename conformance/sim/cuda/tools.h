// How a profiler's library watches the simulated driver, as CUPTI does the real one.
#ifndef TACTUS_SIM_CUDA_TOOLS_H
#define TACTUS_SIM_CUDA_TOOLS_H

#include "sim_driver.h"

typedef enum work_type { WORK_UNSEEN, WORK_KERNEL, WORK_COPY, WORK_FILL } work_type;

// What a profiler is told of a piece of work.
typedef struct work_facts {
  work_type type;
  const char *name;
  uint32_t grid[3], block[3];
  uint64_t bytes;
  int source, destination;  // 0 for pageable memory, 1 for pinned, 2 for the device's
} work_facts;

typedef struct sim_cuda_tool {
  // At the start and the end of each entry point. `context` is the thread's, or NULL.
  void (*on_call)(const char *name, bool is_entering, void *context);
  void (*on_context_end)(void *context);
  // Inside the call that submits the work. What it returns, unless NULL, goes to on_finish.
  void *(*on_submit)(const work_facts *facts);
  void (*on_finish)(void *record, const sim_outcome *outcome);
} sim_cuda_tool;

// `tool` must stay valid.
SIM_API void sim_cuda_attach_tool(const sim_cuda_tool *tool);
SIM_API bool sim_cuda_find_device(void *context, uint32_t *out_ordinal);

// ---- For the driver itself.

extern const sim_cuda_tool *_Atomic attached_tool;

// The name of the call that the tool was told of, or NULL.
const char *tool_enter_call(const char *name);
void tool_leave_call(const char *const *name);

// Loads the library that CUDA_INJECTION64_PATH names, as cuInit does.
void tool_inject(void);

#endif
