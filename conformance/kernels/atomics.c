// The kernel `apply` of atomics.h, for the type that ATOMICS_BITS and ATOMICS_FLOAT give.
#ifndef TACTUS_KERNELS_PORTABLE_H  // The OpenCL C image is these files joined end to end.
#include "atomic_targets.h"
#endif

// One cell, by its address in either space.
typedef struct cell_place {
  GLOBAL_SPACE word *in_global;
  LOCAL_SPACE word *in_local;
} cell_place;

// NOLINTNEXTLINE(readability-function-size): one branch for each instruction.
FUNCTION word run_instruction(atomics_request request, cell_place cell, atomic_access access) {
  word seen = 0;
  if (request.is_generic) {
#if ATOMICS_GENERIC
    word *anywhere = request.in_local ? (word *)cell.in_local : (word *)cell.in_global;
    ATOMIC(GENERIC, anywhere)
#endif
  } else if (request.in_local) {
    ATOMIC(LOCAL, cell.in_local)
  } else {
    ATOMIC(GLOBAL, cell.in_global)
  }
  return seen;
}

// What an operation that has no instruction makes of a value.
FUNCTION word combine(atomics_request request, word value, word operand) {
#if ATOMICS_FLOAT
  if (request.operation == ATOMICS_ADD) return to_word(to_real(value) + to_real(operand));
  if (request.operation == ATOMICS_SUB) return to_word(to_real(value) - to_real(operand));
  int is_less = to_real(operand) < to_real(value);
#else
  int is_less = request.is_signed ? (signed_word)operand < (signed_word)value : operand < value;
#endif
  return is_less == (request.operation == ATOMICS_MIN) ? operand : value;
}

// The instructions are called from one place only, since each call is hundreds of them.
FUNCTION word operate(atomics_request request, cell_place cell, word operand) {
  atomic_access access = {operand,       (word)request.expected, request.operation,
                          request.order, request.scope,          request.is_signed};
  int needs_loop = !HAS_INSTRUCTION(request.operation);
  for (;;) {
    if (needs_loop) {
      access.operation = ATOMICS_COMPARE_EXCHANGE;
      access.operand = combine(request, access.expected, operand);
    }
    word seen = run_instruction(request, cell, access);
    if (!needs_loop || seen == access.expected) return seen;
    access.expected = seen;
  }
}

// PoCL 7.1's work-item loops lose what `operate` returns if the barriers round it are conditional.
#ifdef KERNELS_IN_OPENCL
#define NEEDS_BARRIERS(request) 1
#else
#define NEEDS_BARRIERS(request) (request).in_local
#endif

KERNEL(apply, (VALUE(atomics_request, request), POINTER(word, cells), POINTER(const word, operands),
               POINTER(word, seen), LOCAL(word, block))) {
  uint32_t id = (uint32_t)global_id(0);
  cell_place cell;
  cell.in_global = cells + id / request.sharers;
  cell.in_local = LOCAL_POINTER(word, block) + (uint32_t)local_id(0) / request.sharers;
  int copies = request.in_local && id % request.sharers == 0;
  if (copies) *cell.in_local = *cell.in_global;
  if (NEEDS_BARRIERS(request)) group_barrier();
  seen[id] = operate(request, cell, operands[id]);
  if (NEEDS_BARRIERS(request)) group_barrier();
  if (copies) *cell.in_global = *cell.in_local;
}
