#include "engine/exact.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "base/settings.h"
#include "device/cupti.h"

static const exact_module_t *module;
static char load_failure[PATH_MAX + 256];

// ---- Choosing ----

static void load_module(void) {
  module = cupti_module(true);
  if (!module) {
    (void)snprintf(load_failure, sizeof load_failure, "Tactus's module for CUPTI did not load: %s",
                   dlerror());
  } else if (!module->start(NULL)) {
    process_watch_exit();  // So that the last times are read while CUPTI is still there.
  }
}

const char *exact_check(tac_device_t *device, bool for_use) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (device->desc.flags & TAC_ADAPTER_EXACT_STAMPS) return NULL;
  if (!cupti_serves(device)) return "its driver stamps markers around a kernel, not the kernel";
  if (setting_get(SETTING_EXACT_TIMES).length > 0 && !setting_is_on(SETTING_EXACT_TIMES)) {
    return SETTING_EXACT_TIMES " is off";
  }
  pthread_once(&once, load_module);
  return module ? module->start(for_use ? device->natives.context : NULL) : load_failure;
}

exact_choice_t exact_choose(tac_device_t *device, const tac_queue_desc_t *desc, bool is_observed) {
  if (!cupti_serves(device)) return (exact_choice_t){.refusal = exact_check(device, false)};
  bool is_asked = (desc->flags & TAC_QUEUE_PROFILING) &&
                  ((desc->flags & TAC_QUEUE_EXACT_TIMES) || setting_is_on(SETTING_EXACT_TIMES));
  if (!is_asked && !is_observed) {
    return (exact_choice_t){.refusal = "exact times were not asked for when the queue was made"};
  }
  const char *refusal = exact_check(device, true);
  if (refusal) {
    error_log("%s has no exact times: %s", device->info.id, refusal);
    return (exact_choice_t){.refusal = refusal};
  }
  if (desc->submit_time != TAC_SUBMIT_TIME_HOST_CLOCK)
    refusal = "the queue's submit times are stamped on the device";
  return (exact_choice_t){.uses_module = true, .refusal = refusal};
}

bool exact_is_working(void) {
  return !module->failure();
}

const char *exact_failure(void) {
  const char *failure = module ? module->failure() : NULL;
  return failure ? failure : "CUPTI had no record of a kernel";
}

// ---- Tickets ----

OUT_OF_LINE void exact_choose_source(tac_event_t *event, const command_t *command) {
  tac_command_kind_t kind = command->native.kind;
  const exact_choice_t *choice = &event->lane->owner.exact;
  if (kind != TAC_COMMAND_LAUNCH && kind != TAC_COMMAND_COPY && kind != TAC_COMMAND_FILL) return;
  if (choice->uses_module) {
    bool has_bracket = event->is_timed && !exact_times_launches(event->lane);
    event->exact.source = has_bracket ? EXACT_CLAIMED : EXACT_BY_MODULE;
  } else if (!choice->refusal) {
    event->exact.source = EXACT_BY_ADAPTER;
  }
}

OUT_OF_LINE exact_ticket_t *exact_begin(const lane_t *lane, uint32_t count) {
  return module->begin(lane, count);
}

OUT_OF_LINE void exact_end(exact_ticket_t *ticket, tac_status_t status, tac_event_t *const *events,
                           uint32_t count) {
  module->end();
  for (uint32_t i = 0; ticket && i < MAX(count, 1); i++) {
    if (status == TAC_OK && events[i] && events[i]->exact.source == EXACT_BY_MODULE) {
      events[i]->exact.ticket = ticket;
      events[i]->exact.index = i;
    } else {
      module->release(ticket);
    }
  }
}

OUT_OF_LINE void exact_drop_ticket(tac_event_t *event) {
  module->release(event->exact.ticket);
  event->exact.ticket = NULL;
}

exact_state_t exact_read(const tac_event_t *event, clock_reading_t *out_reading) {
  exact_times_t times = {0};
  exact_state_t state =
      module->read(event->exact.ticket, event->exact.index, event->place.observed_ns, &times);
  *out_reading = (clock_reading_t){.submit_ns = (int64_t)event->timing.submit_ns,
                                   .start_ns = times.start_ns,
                                   .end_ns = times.end_ns,
                                   .uncertainty_ns = times.uncertainty_ns,
                                   .gain_ns = times.gain_ns};
  return state;
}

exact_errand_t exact_prepare_fetch(const tac_event_t *event) {
  module->retain(event->exact.ticket);
  return (exact_errand_t){event->exact.ticket, event->exact.index, event->place.observed_ns};
}

bool exact_fetch(exact_errand_t errand, bool may_wait) {
  exact_state_t state = EXACT_PENDING;
  if (may_wait) {
    state = module->fetch(errand.ticket, errand.index, errand.observed_ns);
  } else {
    module->fetch_later(errand.ticket, errand.index, errand.observed_ns);
  }
  module->release(errand.ticket);
  return state != EXACT_PENDING;
}
