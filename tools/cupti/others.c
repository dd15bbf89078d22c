#include "others.h"

#include <pthread.h>
#include <string.h>

#include "base/macros.h"

// Then work is mapped by the samples that there are.
#define PATIENCE_NS 1000000000ULL

// Guards these two, and is held while the listener is called. Taken before the calibration's.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const exact_listener_t *listener;
static activities_t untold;

void others_listen(const exact_listener_t *new_listener) {
  pthread_mutex_lock(&lock);
  listener = new_listener;
  pthread_mutex_unlock(&lock);
  ledger_keep_others();
}

// Work that seems to start before its submit is moved there, as the loader does.
static tac_times_t to_times(const activity_t *activity, exact_times_t mapped) {
  int64_t submit_ns = activity->submit_ns ? (int64_t)activity->submit_ns : mapped.start_ns;
  int64_t shift_ns = MAX(submit_ns - mapped.start_ns, 0);
  int64_t spared_ns = MIN(shift_ns, MIN(mapped.gain_ns, mapped.end_ns - mapped.start_ns));
  return (tac_times_t){.struct_size = sizeof(tac_times_t),
                       .submit_ns = (uint64_t)submit_ns,
                       .start_ns = (uint64_t)(mapped.start_ns + shift_ns),
                       .end_ns = (uint64_t)(mapped.end_ns + shift_ns - spared_ns),
                       .uncertainty_ns = (uint64_t)mapped.uncertainty_ns,
                       .shift_ns = (uint64_t)shift_ns,
                       .kind = TAC_TIME_EXACT};
}

// `began_ns` is when this round of telling did.
static bool tell(activity_t *activity, map_demand_t demand, uint64_t began_ns) {
  const ticket_entry_t entry = {
      .span = activity->span, .device = activity->device, .submit_ns = activity->submit_ns};
  exact_times_t mapped = {0};
  bool is_timed = entry.span.start != 0 && entry.span.end >= entry.span.start;
  if (!is_timed && demand == MAP_ANYHOW) return true;  // It has not ended.
  bool is_last = demand == MAP_ANYHOW;
  if (is_timed &&
      !calibration_map(&entry, activity->seen_ns, is_last ? MAP_IF_SURE : demand, &mapped)) {
    calibration_sample(entry.device, is_last ? began_ns : activity->seen_ns, false);
    if (began_ns > activity->seen_ns + PATIENCE_NS) demand = MAP_ANYHOW;
    is_timed = calibration_map(&entry, activity->seen_ns, demand, &mapped);
    if (!is_timed && demand != MAP_ANYHOW) return false;
  }
  const tac_times_t times = to_times(activity, mapped);
  tac_command_record_t *record = &activity->record;
  record->struct_size = sizeof *record;
  record->result = is_timed ? TAC_OK : TAC_ERROR_UNAVAILABLE;
  record->lane = activity->device;
  record->times = &times;
  listener->on_work(record);
  record->times = NULL;
  return true;
}

static void tell_all(map_demand_t demand) {
  ledger_read_in_place(NULL);
  ledger_take_others(&untold);
  uint64_t began_ns = host_now_ns();
  size_t told = 0;
  while (told < untold.count && tell(&untold.items[told], demand, began_ns)) told++;
  untold.count -= told;
  if (told > 0) memmove(untold.items, untold.items + told, untold.count * sizeof *untold.items);
}

bool others_report(map_demand_t demand) {
  pthread_mutex_lock(&lock);
  if (untold.count > 0 || ledger_has_others()) {
    library.cuptiActivityFlushAll(0);
    tell_all(demand);
  }
  bool has_more = untold.count > 0 || ledger_has_others();
  pthread_mutex_unlock(&lock);
  return has_more;
}

void others_finish(bool by_force) {
  pthread_mutex_lock(&lock);
  library.cuptiActivityFlushAll(0);
  tell_all(MAP_IF_SURE);
  if (by_force) library.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  tell_all(MAP_ANYHOW);
  if (listener) listener->on_exit();
  pthread_mutex_unlock(&lock);
}
