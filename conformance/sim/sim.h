// What a test can see of the simulated drivers, and do to them. Link the target `tactus_sim`.
//
// All simulated drivers of a process share this state. Every function is thread-safe, and may be
// called before a driver is loaded. "Host time" is nanoseconds of CLOCK_MONOTONIC_RAW.
//
// A program that does not link this library can still set, for all devices:
//   TACTUS_SIM_FAIL=NAME        every call of that driver function fails
//   TACTUS_SIM_DRIFT_PPM=N      as sim_device_set_drift
//   TACTUS_SIM_CLOCK_AGE_S=N    device clocks start N seconds old
//   TACTUS_SIM_CUDA_VERSION=N   what cuDriverGetVersion gives, such as 11080
#ifndef TACTUS_SIM_H
#define TACTUS_SIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIM_API __attribute__((visibility("default")))

// ---- Calls. Names are the documented ones, with no version suffix: "cuEventRecord". The test HIP
// library forwards to CUDA, so its calls count under the CUDA names.

// Calls of the function `name` so far, by all threads. NULL counts every function.
SIM_API uint64_t sim_call_count(const char *name);
// The name of one of the functions that have been called, from 0; NULL past the last.
SIM_API const char *sim_call_name(size_t index);
// Calls so far by this thread.
SIM_API uint64_t sim_thread_call_count(void);
// Calls so far by this thread that wait for a device, whether or not it happened to be busy.
SIM_API uint64_t sim_thread_blocking_count(void);

// Calls of `name` wait as they begin, until this is called with NULL. `name` must stay valid.
SIM_API void sim_call_hold(const char *name);
// How many are waiting.
SIM_API unsigned sim_call_held_count(void);
// This thread's calls of `name` begin that much later, as in sim_time_advance. NULL ends that.
SIM_API void sim_thread_delay_calls(const char *name, uint64_t delay_ns);

// ---- Faults. A failed call has no effect. One fault is armed at a time.

#define SIM_FAULT_DEFAULT (-1)  // a general error of the driver's choice
#define SIM_FAULT_FOREVER UINT64_MAX

// Lets `skip` calls of `name` (NULL: of any function) pass, then fails `count` of them with
// `native_code`.
SIM_API void sim_fault_arm(const char *name, uint64_t skip, uint64_t count, int native_code);
// Disarms the fault. Returns the name of the last function that it failed, or NULL.
SIM_API const char *sim_fault_disarm(void);

// ---- Misuse: what the vendor's documents forbid. Each is also printed to stderr, after
// "sim: misuse: ".

SIM_API uint64_t sim_misuse_count(void);
// The text of one of the first few misuses, else NULL. It stays valid.
SIM_API const char *sim_misuse_text(uint64_t index);

// From now on it is as if another thread captured a CUDA or HIP stream, in global mode. A call that
// would spoil the capture is a misuse.
SIM_API void sim_capture_begin(void);

// ---- Native objects.

typedef enum sim_object_kind {
  SIM_OBJECT_CONTEXT,
  SIM_OBJECT_STREAM,  // also a command list or queue
  SIM_OBJECT_EVENT,
  SIM_OBJECT_EVENT_POOL,
  SIM_OBJECT_MEMORY,
  SIM_OBJECT_MODULE,
  SIM_OBJECT_KERNEL,
  SIM_OBJECT_GRAPH,  // also an executable graph
  SIM_OBJECT_OTHER,
  SIM_OBJECT_ANY,  // the sum of the above
} sim_object_kind;

SIM_API uint64_t sim_object_live_count(sim_object_kind kind);
SIM_API uint64_t sim_object_created_count(sim_object_kind kind);

// ---- Host time.

SIM_API uint64_t sim_time_now_ns(void);
// Lets time pass for the host and every device. In an executable that links `tactus_sim_clock` it
// passes at once; elsewhere this sleeps.
SIM_API void sim_time_advance(uint64_t duration_ns);

// ---- Devices.

