// What a simulated driver is built from: call accounting, handles, memory, clocks, and an executor
// that runs in-order streams on CPU threads. Link the target `tactus_sim`.
//
// Every function is thread-safe. Running out of memory for bookkeeping aborts.
#ifndef TACTUS_SIM_DRIVER_H
#define TACTUS_SIM_DRIVER_H

#include <stdatomic.h>

#include "sim.h"

// Zeroed memory, to be freed with free(). Never NULL.
SIM_API void *sim_allocate(size_t size);
// As realloc, and never NULL.
SIM_API void *sim_reallocate(void *data, size_t size);
// A copy of `size` bytes, to be freed with free(). Never NULL.
SIM_API void *sim_duplicate(const void *data, size_t size);

// ---- Calls.

// One driver function. Declare it static, with only `name` set.
typedef struct sim_function {
  const char *name;
  _Atomic uint64_t call_count;
  struct sim_function *next;
} sim_function;

// Comes first in every driver function, and counts the call. Returns 0 to go on, else the fault to
// return at once: a native code or SIM_FAULT_DEFAULT.
SIM_API int sim_call_begin(sim_function *function);
// Counts this thread's call as one that waits for a device. The waits below do so themselves.
SIM_API void sim_call_blocks(void);
SIM_API bool sim_capture_has_begun(void);
// Logs a misuse, under the name of the function that this thread last began.
SIM_API void sim_misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

// ---- Handles. A handle is not an address and is never used twice, so a stale one is always seen.
// `type` is the driver's own name for the object's type, such as "event", and must stay valid.

// Counts one more live object of `kind`. SIM_OBJECT_ANY makes a handle that is not counted.
SIM_API void *sim_handle_create(sim_object_kind kind, const char *type, void *object);
// The handle's object. Logs a misuse and returns NULL if it is null, destroyed or of another type.
SIM_API void *sim_handle_get(const void *handle, const char *type);
// As sim_handle_get, and ends the handle. The object is the caller's to free.
SIM_API void *sim_handle_destroy(const void *handle, const char *type);

// ---- Memory. All of it is host memory underneath, and starts as garbage.

typedef enum sim_memory_kind {
  SIM_MEMORY_DEVICE,
  SIM_MEMORY_HOST,
  SIM_MEMORY_SHARED
} sim_memory_kind;

typedef struct sim_allocation {
  void *base;
  size_t size;
  sim_memory_kind kind;
  sim_device *device;  // may be NULL
  const void *owner;   // the driver's context
  uint64_t id;         // unique in the process
  bool is_adopted;
} sim_allocation;

// NULL if the host has no room. `alignment` is a power of two, or 0; at least 256 is given.
SIM_API void *sim_memory_allocate(sim_memory_kind kind, sim_device *device, const void *owner,
                                  size_t size, size_t alignment);
// False if no allocation starts at `base`.
SIM_API bool sim_memory_free(void *base);
// Frees all that `owner` has allocated, and forgets what it has adopted.
SIM_API void sim_memory_free_all(const void *owner);
// Makes a range of the caller's known as an allocation. False if it overlaps one.
SIM_API bool sim_memory_adopt(const sim_allocation *range);
// False if no adopted range starts at `base`.
SIM_API bool sim_memory_forget(void *base);
// Finds the allocation that holds `pointer`, whichever driver made it.
SIM_API bool sim_memory_find(const void *pointer, sim_allocation *out_allocation);
// Bytes now allocated as SIM_MEMORY_DEVICE on `device`.
SIM_API size_t sim_memory_used(const sim_device *device);

// ---- Clocks. Ticks are not masked here: the driver applies the valid bits.

// Gives the device `counter` unless it has been given one. Until then it counts 64-bit nanoseconds.
SIM_API void sim_device_default_counter(sim_device *device, sim_counter counter);
SIM_API sim_counter sim_device_counter(sim_device *device);
// What the counter truly reads at a host time.
SIM_API uint64_t sim_device_ticks_at(sim_device *device, uint64_t host_ns);
// Call between the two reads of a pair: an interruption that a test has asked for happens here.
SIM_API void sim_device_within_pair(sim_device *device);

// ---- Streams.

typedef struct sim_stream sim_stream;
typedef struct sim_signal sim_signal;

typedef enum sim_command_kind {
  // Takes no time. Its callbacks must not block: on an idle stream they run inside the submit.
  SIM_COMMAND_MARKER,
  SIM_COMMAND_KERNEL,    // logged, and subject to sim_device_set_kernel_duration
  SIM_COMMAND_TRANSFER,  // a copy, fill or host function
} sim_command_kind;

