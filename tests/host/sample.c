#include "tactus/host_kernel.h"

static uint32_t total = 5;
TAC_HOST_GLOBAL(total);

TAC_HOST_KERNEL(bump) {
  total++;
}

// Items before `first` end at once. The others pass their numbers one place along, `rounds` times.
TAC_HOST_KERNEL_SIZED(4, 2, 2, rotate, TAC_HOST_POINTER(uint32_t *, out),
                      TAC_HOST_LOCAL(uint32_t *, ring), TAC_HOST_VALUE(uint8_t, first),
                      TAC_HOST_VALUE(uint64_t, rounds)) {
  uint32_t place = item->local_id[0] + 4 * (item->local_id[1] + 2 * item->local_id[2]);
  uint32_t value = place;
  if (place < first) return;
  for (uint64_t round = 0; round < rounds; round++) {
    ring[place] = value;
    tac_host_barrier(item);
    value = ring[place == 15 ? first : place + 1];
    tac_host_barrier(item);
  }
  out[item->group_id[0] * 16 + place] = value;
}

TAC_HOST_PROGRAM;
