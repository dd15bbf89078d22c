// What the cases over a simulated driver share. They run under scripts/with-sim, on the backend
// that TACTUS_TEST_BACKEND names, and each has a process of its own: it starts with Tactus unused,
// may lose devices and move clocks, and fails if the driver logs a misuse.
#ifndef TACTUS_TESTS_SIM_RIG_H
#define TACTUS_TESTS_SIM_RIG_H

#include "harness.h"
#include "kernels.h"
#include "sim_driver.h"

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL
#define HOUR (3600 * SECOND)
#define DAY (24 * HOUR)

// A case on every backend, and one on those in the string `backends`.
#define SIM_CASE(suite, name) SIM_CASE_ON("cuda hip level_zero", suite, name)
#define SIM_CASE_ON(backends, suite, name)                              \
  static void suite##_##name(void *unused);                             \
  __attribute__((constructor)) static void add_##suite##_##name(void) { \
    rig_register(backends, #suite, #name, suite##_##name);              \
  }                                                                     \
  static void suite##_##name(__attribute__((unused)) void *unused)

// Ends the case unless a call of Tactus succeeds.
#define OK(call) rig_require_ok(__FILE__, __LINE__, #call, call)

#define CHECK_NEAR(value, expected, tolerance) \
  (CHECK_LE(value, (expected) + (tolerance)), CHECK_LE(expected, (value) + (tolerance)))

void rig_register(const char *backends, const char *suite, const char *name, test_body_t body);
void rig_require_ok(const char *file, int line, const char *call, tac_status_t status);

// Runs body(context) in a child process. Returns whether it passed, and neither crashed nor hung.
bool rig_run_isolated(test_body_t body, void *context);

const char *rig_backend(void);
bool rig_backend_is(const char *backend);
// Picks all the backend's devices.
const char *rig_selector(void);
// The name of a driver function in the backend's simulation.
const char *rig_function(const char *cuda_name, const char *level_zero_name);
// A function of the HIP runtime or the CUDA driver that Tactus has loaded.
void *rig_driver_function(const char *name);
// The simulation of the backend's device `index`. Does not start Tactus.
sim_device *rig_sim(unsigned index);
// Why the backend, or one of its devices, is unavailable. NULL if none is.
const char *rig_unavailable_reason(void);

// A device with the suite's kernels built for it. It lasts as long as the case.
typedef struct rig {
  sim_device *sim;
  tac_device_t *device;
  tac_program_t *program;
  tac_kernel_t *empty, *store, *gate_kernel;
  kernel_gate *gate;
  tac_queue_t *queue;  // in order, profiling
} rig;

rig *rig_open(unsigned index);
tac_queue_t *rig_create_queue(const rig *self, uint32_t flags);

// Launches the empty kernel. `out_event` is optional.
void rig_launch(const rig *self, tac_queue_t *queue, tac_event_t **out_event);
// Launches a kernel that runs until rig_open_gate, and waits until it has started.
void rig_close_gate(const rig *self, tac_queue_t *queue, tac_event_t **out_event);
void rig_open_gate(const rig *self);

// Waits for the event and releases it. Checks that its times lie in order between `before_ns` and
// the end of the wait.
tac_times_t rig_take_times(tac_event_t *event, uint64_t before_ns);
// The true times of the kernel that ended last.
sim_span rig_last_kernel(const rig *self);

#endif
