// The kernels that suite.h describes, for every backend.
#ifndef TACTUS_KERNELS_PORTABLE_H  // The OpenCL C image is these files joined end to end.
#include "portable.h"

#include "suite.h"
#endif

// What waiting needs of each target: words that the host sees while the kernel runs, a timer if
// there is one, and the number of polls that make about a minute.
#if defined(KERNELS_ON_HOST)

#include <time.h>
#define HAVE_TIMER 1
#define GATE_POLLS 400000
#define read_flag(flag) __atomic_load_n(flag, __ATOMIC_ACQUIRE)
#define set_flag(flag) __atomic_store_n(flag, 1, __ATOMIC_RELEASE)
#define rest() nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL)
FUNCTION uint64_t timer_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#elif defined(KERNELS_USE_PTX)

#define HAVE_TIMER 1
#define GATE_POLLS 3000000
#define read_flag(flag) (*(volatile GLOBAL_SPACE uint32_t *)(flag))
FUNCTION void set_flag(volatile GLOBAL_SPACE uint32_t *flag) {
  *flag = 1;
  __asm__ __volatile__("membar.sys;" ::: "memory");
}
FUNCTION uint64_t timer_ns(void) {
  uint64_t now;
  __asm__ __volatile__("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
FUNCTION void rest(void) {
  for (uint64_t start = timer_ns(); timer_ns() - start < 20000;) continue;
}

#elif defined(__HIP__)

#define GATE_POLLS 10000000
#define read_flag(flag) __atomic_load_n(flag, __ATOMIC_ACQUIRE)
#define set_flag(flag) __atomic_store_n(flag, 1, __ATOMIC_RELEASE)
#define rest() __builtin_amdgcn_s_sleep(127)

#else  // OpenCL C, which has no way to give up the processor.

#define rest() (void)0
#ifdef KERNELS_ON_CPU
#define GATE_POLLS 60000000000
#else
#define GATE_POLLS 100000000
#endif
#if __OPENCL_C_VERSION__ == 200
#define AS_ATOMIC(flag) ((__global atomic_uint *)(flag))
#define read_flag(flag) \
  atomic_load_explicit(AS_ATOMIC(flag), memory_order_acquire, memory_scope_all_svm_devices)
#define set_flag(flag) \
  atomic_store_explicit(AS_ATOMIC(flag), 1, memory_order_release, memory_scope_all_svm_devices)
#else
#define read_flag(flag) (*(volatile __global uint32_t *)(flag))
#define set_flag(flag) (read_flag(flag) = 1, mem_fence(CLK_GLOBAL_MEM_FENCE))
#endif

#endif

KERNEL_WITHOUT_PARAMETERS(empty) {}

KERNEL(store, (POINTER(uint32_t, out), VALUE(uint32_t, value))) {
  out[global_id(0)] = value;
}

KERNEL(add, (POINTER(uint32_t, out), POINTER(const uint32_t, a), POINTER(const uint32_t, b))) {
  out[global_id(0)] = a[global_id(0)] + b[global_id(0)];
}

KERNEL(saxpy, (POINTER(float, y), POINTER(const float, x), VALUE(float, a))) {
  y[global_id(0)] += a * x[global_id(0)];
}

KERNEL(update, (POINTER(uint32_t, x), VALUE(uint32_t, a), VALUE(uint32_t, b))) {
  x[global_id(0)] = x[global_id(0)] * a + b;
}

typedef struct twin_offset {
  uint32_t items[3];
} twin_offset;

FUNCTION void write_ids(ITEM_PARAMETER, GLOBAL_SPACE kernel_ids *out, twin_offset offset) {
  uint64_t index = 0;
  for (int d = 2; d >= 0; d--) index = index * global_size(d) + global_id(d) - global_offset(d);
  for (int d = 0; d < 3; d++) {
    out[index].global_id[d] = (uint32_t)global_id(d) + offset.items[d];
    out[index].local_id[d] = (uint32_t)local_id(d);
    out[index].global_size[d] = (uint32_t)global_size(d);
    out[index].local_size[d] = (uint32_t)local_size(d);
  }
  // Not in the loop: there PoCL 7.1 leaves the ids unresolved, and cannot load its own code.
  out[index].group_id[0] = (uint32_t)group_id(0);
  out[index].group_id[1] = (uint32_t)group_id(1);
  out[index].group_id[2] = (uint32_t)group_id(2);
}

KERNEL(ids, (POINTER(kernel_ids, out))) {
  twin_offset none = {{0, 0, 0}};
  write_ids(ITEM, out, none);
}

#ifdef KERNELS_HAVE_OFFSET_TWINS
KERNEL(ids_with_offset, (POINTER(kernel_ids, out), VALUE(twin_offset, offset))) {
  write_ids(ITEM, out, offset);
}
#endif

KERNEL(arguments,
       (POINTER(uint64_t, out), VALUE(uint8_t, a), VALUE(uint64_t, b), VALUE(uint16_t, c),
        VALUE(kernel_record, d), VALUE(float, e), VALUE(uint32_t, f))) {
  out[0] = a;
  out[1] = b;
  out[2] = c;
  out[3] = d.small;
  out[4] = d.large;
  out[5] = d.medium;
  out[6] = (uint64_t)e;
  out[7] = f;
}

// Each block carries half of every value, so the result is wrong if they overlap.
KERNEL(reverse, (POINTER(uint32_t, x), LOCAL(uint32_t, first), LOCAL(uint64_t, second))) {
  LOCAL_SPACE uint32_t *low = LOCAL_POINTER(uint32_t, first);
  LOCAL_SPACE uint64_t *high = LOCAL_POINTER(uint64_t, second);
  uint64_t mirror = local_size(0) - 1 - local_id(0);
  low[local_id(0)] = x[global_id(0)] & 0xffff;
  group_barrier();
  high[local_id(0)] = x[global_id(0)] >> 16;
  group_barrier();
  x[global_id(0)] = (uint32_t)(high[mirror] << 16) | low[mirror];
}

// Counts polls rather than time, which a simulated clock can make jump.
KERNEL(gate, (POINTER(kernel_gate, words), POINTER(uint32_t, out), VALUE(uint32_t, value))) {
  set_flag(&words->started);
  for (uint64_t polls = 0; !read_flag(&words->open); polls++) {
    if (polls == GATE_POLLS) {
      set_flag(&words->gave_up);
      break;
    }
    rest();
  }
  if (out) *out = value;
}

KERNEL(spin, (VALUE(uint64_t, duration_ns))) {
#if defined(HAVE_TIMER)
  for (uint64_t start = timer_ns(); timer_ns() - start < duration_ns;) continue;
#else
#ifdef KERNELS_ON_CPU
  uint64_t steps = duration_ns;
#else
  uint64_t steps = duration_ns / 32;
#endif
  // A chain of dependent multiplications, whose end the compiler must believe to be needed.
  volatile uint64_t kept = duration_ns;
  uint64_t value = kept;
  for (uint64_t step = 0; step < steps; step++) value = value * value + step;
  kept = value;
#endif
}

#ifdef KERNELS_HAVE_GLOBALS
PROGRAM_GLOBAL(uint32_t, counter, KERNEL_COUNTER_START);

KERNEL(count, (POINTER(uint32_t, out), VALUE(uint32_t, amount))) {
  counter += amount;
  *out = counter;
}
#endif

KERNEL_SIZED(KERNEL_FIXED_SIZE, fixed_size, (POINTER(uint32_t, out))) {
  out[global_id(0)] = (uint32_t)local_size(0);
}
