#include "engine/pressure.h"

#include "engine/backlog.h"
#include "engine/batch.h"
#include "engine/progress.h"
#include "engine/settle.h"

enum { TIDY_PERIOD = 128 };  // Records between two looks by an enqueue.

static uint64_t depth_of(const lane_t *lane) {
  uint64_t completed = lane->ring.completed;  // First, so that it cannot pass the tail.
  return lane->ring.tail - completed;
}

static void wait_for_room(lane_t *lane) {
  while (depth_of(lane) > TAC_MAX_QUEUE_DEPTH && !backlog_is_gated(lane)) {
    process_note_wait();
    tac_event_t *oldest = ring_ref(&lane->ring, lane->ring.completed);
    tac_status_t status =
        oldest ? progress_wait(oldest, progress_deadline(PROGRESS_LOSS_CHECK_NS)) : TAC_OK;
    event_unref(oldest);
    if (status != TAC_OK && status != TAC_NOT_READY) return;
    progress_poll(lane);
  }
}

void pressure_relieve(lane_t *lane) {
  ring_t *ring = &lane->ring;
  uint64_t tail = ring->tail;
  if (ring->held == 0 && tail > TIDY_PERIOD / 4) {  // The newest are unlikely to have ended.
    progress_poll_between(lane, ring->completed, tail - TIDY_PERIOD / 4);
  }
  wait_for_room(lane);
  // Stamps are read here too: on another thread, that would fight the enqueues for the driver's
  // locks and cache lines, and cost them more.
  bool is_behind = ring->completed > ring->settled + TAC_MAX_QUEUE_DEPTH;
  settle_lane(lane, is_behind ? SETTLE_ALL : SETTLE_NO_WAIT);
  batch_excuse_pause();
  uint64_t full_at = ring->completed + TAC_MAX_QUEUE_DEPTH + 1;
  atomic_store_explicit(&lane->tidy.at, MIN(tail + TIDY_PERIOD, full_at), memory_order_relaxed);
}

bool pressure_keeps_tidy(lane_t *lane) {
  uint64_t before = lane->tidy.last_asked_at;
  lane->tidy.last_asked_at = lane->tidy.at;
  return lane->tidy.last_asked_at != before;
}

tac_status_t pressure_check_room(lane_t *lane) {
  if (lane->ring.held == 0 || depth_of(lane) < TAC_MAX_QUEUE_DEPTH || !backlog_is_gated(lane)) {
    return TAC_OK;
  }
  return FAIL(TAC_ERROR_LIMIT,
              "the queue is at its depth limit of %u commands, and waits for a host event; "
              "signal that first",
              TAC_MAX_QUEUE_DEPTH);
}
