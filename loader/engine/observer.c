#include "engine/observer.h"

#include <stdlib.h>
#include <string.h>

#include "command/kernel.h"
#include "engine/exact.h"
#include "engine/range.h"

struct tac_observer {
  handle_t handle;
  tac_observer_desc_t desc;
  tac_observer_t *next;
};

observer_counts_t observer_counts;

// The list changes under both. The first is held for reading while any `on_wait` is called. The
// second is held while the other functions are, and no lock of the loader is taken under it.
static pthread_rwlock_t wait_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tac_observer_t *observers;

// ---- The list ----

static void begin_change(void) {
  pthread_rwlock_wrlock(&wait_lock);
  pthread_mutex_lock(&lock);
}

static void end_change(const tac_observer_desc_t *desc, unsigned step) {
  observer_counts.all += step;
  if (desc->on_wait) observer_counts.awaiting += step;
  if (desc->flags & TAC_OBSERVE_EXACT_TIMES) observer_counts.exact += step;
  pthread_mutex_unlock(&lock);
  pthread_rwlock_unlock(&wait_lock);
}

tac_status_t observer_create(const tac_observer_desc_t *desc, tac_observer_t **out_observer) {
  tac_observer_t *observer = malloc(sizeof *observer);
  if (!observer) return OUT_OF_MEMORY("an observer");
  handle_init(&observer->handle, HANDLE_OBSERVER, REF_USER);
  observer->desc = *desc;
  begin_change();
  observer->next = observers;
  observers = observer;
  end_change(desc, 1);
  *out_observer = observer;
  return TAC_OK;
}

void observer_destroy(tac_observer_t *observer) {
  begin_change();
  tac_observer_t **link = &observers;
  while (*link != observer) link = &(*link)->next;
  *link = observer->next;
  end_change(&observer->desc, -1U);
  free(observer);
}

// ---- Reports ----

static void describe_launch(tac_command_record_t *record, const command_t *command) {
  const tac_adapter_launch_t *launch = &command->native.as.launch;
  record->kernel_name = command->kernel->info.name;
  if (command->native.kind != TAC_COMMAND_LAUNCH) return;  // It has no work-items.
  memcpy(record->global_size, launch->global_size, sizeof record->global_size);
  memcpy(record->local_size, launch->local_size, sizeof record->local_size);
}

OUT_OF_LINE void observer_describe(tac_event_t *event, const command_t *command) {
  const lane_t *lane = event->lane;
  tac_command_record_t *record = &event->report.record;
  *record = (tac_command_record_t){
      .struct_size = sizeof *record,
      .kind = command->kind,
      .lane = lane->owner.number,
      .queue_id = lane->owner.queue_id,
      .device = lane->device,
      .bytes = command_bytes(command),
      .thread_id = process_thread_id(),
      .times = &event->timing.times,
      .queue_name = lane->owner.labels->name,
  };
  if (command->kind == TAC_COMMAND_LAUNCH) describe_launch(record, command);
  if (command->native.kind == TAC_COMMAND_LAUNCH)
    record->bracket_reason = lane->owner.exact.refusal;
  if (command->native.kind == TAC_COMMAND_COPY) {
    record->source_kind = command->native.as.copy.source_kind;
    record->destination_kind = command->native.as.copy.destination_kind;
  }
  event->report.range = range_enter(lane->owner.labels->innermost);
}

OUT_OF_LINE void observer_report(tac_event_t *event) {
  tac_command_record_t *record = &event->report.record;
  tac_status_t result = event->status.failure.status;
  record->result = result != TAC_OK ? result : event->timing.failure.status;
  if (record->result == TAC_OK && record->global_size[0] && record->times->kind != TAC_TIME_EXACT) {
    if (!record->bracket_reason) record->bracket_reason = exact_failure();
  }
  pthread_mutex_lock(&lock);
  for (const tac_observer_t *observer = observers; observer; observer = observer->next) {
    observer->desc.on_command(record, observer->desc.user_data);
  }
  pthread_mutex_unlock(&lock);
  if (!event->report.range) return;
  range_leave(event->report.range, record->lane, record->result == TAC_OK ? record->times : NULL,
              observer_report_range);
}

void observer_report_range(const tac_range_record_t *record) {
  if (!observer_is_watching()) return;
  pthread_mutex_lock(&lock);
  for (const tac_observer_t *observer = observers; observer; observer = observer->next) {
    if (observer->desc.on_range) observer->desc.on_range(record, observer->desc.user_data);
  }
  pthread_mutex_unlock(&lock);
}

void observer_report_wait(void) {
  pthread_rwlock_rdlock(&wait_lock);
  for (const tac_observer_t *observer = observers; observer; observer = observer->next) {
    if (observer->desc.on_wait) observer->desc.on_wait(observer->desc.user_data);
  }
  pthread_rwlock_unlock(&wait_lock);
}
