#include "engine/enqueue.h"

#include "engine/place.h"
#include "engine/progress.h"
#include "engine/submit.h"

// A command that fails keeps its number, since it may have run in part.
static uint64_t next_sequence(lane_t *lane) {
  return lane->sequence += SEQUENCE_STEP;
}

static bool has_loose(const lane_t *lane) {
  return lane->ring.last_sequence < lane->sequence;
}

tac_status_t lane_enqueue(lane_t *lane, const lane_work_t *work) {
  TRY(device_check_alive(lane->device));
  if (work->command->native.kind == TAC_COMMAND_MARKER && !place_needs_record(lane, work)) {
    return TAC_OK;
  }
  return place_work(lane, work, next_sequence(lane));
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
  return fence_if(has_loose(lane) || lane->is_shared, lane, out_fence);
}

tac_status_t lane_query(lane_t *lane) {
  if (lane->ring.held > 0) return TAC_NOT_READY;
  if (lane->device->adapter->lane_query && (has_loose(lane) || lane->is_shared)) {
    TRY(submit_query(lane));
    ring_note_idle(&lane->ring, lane->sequence);
    progress_poll(lane);
    return TAC_OK;
  }
  // One marker is enough, also for a shared lane: else each query would chase a new one.
  tac_event_t *fence = NULL;
  tac_status_t status = fence_if(has_loose(lane), lane, &fence);
  if (fence) status = progress_query(fence);
  event_unref(fence);
  return status;
}

tac_status_t lane_flush(lane_t *lane) {
  return submit_flush(lane);
}

tac_status_t lane_share(lane_t *lane) {
  if (lane->is_shared) return TAC_OK;
  TRY(device_check_alive(lane->device));
  TRY(submit_loose(lane, &submit_marker, TAC_SUBMIT_LANE_SHARED));
  lane_set_shared(lane, true);
  return TAC_OK;
}

void lane_unshare(lane_t *lane, bool is_wrapped) {
  if (lane->is_shared && !is_wrapped && lane->ring.held == 0) next_sequence(lane);
  lane_set_shared(lane, false);
}
