#include "engine/observer.h"

#include <stdlib.h>

#include "command/kernel.h"

struct tac_observer {
  handle_t handle;
  tac_observer_function_t function;
  void *user_data;
  tac_observer_t *next;
};

atomic_bool observer_exists;

// Guards the list, and is held while they are called. No other lock is taken under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tac_observer_t *observers;

OUT_OF_LINE void observer_describe(tac_event_t *event, const command_t *command) {
  const lane_t *lane = event->lane;
  event->report.record = (tac_command_record_t){
      .struct_size = sizeof event->report.record,
      .kind = command->kind,
      .lane = lane->owner.number,
      .queue_id = lane->owner.queue_id,
      .device = lane->device,
      .kernel_name = command->kind == TAC_COMMAND_LAUNCH ? command->kernel->info.name : NULL,
      .bytes = command_bytes(command),
      .thread_id = process_thread_id(),
      .times = &event->timing.times,
  };
}

OUT_OF_LINE void observer_report(tac_event_t *event) {
  tac_status_t result = event->status.failure.status;
  event->report.record.result = result != TAC_OK ? result : event->timing.failure.status;
  pthread_mutex_lock(&lock);
  for (const tac_observer_t *observer = observers; observer; observer = observer->next) {
    observer->function(&event->report.record, observer->user_data);
  }
  pthread_mutex_unlock(&lock);
}

tac_status_t tac_observer_create(tac_observer_function_t function, void *user_data,
                                 tac_observer_t **out_observer) {
  TRY(process_check());
  CHECK_POINTER(function);
  CHECK_POINTER(out_observer);
  tac_observer_t *observer = malloc(sizeof *observer);
  if (!observer) return OUT_OF_MEMORY("an observer");
  handle_init(&observer->handle, HANDLE_OBSERVER, REF_USER);
  observer->function = function;
  observer->user_data = user_data;
  pthread_mutex_lock(&lock);
  observer->next = observers;
  observers = observer;
  observer_exists = true;
  pthread_mutex_unlock(&lock);
  *out_observer = observer;
  return TAC_OK;
}

void observer_destroy(tac_observer_t *observer) {
  pthread_mutex_lock(&lock);
  tac_observer_t **link = &observers;
  while (*link != observer) link = &(*link)->next;
  *link = observer->next;
  observer_exists = observers != NULL;
  pthread_mutex_unlock(&lock);
  free(observer);
}
