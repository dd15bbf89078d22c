// What the OpenCL tests share. A process lists its devices once, so each case needs a process of
// its own, as CTest gives it.
#ifndef TACTUS_TESTS_OPENCL_FIXTURE_H_
#define TACTUS_TESTS_OPENCL_FIXTURE_H_

#include <tactus/tactus.h>

#include "harness.h"
#include "kernels.h"
#include "layer.h"

#define FIXTURE_PATIENCE_NS UINT64_C(60000000000)

#define REQUIRE_OK(call) fixture_require_ok(__FILE__, __LINE__, #call, call)
void fixture_require_ok(const char *file, int line, const char *call, tac_status_t status);

// Kernels for one work-item:
//   update(uint *x, uint a, uint b)   *x = *x * a + b
//   spin(uint *x)                     takes a few milliseconds
//   follow(struct {uint *x;}, uint v)  *x = v
extern const char fixture_source[];

typedef struct {
  tac_device_t *device;
  tac_device_info_t info;
  tac_queue_t *queue;  // In order, with profiling.
  tac_program_t *program;
  tac_kernel_t *update, *spin, *follow;
  uint32_t *word;  // Device memory.
} fixture_t;

// The first OpenCL device.
tac_device_t *fixture_device(tac_device_info_t *out_info);

// Why OpenCL has no device, or "" if no reason is listed.
const char *fixture_unavailable_reason(void);

// What it makes lives until the process ends.
const fixture_t *fixture_open(void);

tac_status_t fixture_build(tac_device_t *device, const char *source, uint32_t flags,
                           tac_program_t **out_program);
tac_status_t fixture_update(const fixture_t *fixture, tac_queue_t *queue, uint32_t a, uint32_t b,
                            tac_event_t *wait, tac_event_t **out_event);
tac_event_t *fixture_spin(const fixture_t *fixture, tac_queue_t *queue);
uint32_t fixture_read(const fixture_t *fixture, const uint32_t *word);

// Waits for the event and releases it.
tac_times_t fixture_take_times(tac_event_t *event);

#endif  // TACTUS_TESTS_OPENCL_FIXTURE_H_
