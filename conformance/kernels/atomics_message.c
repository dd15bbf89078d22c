// The kernel `pass_message` of atomics.h.
#ifndef TACTUS_KERNELS_PORTABLE_H  // The OpenCL C image is these files joined end to end.
#include "atomic_targets.h"
#endif

FUNCTION word run_instruction(GLOBAL_SPACE word *cell, uint32_t operation, word operand,
                              uint32_t order, uint32_t scope) {
  atomic_access access = {operand, 0, operation, order, scope, 0};
  word seen = 0;
  ATOMIC(GLOBAL, cell)
  return seen;
}

// The reader is whoever draws the last ticket. Every flag has been stored by then, so its wait ends
// however the work-items are scheduled. The tickets are relaxed: they order nothing themselves.
KERNEL(pass_message, (VALUE(atomics_request, request), POINTER(word, flags), POINTER(word, tickets),
                      POINTER(word, payloads), POINTER(word, sums))) {
  uint32_t id = (uint32_t)global_id(0);
  uint32_t team = id / request.sharers;
  uint32_t scope = request.scope;
  int fenced = request.operation == ATOMICS_FENCE;
  uint32_t release = request.order;
  uint32_t acquire = request.order == ATOMICS_RELEASE ? ATOMICS_ACQUIRE : request.order;

  if (fenced) {
    run_instruction(payloads + id, ATOMICS_STORE, ATOMICS_PAYLOAD(id), ATOMICS_RELAXED, scope);
    FENCE(release, scope)
  } else {
    payloads[id] = ATOMICS_PAYLOAD(id);
  }
  run_instruction(flags + id, ATOMICS_STORE, 1, fenced ? ATOMICS_RELAXED : release, scope);
  word ticket = run_instruction(tickets + team, ATOMICS_ADD, 1, ATOMICS_RELAXED, scope);
  if (ticket != request.sharers - 1) return;

  word sum = 0;
  for (uint32_t i = team * request.sharers; i < (team + 1) * request.sharers; i++) {
    while (
        !run_instruction(flags + i, ATOMICS_LOAD, 0, fenced ? ATOMICS_RELAXED : acquire, scope)) {
    }
    if (fenced) {
      FENCE(acquire, scope)
      sum += run_instruction(payloads + i, ATOMICS_LOAD, 0, ATOMICS_RELAXED, scope);
    } else {
      sum += payloads[i];
    }
  }
  sums[team] = sum;
}
