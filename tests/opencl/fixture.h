// What the OpenCL tests share. A process lists its devices once, so each case that sets up the
// layer needs a process of its own, as CTest gives it.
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
//   nulls(uint *x, uint *a, uint *b)  *x = a bit for each of the others that is null
//   follow(struct {uint *x;}, uint v)  *x = v
extern const char fixture_source[];

typedef struct {
  tac_device_t *device;
  tac_device_info_t info;
  cl_device_id id;
  cl_context context;
  tac_queue_t *queue;  // In order, with profiling.
  tac_program_t *program;
  tac_kernel_t *update, *spin, *nulls, *follow;
  uint32_t *word;  // Device memory.
} fixture_t;

// The first OpenCL device.
tac_device_t *fixture_device(tac_device_info_t *out_info);

// Why OpenCL has no device, or "" if no reason is listed.
const char *fixture_unavailable_reason(void);

// What it makes lives until the process ends.
const fixture_t *fixture_open(void);

// The same, for cases that share a process.
const fixture_t *fixture_shared(void);

cl_command_queue fixture_native_queue(const fixture_t *fixture,
                                      cl_command_queue_properties properties);

// A user event that holds up the work that is put on `queue` from now on.
cl_event fixture_block(const fixture_t *fixture, cl_command_queue queue);

// Completes a user event with `status`, and releases it.
void fixture_unblock(cl_event gate, cl_int status);

tac_status_t fixture_build(tac_device_t *device, const char *source, uint32_t flags,
                           tac_program_t **out_program);
tac_status_t fixture_update(const fixture_t *fixture, tac_queue_t *queue, uint32_t a, uint32_t b,
                            tac_event_t *wait, tac_event_t **out_event);
tac_event_t *fixture_spin(const fixture_t *fixture, tac_queue_t *queue);
uint32_t fixture_pass_nulls(const fixture_t *fixture, uint32_t which);
uint32_t fixture_read(const fixture_t *fixture, const uint32_t *word);

// These wait for the event and release it.
tac_status_t fixture_take_result(tac_event_t *event);
tac_times_t fixture_take_times(tac_event_t *event);

#endif  // TACTUS_TESTS_OPENCL_FIXTURE_H_
