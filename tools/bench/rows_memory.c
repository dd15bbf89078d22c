// Scratch memory: allocating it, launching a kernel and freeing it, beside the driver's own pool.
#include <stdio.h>

#include "bench.h"

static bool use_in_order(void *state, uint32_t index) {
  work_t *work = state;
  tac_allocation_t allocation = {sizeof allocation, TAC_MEMORY_DEVICE, .bytes = work->bytes};
  void *memory;
  if (!TRY(tac_queue_allocate(work->queue, &allocation, &memory, 0, NULL, NULL))) return false;
  bool ok = work_launch(work, index);
  return TRY(tac_queue_free(work->queue, memory, 0, NULL, NULL)) && ok;
}

static bool use_and_wait(void *state, uint32_t index) {
  work_t *work = state;
  tac_device_t *device = work->bench->fixture.device;
  void *memory;
  if (!TRY(tac_memory_allocate(device, TAC_MEMORY_DEVICE, work->bytes, 0, &memory))) return false;
  bool ok = work_launch(work, index);
  return TRY(tac_memory_free(memory)) && ok;
}

static bool run_sizes(bench_t *bench, const row_t *row) {
  static const struct {
    size_t bytes;
    const char *name;
  } sizes[] = {{256, "256 B"}, {64 << 10, "64 KiB"}, {2 << 20, "2 MiB"}, {256 << 20, "256 MiB"}};
  for (size_t i = 0; i < (bench->quick ? 1 : COUNT_OF(sizes)); i++) {
    char name[48];
    snprintf(name, sizeof name, "%s %s", row->name, sizes[i].name);
    row_t one = *row;
    one.name = name;
    work_t *work;
    if (!work_open(bench, 0, &work)) return false;
    work->bytes = sizes[i].bytes;
    if (!work_compare(&one, work, 32, (scale_t){"ns", 1, false})) return false;
    fixture_clear(&bench->fixture);  // A plain free waits for every baseline's queue.
  }
  return true;
}

const row_t ordered_memory_row = {
    "memory-ordered",          "allocate, launch and free in a queue's order, 256 B to 256 MiB",
    ON_DEVICES | ON_LOADER,    run_sizes,
    .operation = use_in_order, .drain = work_finish,
    .raw = RAW_ORDERED_MEMORY};

const row_t plain_memory_row = {"memory-plain",
                                "the same with the plain calls, whose free waits",
                                ON_DEVICES | ON_LOADER,
                                run_sizes,
                                .operation = use_and_wait,
                                .raw = RAW_PLAIN_MEMORY};
