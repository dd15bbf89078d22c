// Sets up the two sides of a row.
#include <stdlib.h>
#include <string.h>

#include "bench.h"

static void release_work(void *state) {
  work_t *work = state;
  for (int i = 0; i < RAW_MAX_BATCH; i++) tac_event_release(work->events[i]);
  if (work->graph) tac_graph_end_recording(work->graph);
  tac_graph_release(work->graph);
  free(work);
}

bool work_open(bench_t *bench, uint32_t queue_flags, work_t **out_work) {
  work_t *work = allocated(calloc(1, sizeof *work));
  fixture_adopt(&bench->fixture, work, release_work);
  work->bench = bench;
  work->launch = fixture_launch(NULL, NULL, 0);
  *out_work = work;
  return fixture_kernel(&bench->fixture, "empty", &work->launch.kernel) &&
         fixture_queue(&bench->fixture, queue_flags, &work->queue);
}

side_t work_side(const row_t *row, work_t *work) {
  return (side_t){work, row->prepare, row->operation, row->drain};
}

bool work_raw_side(const row_t *row, const work_t *work, side_t *out_side) {
  bench_t *bench = work->bench;
  const raw_backend_t *raw = bench->raw;
  *out_side = (side_t){0};
  if (!raw || !raw->calls[row->raw].operation) return true;

  work_t *lender = NULL;
  raw_setup_t *setup = NULL;
  if (!work_open(bench, 0, &lender) ||
      !fixture_memory(&bench->fixture, TAC_MEMORY_UNKNOWN, raw->state_bytes, (void **)&setup)) {
    return false;
  }
  *setup =
      (raw_setup_t){.info = &bench->fixture.info,
                    .device = bench->native,
                    .profiling = (row->queue_flags & TAC_QUEUE_PROFILING) || row->raw == RAW_TAG,
                    .host_memory = work->host_memory,
                    .device_memory = work->device_memory,
                    .bytes = work->bytes,
                    .graph_nodes = work->graph_nodes};
  if (!TRY(tac_queue_get_native(lender->queue, &setup->queue)) ||
      !TRY(tac_program_get_native(bench->fixture.program, &setup->program)) ||
      !TRY(tac_kernel_get_native(lender->launch.kernel, &setup->kernel))) {
    return false;
  }
  fixture_adopt(&bench->fixture, setup, raw->close);
  const raw_call_t *call = &raw->calls[row->raw];
  *out_side = (side_t){setup, call->prepare, call->operation, call->drain};
  return raw->open(setup);
}

bool work_compare(const row_t *row, work_t *work, uint32_t batch, scale_t scale) {
  bench_t *bench = work->bench;
  side_t sides[2] = {work_side(row, work)};
  if (!work_raw_side(row, work, &sides[1])) return false;
  bool unbind = row->raw == RAW_LAUNCH_UNBOUND;
  measurement_t measurement;
  bool ok =
      (!unbind || bench->raw->bind(NULL)) && measure(sides, batch, bench->budget_ns, &measurement);
  if ((unbind && !bench->raw->bind(&bench->native)) || !ok) return false;
  report_measurement(bench, row->name, &measurement, scale,
                     sides[1].operation ? bench->raw->calls[row->raw].description : NULL);
  return true;
}

bool work_launch(void *state, uint32_t index) {
  (void)index;
  work_t *work = state;
  return TRY(tac_queue_launch(work->queue, &work->launch, 0, NULL, NULL));
}

bool work_launch_with_event(void *state, uint32_t index) {
  (void)index;
  work_t *work = state;
  tac_event_t *event;
  return TRY(tac_queue_launch(work->queue, &work->launch, 0, NULL, &event)) &&
         TRY(tac_event_release(event));
}

bool work_finish(void *state, uint32_t count) {
  (void)count;
  work_t *work = state;
  return TRY(tac_queue_finish(work->queue));
}
