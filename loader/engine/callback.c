#include "engine/callback.h"

#include <stdlib.h>

#include "base/host_call.h"
#include "engine/event_state.h"
#include "engine/settle.h"

typedef struct {
  job_t job;
  tac_event_t *event;
  uint64_t ref;
  tac_event_callback_t function;
  void *user_data;
  signal_mask_t mask;
} callback_t;

static void run(job_t *job) {
  callback_t callback = *CONTAINER_OF(job, callback_t, job);
  if (!host_call_begin(job, callback.mask)) return;
  free(job);
  tac_event_t *event = callback.event;
  handle_ref(&event->handle, REF_USER - callback.ref);
  settle_after_wait();
  callback.function(event, event_result(event), callback.user_data);
  host_call_end();
  event_release(event);
}

tac_status_t callback_add(tac_event_t *event, tac_event_callback_t function, void *user_data) {
  TRY(host_call_check_room());
  callback_t *callback = malloc(sizeof *callback);
  if (!callback) return OUT_OF_MEMORY("a callback");
  // A caller's reference keeps a command's times, but would keep a host event from being cancelled.
  uint64_t ref = event->origin == ORIGIN_HOST ? REF_INTERNAL : REF_USER;
  handle_ref(&event->handle, ref);
  *callback = (callback_t){{.run = run}, event, ref, function, user_data, process_signal_mask()};
  if (!event_park(event, EVENT_COMPLETE, &callback->job)) worker_post(&callback->job);
  return TAC_OK;
}
