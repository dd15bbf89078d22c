// The simulated libcuda.so.1: what its files share.
//
// It follows NVIDIA's driver API reference. A bad value is only an error. What the reference
// forbids or leaves undefined is also logged as a misuse.
#ifndef TACTUS_SIM_CUDA_DRIVER_H
#define TACTUS_SIM_CUDA_DRIVER_H

// With these, cuda.h renames nothing that has several versions, and declares and exports them all.
#define __CUDA_API_VERSION_INTERNAL
#define __CUDA_API_PUSH_VISIBILITY_DEFAULT
#include <cuda.h>
#include <pthread.h>
#include <sys/queue.h>

#include "sim_driver.h"
#include "tools.h"

enum {
  DEVICE_COUNT = 2,
  MULTIPROCESSOR_COUNT = 4,
  WARP_SIZE = 32,
  REGISTER_COUNT = 32,  // of any kernel
  MAX_BLOCK_THREADS = 1024,
  MAX_BLOCK_Z = 64,
  MAX_GRID_X = INT32_MAX,
  MAX_GRID_YZ = 65535,
  MULTIPROCESSOR_THREADS = 2048,
  MULTIPROCESSOR_BLOCKS = 16,
  SHARED_BYTES = 48 << 10,
  SHARED_BYTES_OPT_IN = 96 << 10,
  MAX_PITCH = INT32_MAX,
  GREATEST_PRIORITY = -5,
};
#define DEVICE_MEMORY_BYTES ((size_t)4 << 30)

// Returns from the function unless `call` succeeds.
#define TRY(call)                            \
  do {                                       \
    const CUresult tried = (call);           \
    if (tried != CUDA_SUCCESS) return tried; \
  } while (0)

// Returns CUDA_ERROR_INVALID_VALUE from the function unless `condition` holds.
#define VALID(condition) TRY((condition) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

typedef enum call_needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } call_needs;

// Opens every entry point: counts the call, and returns an injected fault or an unmet need.
#define BEGIN(needs)                                                                            \
  static sim_function this_function = {.name = __func__};                                       \
  const char *const told __attribute__((cleanup(tool_leave_call))) = tool_enter_call(__func__); \
  TRY(call_begin(&this_function, needs))

CUresult call_begin(sim_function *function, call_needs needs);

static inline void *as_pointer(CUdeviceptr address) {
  return (void *)(uintptr_t)address;
}

// ---- Devices and contexts.

CUresult device_check(CUdevice device);

// Never freed, so that what was made in it can tell that it is gone.
typedef struct context {
  CUcontext handle;
  CUdevice ordinal;
  sim_device *device;
  atomic_bool destroyed;
  atomic_bool peer_enabled[DEVICE_COUNT];
  unsigned long long id;
  // A primary context keeps its handle through a reset. This is what the handle then stands for.
  struct context *_Atomic successor;
  struct context *next;

  // Guarded by the lock of stream.c.
  struct stream *legacy_stream;  // made on first use
  LIST_HEAD(, stream) blocking_streams;
} context;

// NULL if the thread has none.
context *context_current(void);
// Fails for a destroyed context, and with the sticky error for one whose device is lost.
CUresult context_check(const context *checked);
CUresult context_get(CUcontext handle, context **out_context);
// Whether `owner` is a context of this driver.
bool context_exists(const void *owner);
// Waits for all the work of the context's device, and stalls other threads' submits meanwhile.
CUresult context_drain(const context *waited);
CUresult wait_to_result(sim_wait_result result);

// ---- Work: an immutable launch, copy, fill or host function, run once or by many graph launches.

// The first member of a block from work_create.
typedef struct work {
  _Atomic size_t references;
  sim_command_kind kind;
  bool needs_copy_engine;
  work_facts facts;
  void (*run)(const struct work *self);
} work;

