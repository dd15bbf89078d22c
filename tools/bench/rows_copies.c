// Copies between the host and the device, with their wait.
#include <stdio.h>
#include <string.h>

#include "bench.h"

static bool open_copies(bench_t *bench, size_t bytes, bool pinned, work_t **out_work) {
  fixture_t *fixture = &bench->fixture;
  if (!work_open(bench, 0, out_work)) return false;
  work_t *work = *out_work;
  work->bytes = bytes;
  if (!fixture_memory(fixture, TAC_MEMORY_DEVICE, work->bytes, &work->device_memory) ||
      !fixture_memory(fixture, pinned ? TAC_MEMORY_HOST : TAC_MEMORY_UNKNOWN, work->bytes,
                      &work->host_memory)) {
    return false;
  }
  // Untouched pages would all be the system's one page of zeros.
  memset(work->host_memory, 1, work->bytes);
  return TRY(tac_queue_fill(work->queue, work->device_memory, "\1", 1, work->bytes, 0, NULL,
                            NULL)) &&
         work_finish(work, 1);
}

static bool run_copies(bench_t *bench, const row_t *row) {
  bool pinned = bench->fixture.info.capabilities & TAC_CAP_HOST_MEMORY;
  work_t *work;
  return open_copies(bench, bench->quick ? 64 << 10 : 32 << 20, pinned, &work) &&
         work_compare(row, work, 1, (scale_t){"GB/s", (double)work->bytes, true});
}

static bool copy(work_t *work, void *to, const void *from) {
  return TRY(tac_queue_copy(work->queue, to, from, work->bytes, 0, NULL, NULL)) &&
         work_finish(work, 1);
}

static bool upload(void *state, uint32_t index) {
  (void)index;
  work_t *work = state;
  return copy(work, work->device_memory, work->host_memory);
}

static bool download(void *state, uint32_t index) {
  (void)index;
  work_t *work = state;
  return copy(work, work->host_memory, work->device_memory);
}

const row_t upload_row = {"upload",
                          "32 MiB to the device, from pinned memory where there is any",
                          ON_DEVICES,
                          run_copies,
                          .operation = upload,
                          .raw = RAW_UPLOAD};
const row_t download_row = {"download", "the same from the device", ON_DEVICES,
                            run_copies, .operation = download,      .raw = RAW_DOWNLOAD};

static bool run_pageable(bench_t *bench, const row_t *row) {
  for (size_t bytes = 64; bytes <= (bench->quick ? 64U : 16U << 20); bytes *= 64) {
    for (int is_upload = 1; is_upload >= 0; is_upload--) {
      char name[48];
      snprintf(name, sizeof name, "%s %s %zu B", row->name, is_upload ? "up" : "down", bytes);
      row_t one = is_upload ? upload_row : download_row;
      one.name = name;
      work_t *work;
      if (!open_copies(bench, bytes, false, &work) ||
          !work_compare(&one, work, bytes < 1 << 20 ? 16 : 1, (scale_t){"ns", 1, false})) {
        return false;
      }
    }
  }
  return true;
}

const row_t pageable_row = {"pageable", "copies of pageable memory, from 64 B to 16 MiB, each way",
                            ON_DEVICES, run_pageable, .is_batched = true};
