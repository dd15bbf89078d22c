#include "engine/wait.h"

#include "engine/backlog.h"
#include "engine/batch.h"
#include "engine/progress.h"

static bool is_put_off(tac_event_t *event) {
  return event_state(event) < EVENT_SUBMITTED && event->origin == ORIGIN_COMMAND;
}

void wait_hasten(tac_event_t *event) {
  if (!is_put_off(event)) return;
  batch_try_to_flush(event->lane);
  backlog_start(event->lane);
}

static void note_wait(void) {
  if (UNLIKELY(process_is_exiting()) && !worker_is_this_thread()) process_note_wait();
}

tac_status_t wait_query(tac_event_t *event) {
  note_wait();
  wait_hasten(event);
  return progress_query(event);
}

tac_status_t wait_for(tac_event_t *event, uint64_t deadline) {
  process_note_wait();
  batch_flush_own();
  if (deadline == TAC_WAIT_FOREVER && event_state(event) == EVENT_HELD && is_put_off(event))
    backlog_run_until(event);
  wait_hasten(event);
  if (deadline == TAC_WAIT_FOREVER) backlog_note_wait(event);
  tac_status_t status = progress_wait(event, deadline);
  backlog_note_wait(NULL);
  return status;
}
