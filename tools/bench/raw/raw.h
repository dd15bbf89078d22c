// The baselines: what a program that calls the driver itself would do for each row. They share the
// native context and the built kernel with Tactus, and nothing else.
#ifndef TACTUS_TOOLS_BENCH_RAW_RAW_H_
#define TACTUS_TOOLS_BENCH_RAW_RAW_H_

#include "bench/measure.h"
#include "failure.h"
#include "symbols.h"

enum { RAW_MAX_BATCH = 128 };  // Of the calls that use an event for each index.

typedef struct {
  const tac_device_info_t *info;
  tac_native_device_t device;
  void *queue;  // Of a Tactus queue that nothing else uses.
  // The test kernels, and `empty` among them. Both are shared with Tactus and with other threads.
  void *program, *kernel;
  bool profiling;
  void *host_memory, *device_memory;  // For the copies.
  size_t bytes;                       // Of a copy or an allocation.
  uint32_t graph_nodes;
} raw_setup_t;

// A launch of one dimension, with `parameters` as drivers take them.
typedef struct {
  void *kernel;
  uint32_t group_count, group_size;
  void **parameters;
} raw_launch_t;

typedef enum {
  RAW_NONE,
  RAW_LAUNCH,
  RAW_LAUNCH_UNBOUND,  // On a thread without a current context.
  RAW_EVENT,
  RAW_PROFILED,
  RAW_TAG,
  RAW_BARRIER,
  RAW_TIMES,
  RAW_WAIT,
  RAW_EVENT_WAIT,
  RAW_UPLOAD,
  RAW_DOWNLOAD,
  RAW_GRAPH_BUILD,
  RAW_GRAPH_REPLAY,
  RAW_ORDERED_MEMORY,
  RAW_PLAIN_MEMORY,
  RAW_CALL_COUNT
} raw_call_id_t;

// The parts of a side_t, whose state comes from `open`. No operation means no baseline.
typedef struct {
  const char *description;
  operation_t prepare, operation, drain;
} raw_call_t;

typedef struct {
  const char *backend;
  bool (*load)(void);          // Opens the driver. Comes before everything else.
  bool (*list_devices)(void);  // The driver's own init, up to knowing its devices.
  // Makes the device the calling thread's, or with NULL none. Optional.
  bool (*bind)(const tac_native_device_t *device);
  const char *thread_state;  // What `bind` does, for the reader.
  // `state` is state_bytes of zeros that start with a copy of the raw_setup_t. `close` follows
  // `open` even if that fails.
  size_t state_bytes;
  bool (*open)(void *state);
  void (*close)(void *state);
  // Optional: any launch, for the rows that check their results.
  bool (*launch)(void *state, const raw_launch_t *launch);
  raw_call_t calls[RAW_CALL_COUNT];
} raw_backend_t;

// Loads the baselines of `backend`. Fails if it has none.
bool raw_load(const char *backend, const raw_backend_t **out_raw);

// Every driver's code for success is 0.
static inline bool raw_succeeded(long result, const char *call) {
  return result == 0 || FAIL("the baseline's %s gave %ld", call, result);
}

// For a file with a `driver` as symbols.h describes.
#define CALL(name, ...) raw_succeeded(driver.name(__VA_ARGS__), SYMBOL_TEXT(name))
#define RAW_SYMBOL(name) SYMBOL_REQUIRED(driver, name)
#define RAW_LOAD(symbols, ...)                                                                     \
  (symbols_load((const char *[]){__VA_ARGS__, NULL}, symbols, sizeof(symbols) / sizeof *(symbols), \
                NULL) == TAC_OK)

#endif  // TACTUS_TOOLS_BENCH_RAW_RAW_H_
