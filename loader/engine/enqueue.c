#include "engine/enqueue.h"

#include "engine/backlog.h"
#include "engine/batch.h"
#include "engine/chain.h"
#include "engine/pacing.h"
#include "engine/place.h"
#include "engine/progress.h"
#include "engine/submit.h"
#include "engine/wait.h"

// A command that fails keeps its number, since it may have run in part.
static uint64_t next_sequence(lane_t *lane) {
  return lane->sequence += SEQUENCE_STEP;
}

static bool has_loose(const lane_t *lane) {
  return lane->native && lane->ring.last_sequence < lane->sequence;
}

OUT_OF_LINE static void hasten_others(const lane_t *lane, tac_event_t *const *events,
                                      uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (events[i]->lane != lane) wait_hasten(events[i]);
  }
}

static tac_status_t place(lane_t *lane, const lane_work_t *work) {
  uint64_t sequence = next_sequence(lane);
  return lane->batch.mode == BATCH_OFF ? place_work(lane, work, sequence)
                                       : batch_enqueue(lane, work, sequence);
}

OUT_OF_LINE static tac_status_t place_paced(lane_t *lane, const lane_work_t *work) {
  if (!pacing_applies(lane, work)) return place(lane, work);
  batch_flush(lane);
  if (!pacing_await_room(lane)) {
    lane_work_t quiet = *work;
    quiet.needs_quiet = true;
    TRY(place_work(lane, &quiet, next_sequence(lane)));
    pacing_start_afresh(lane);
    return TAC_OK;
  }
  if (has_loose(lane) && lane->ring.held == 0) TRY(place_fence(lane, next_sequence(lane), NULL));
  pacing_mark(lane);
  batch_excuse_pause();
  return place(lane, work);
}

tac_status_t lane_enqueue(lane_t *lane, const lane_work_t *work) {
  TRY(device_check_alive(lane->device));
  if (work->wait_count > 0) hasten_others(lane, work->waits, work->wait_count);
  if (work->join_count > 0) hasten_others(lane, work->joins, work->join_count);
  if (work->command->native.kind == TAC_COMMAND_MARKER && !place_needs_record(lane, work)) {
    return TAC_OK;
  }
  return UNLIKELY(pacing_may_apply(lane)) ? place_paced(lane, work) : place(lane, work);
}

static tac_status_t fence_if(bool is_needed, lane_t *lane, tac_event_t **out_fence) {
  if (is_needed && lane->ring.held == 0 && !lane->device->is_lost) {
    tac_status_t status = place_fence(lane, next_sequence(lane), out_fence);
    if (status != TAC_ERROR_DEVICE_LOST) return status;
  }
  *out_fence = ring_ref_last(&lane->ring);
  return TAC_OK;
}

tac_status_t lane_fence(lane_t *lane, tac_event_t **out_fence) {
  batch_flush(lane);
  return fence_if(has_loose(lane) || lane->is_shared, lane, out_fence);
}

// Looks at the last record, which a new fence is if `is_needed`.
static tac_status_t query_fence(bool is_needed, lane_t *lane, tac_event_t **out_pending) {
  tac_event_t *fence = NULL;
  TRY(fence_if(is_needed, lane, &fence));
  tac_status_t status = fence ? progress_query(fence) : TAC_OK;
  if (status == TAC_NOT_READY && out_pending) {
    *out_pending = fence;
  } else {
    event_unref(fence);
  }
  return status;
}

tac_status_t lane_query(lane_t *lane, tac_event_t **out_probe) {
  batch_flush(lane);
  backlog_start(lane);
  if (lane->ring.held > 0) return TAC_NOT_READY;
  bool should_ask = lane->device->adapter->lane_query && (has_loose(lane) || lane->is_shared);
  tac_status_t status = should_ask ? submit_query(lane) : TAC_ERROR_UNSUPPORTED;
  if (status != TAC_ERROR_UNSUPPORTED) {
    TRY(status);
    ring_note_idle(&lane->ring, lane->sequence);
    progress_poll(lane);
    return TAC_OK;
  }
  if (!lane->is_shared) return query_fence(has_loose(lane), lane, NULL);
  // Only a new fence tells of native work that has come since the last.
  TRY(query_fence(false, lane, NULL));
  return query_fence(true, lane, out_probe);
}

bool lane_probe(lane_t *lane) {
  if (lane->ring.held > 0 || batch_has_launches(lane)) return false;
  (void)lane_query(lane, NULL);
  return true;
}

tac_status_t lane_flush(lane_t *lane) {
  batch_flush(lane);
  backlog_start(lane);
  return submit_flush(lane);
}

tac_status_t lane_share(lane_t *lane, tac_event_t **out_held) {
  batch_flush(lane);
  if (lane->ring.held > 0) *out_held = ring_ref_last(&lane->ring);
  if (*out_held || lane->is_shared) return TAC_OK;
  TRY(device_check_alive(lane->device));
  TRY(submit_loose(lane, &submit_marker, TAC_SUBMIT_LANE_SHARED));
  return lane_begin_sharing(lane);
}

void lane_unshare(lane_t *lane, bool is_wrapped) {
  if (lane->is_shared && !is_wrapped && lane->ring.held == 0) next_sequence(lane);
  lane_end_sharing(lane);
}

void lane_trim(lane_t *lane) {
  batch_flush(lane);
  batch_close(lane);
  chains_empty(lane);
  event_pool_put_spares(&lane->spares);
}