// A zeroed block of `size` bytes, with one reference.
void *work_create(size_t size, sim_command_kind kind, void (*run)(const work *self));
work *work_retain(work *retained);
// NULL is ignored.
void work_release(work *released);
// Takes over one reference.
void work_submit(work *submitted, sim_stream *queue, bool unbounded);

CUresult work_create_launch(const CUDA_KERNEL_NODE_PARAMS *parameters, bool cooperative,
                            work **out_work, context **out_context);
// Leaves out the arguments.
CUresult work_describe_launch(const work *action, CUDA_KERNEL_NODE_PARAMS *out_parameters);
CUresult work_create_copy(const CUDA_MEMCPY3D *parameters, work **out_work);
CUresult work_create_fill(const CUDA_MEMSET_NODE_PARAMS *parameters, work **out_work);

// ---- Streams.

typedef struct stream {
  context *owner;
  sim_stream *queue;
  int priority;                     // only reported: every stream has a thread of its own
  struct capture *_Atomic capture;  // NULL unless its work is being captured

  // The legacy default stream and the blocking ones each wait for the other kind's earlier work.
  bool is_legacy, is_blocking;
  uint64_t use_count;
  uint64_t uses_awaited;         // by the legacy stream, of a blocking one
  uint64_t legacy_uses_awaited;  // by a blocking stream
  LIST_ENTRY(stream) link;
} stream;

// The default streams are those of the current context.
CUresult stream_get(CUstream handle, stream **out_stream);
// As stream_get, for work that runs in the current context, which must be the stream's.
CUresult stream_get_current(CUstream handle, stream **out_stream);
// Comes before any use of the stream's queue, and gives it its implicit waits. Fails and spoils the
// capture if it, or a stream that it would wait for, is being captured.
CUresult stream_use(stream *used);
// Submits or captures the work, and takes over one reference.
CUresult stream_submit(stream *target, work *submitted);
// Waits for the stream, or with a time-out of 0 only asks.
CUresult stream_wait(stream *waited, uint64_t timeout_ns);

// These two are exempt from the queue's depth. The mark has one reference for the caller.
sim_signal *queue_mark(sim_stream *queue);
void queue_wait(sim_stream *queue, sim_signal *signal);

// ---- Stream capture: one stream at a time into a chain, with no fork by events.

typedef struct capture capture;

// For the calls that are not allowed beside a stream capture.
CUresult capture_check(void);
// Of NULL too.
CUstreamCaptureStatus capture_status(const capture *asked);
// Takes over one reference.
CUresult capture_add(capture *into, work *added);
// `out_graph` may be NULL.
CUresult capture_end(stream *captured, CUgraph *out_graph);
// Returns `result`.
CUresult capture_spoil(capture *spoiled, CUresult result);
// Ids are never 0, and never used twice.
uint64_t capture_id(const capture *named);
// Spoils that capture if it has not ended, and returns `result`.
CUresult capture_spoil_by_id(uint64_t id, CUresult result);

// ---- Events and graphs.

CUresult event_check(CUevent handle);
CUresult event_record(CUevent handle, const context *owner, sim_stream *queue, bool unbounded);

CUgraph graph_create(void);
void graph_destroy(CUgraph handle);
// Adds a node after `*last`, which may be NULL, and makes it the last. Takes over `action`.
CUresult graph_extend(CUgraph handle, work *action, context *owner, CUgraphNode *last);

// ---- Memory.

// Finds the allocation or module global of this driver that holds `pointer`.
bool memory_find(const void *pointer, sim_allocation *out_allocation);
// Whether a copy or fill may reach `size` bytes from `start`, which lies in `found`. It may span
// mappings that adjoin.
bool memory_is_reachable(const sim_allocation *found, const char *start, size_t size);
// Widens a mapping to its reservation, and leaves any other allocation alone.
void memory_widen_mapping(sim_allocation *found);
// The bytes of the device that physical allocations take.
size_t physical_memory_used(CUdevice device);
size_t memory_left(const context *owner);
bool module_find_global(const void *pointer, sim_allocation *out_allocation);

#endif