// How a command went.
typedef struct sim_outcome {
  sim_device *device;
  sim_span span;
  uint64_t early_ns;  // for a marker, when the work before it started; else span.start_ns
  bool ran;           // false if the device was lost
} sim_outcome;

// Every member may be zero. The steps happen in this order, with no lock of the executor held.
typedef struct sim_command {
  sim_command_kind kind;
  sim_signal *wait;            // the stream stalls, holding no thread, until this is set
  void (*run)(void *payload);  // the work; left out on a lost device
  // Always called, once: it takes stamps and releases what the payload owns.
  void (*finish)(void *payload, const sim_outcome *outcome);
  sim_signal *signal;   // set at the command's end, unless the device is lost
  const void *payload;  // copied by the submit, aligned for any type
  size_t payload_size;
  bool needs_copy_engine;  // of a transfer. The markers after it follow it there
  bool unbounded;          // exempt from the depth limits: a part of a graph or of a replayed list
} sim_command;

// A submit blocks while its stream holds this many kernels and transfers, or commands in all.
#define SIM_STREAM_WORK_DEPTH 1024
#define SIM_STREAM_DEPTH 8192
#define SIM_MAX_HARDWARE_QUEUES 32
#define SIM_WAIT_FOREVER UINT64_MAX

typedef enum sim_wait_result { SIM_WAIT_DONE, SIM_WAIT_TIMED_OUT, SIM_WAIT_LOST } sim_wait_result;

SIM_API sim_stream *sim_stream_create(sim_device *device);
// Such streams share `count` hardware queues of their device, at most SIM_MAX_HARDWARE_QUEUES, and
// as many of its copy engine. A stream takes the least used one, and keeps it until it is idle. A
// queue starts its commands in the order of submission, so one that has to wait holds up those of
// other streams behind it.
SIM_API sim_stream *sim_stream_create_sharing(sim_device *device, unsigned count);
// Returns at once. What was submitted still runs.
SIM_API void sim_stream_destroy(sim_stream *stream);
// Retains the command's signals until it is done.
SIM_API void sim_stream_submit(sim_stream *stream, const sim_command *command);
// Waits for what was submitted before the call. A time-out of 0 only asks; others are real time.
SIM_API sim_wait_result sim_stream_wait(sim_stream *stream, uint64_t timeout_ns);
// Waits for what was submitted to any of the device's streams before the call.
SIM_API sim_wait_result sim_device_wait(sim_device *device);
// The same, as if with the driver's lock held: other threads' submits block meanwhile.
SIM_API sim_wait_result sim_device_drain(sim_device *device);
// Shows what kernels have printed.
SIM_API void sim_device_show_output(sim_device *device);

typedef enum sim_stamp_point { SIM_STAMP_START, SIM_STAMP_END } sim_stamp_point;

// For `finish`: the ticks that the device reports for a command's start or end, wrong where a test
// asked for that. Each call uses up one scripted rule. False if nothing is to be written.
SIM_API bool sim_outcome_stamp(const sim_outcome *outcome, sim_stamp_point point,
                               uint64_t *out_ticks);

// Calls run(payload). If it crashes, the device is lost instead of the process. The executor runs
// every kernel this way.
SIM_API void sim_run_as_kernel(sim_device *device, void (*run)(void *payload), void *payload);

// ---- Signals: counted flags that streams and the host can wait for. What was written before a set
// is visible to whoever sees it set.

// Not set, with one reference.
SIM_API sim_signal *sim_signal_create(void);
SIM_API void sim_signal_retain(sim_signal *signal);
// NULL is ignored.
SIM_API void sim_signal_release(sim_signal *signal);
// Sets it now, from the host or from a command's callback. Streams stalled on it go on.
SIM_API void sim_signal_set(sim_signal *signal);
SIM_API void sim_signal_reset(sim_signal *signal);
SIM_API bool sim_signal_is_set(const sim_signal *signal);
// Submitted commands that have yet to get past their wait for it.
SIM_API size_t sim_signal_waiter_count(const sim_signal *signal);
// Waits as sim_stream_wait does. Gives up when `device`, which may be NULL, is lost.
SIM_API sim_wait_result sim_signal_wait(sim_signal *signal, const sim_device *device,
                                        uint64_t timeout_ns);

#endif
