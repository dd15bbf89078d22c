// The kernels of the program "suite", and the types that they share with the host. `i` is the
// work-item's global id in dimension 0; integers are uint32_t unless said otherwise.
//
//   empty()
//   store(out *, value)                out[i] = value
//   add(out *, a *, b *)               out[i] = a[i] + b[i]
//   saxpy(float y *, float x *, float a)   y[i] += a * x[i]
//   update(x *, a, b)                  x[i] = x[i] * a + b, so the order of two launches shows
//   ids(kernel_ids out *)              one record per work-item, x varying fastest. The only kernel
//                                      with the twin that an offset needs on CUDA and HIP
//   arguments(uint64_t out *, uint8_t a, uint64_t b, uint16_t c, kernel_record d, float e, f)
//                                      out[0..7] = a, b, c, d.small, d.large, d.medium, e (rounded
//                                      towards zero), f
//   reverse(x *, local first, local second)
//                                      reverses x within each work-group, through barriers. The
//                                      blocks hold a uint32_t and a uint64_t per work-item
//   gate(kernel_gate *, out *, value)  see kernel_gate; then *out = value, unless out is NULL. For
//                                      one work-item
//   spin(uint64_t duration_ns)         keeps the device busy: exactly where it has a timer (NVIDIA,
//                                      the host), else for a number of steps in proportion
//   count(out *, amount)               *out = counter += amount, where `counter` is a global of the
//                                      program. For one work-item. Needs
//                                      TAC_CAP_PROGRAM_GLOBALS
//   fixed_size(out *)                  out[i] = the local size, which must be KERNEL_FIXED_SIZE. On
//                                      real CUDA and HIP devices that is only its upper bound
#ifndef TACTUS_KERNELS_SUITE_H
#define TACTUS_KERNELS_SUITE_H

#if !defined(__OPENCL_VERSION__) && !defined(__OPENCL_C_VERSION__) && !defined(__HIP__)
#include <stdint.h>
#endif

#define KERNEL_FIXED_SIZE 32
#define KERNEL_COUNTER_START 7

typedef struct kernel_ids {
  uint32_t global_id[3];
  uint32_t local_id[3];
  uint32_t group_id[3];
  uint32_t global_size[3];
  uint32_t local_size[3];
} kernel_ids;

typedef struct kernel_record {
  uint8_t small;
  uint64_t large;
  uint16_t medium;
} kernel_record;

// Lives in host memory and starts as zeros. The host accesses its words atomically.
typedef struct kernel_gate {
  uint32_t started;  // Set by the kernel, which then waits.
  uint32_t open;     // Set by the host to let it end.
  uint32_t gave_up;  // Set by the kernel if it stayed shut for something like a minute.
} kernel_gate;

#endif  // TACTUS_KERNELS_SUITE_H