typedef struct sim_device sim_device;

// Device `index` of the driver "cuda" (which HIP shares) or "level_zero". It is made on first use
// and lives for ever. `driver` must stay valid.
SIM_API sim_device *sim_device_get(const char *driver, unsigned index);

// The device runs nothing more, and whoever waits for it wakes with an error. For good.
SIM_API void sim_device_lose(sim_device *device);
SIM_API bool sim_device_is_lost(const sim_device *device);
// While held, a device accepts commands and starts none, as when another process has it.
SIM_API void sim_device_hold(sim_device *device, bool held);
// Whether a thread is waiting inside a driver call for room on one of the device's streams, or for
// another thread's free or unload to end.
SIM_API bool sim_device_holds_up_a_submit(const sim_device *device);

// As if a kernel had called printf. CUDA shows the text only in a call that synchronizes.
SIM_API void sim_device_print(sim_device *device);
SIM_API bool sim_device_has_unshown_output(const sim_device *device);

// ---- Device clocks. Change them while the device is idle.

typedef struct sim_counter {
  uint64_t ticks_per_second;
  unsigned global_bits;  // valid bits of the device's clock
  unsigned kernel_bits;  // valid bits of a kernel's stamps
} sim_counter;

// Replaces the driver's own choice of counter. Call it before the driver is initialised.
SIM_API void sim_device_set_counter(sim_device *device, sim_counter counter);
// From now on the device's clock gains `ppm` microseconds a second on the host's.
SIM_API void sim_device_set_drift(sim_device *device, double ppm);
// Moves the device's clock alone. Before first use, this makes it start old.
SIM_API void sim_device_jump(sim_device *device, uint64_t duration_ns);
// Sets what the counter reads now, such as just short of a wrap.
SIM_API void sim_device_set_ticks(sim_device *device, uint64_t ticks);
// The next `count` calls that read both clocks are interrupted for this long between the two.
SIM_API void sim_device_interrupt_pairs(sim_device *device, unsigned count, uint64_t duration_ns);

// ---- True times. A command starts as soon as it is submitted, its stream is free and its waits
// are over, however late a CPU thread gets round to it.

typedef struct sim_span {
  uint64_t stream_id;
  uint64_t submit_ns, start_ns, end_ns;  // host time
} sim_span;

// Kernels submitted from now on take exactly this long; 0: as long as their code runs. What is left
// when the code returns passes as in sim_time_advance.
SIM_API void sim_device_set_kernel_duration(sim_device *device, uint64_t duration_ns);
// The next command of this thread starts that much later, as if its stream were slow to wake.
SIM_API void sim_thread_delay_next_command(uint64_t delay_ns);
// Kernels that have ended on the device.
SIM_API uint64_t sim_device_kernel_count(sim_device *device);
// The true times of the kernel that ended `index`th, from 0. False unless among the last 1,024.
SIM_API bool sim_device_kernel_span(sim_device *device, uint64_t index, sim_span *out_span);

// ---- Wrong stamps.

typedef enum sim_stamp_mode {
  SIM_STAMP_SHIFTED,         // the true time plus value_ns
  SIM_STAMP_AT,              // the host time value_ns
  SIM_STAMP_AFTER_PREVIOUS,  // the script's previous stamp plus value_ns, which may be negative
  SIM_STAMP_MISSING,         // the driver reports success and writes nothing
} sim_stamp_mode;

typedef struct sim_stamp_rule {
  sim_stamp_mode mode;
  int64_t value_ns;
} sim_stamp_rule;

#define SIM_STAMP_RULES_MAX 16

// The next `count` stamps taken on one stream (see sim_span) follow `rules`, which are copied.
SIM_API void sim_device_script_stamps(sim_device *device, uint64_t stream_id,
                                      const sim_stamp_rule *rules, size_t count);
// While set, a marker that follows a kernel or transfer is stamped when that work starts.
SIM_API void sim_device_set_early_markers(sim_device *device, bool early);

#endif
