// The atomics programs. There is one for each capability, so that a device builds only what it can
// run: atomics_int32, atomics_int64, atomics_float32 and atomics_float64 hold
//
//   apply(atomics_request, word cells *, word operands *, word seen *, local block)
//       Work-item i does one operation with operands[i] on cells[i / sharers], and writes the value
//       that it found there to seen[i]. The block holds a word per work-item.
//
// where a word is the unsigned integer of that width, and carries a float's bits. atomics_message
// holds
//
//   pass_message(atomics_request, uint32_t flags *, tickets *, payloads *, sums *)
//       Work-item i sets payloads[i] to ATOMICS_PAYLOAD(i) and releases flags[i]. The last of its
//       sharers to do so acquires all their flags, and adds up their payloads in sums[i / sharers].
//       The order and scope are those of the flags' stores and loads, or with ATOMICS_FENCE those
//       of fences beside relaxed ones. Flags and tickets start as zeros.
//
// OpenCL C is built for the device at hand, with ATOMICS_ORDERS, ATOMICS_SCOPES,
// ATOMICS_FENCE_ORDERS, ATOMICS_FENCE_SCOPES and ATOMICS_GENERIC defined as what it claims.
#ifndef TACTUS_KERNELS_ATOMICS_H
#define TACTUS_KERNELS_ATOMICS_H

#if !defined(__OPENCL_VERSION__) && !defined(__OPENCL_C_VERSION__) && !defined(__HIP__)
#include <stdint.h>
#endif

// The values of TAC_ORDER_* and TAC_SCOPE_*.
#define ATOMICS_RELAXED 0x01
#define ATOMICS_ACQUIRE 0x02
#define ATOMICS_RELEASE 0x04
#define ATOMICS_ACQ_REL 0x08
#define ATOMICS_SEQ_CST 0x10
#define ATOMICS_WORK_ITEM 0x01
#define ATOMICS_SUB_GROUP 0x02
#define ATOMICS_WORK_GROUP 0x04
#define ATOMICS_DEVICE 0x08
#define ATOMICS_SYSTEM 0x10

enum {
  ATOMICS_LOAD,
  ATOMICS_STORE,
  ATOMICS_EXCHANGE,
  ATOMICS_COMPARE_EXCHANGE,
  ATOMICS_ADD,
  ATOMICS_SUB,
  ATOMICS_MIN,
  ATOMICS_MAX,
  ATOMICS_AND,
  ATOMICS_OR,
  ATOMICS_XOR,
  ATOMICS_FENCE,
};

#define ATOMICS_PAYLOAD(item) (((uint32_t)(item) + 1) * 2654435761U)

typedef struct atomics_request {
  uint64_t expected;  // By a compare-exchange.
  uint32_t operation;
  uint32_t order;
  uint32_t scope;
  uint32_t sharers;     // Consecutive work-items that use one cell.
  uint32_t is_signed;   // For min and max on integers.
  uint32_t in_local;    // The group works on a copy of its cells in local memory.
  uint32_t is_generic;  // Through an address whose space the compiler cannot know.
  uint32_t reserved;
} atomics_request;

#endif  // TACTUS_KERNELS_ATOMICS_H
