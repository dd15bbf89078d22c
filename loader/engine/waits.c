#include "engine/waits.h"

#include <stdlib.h>

#include "engine/event_state.h"

tac_status_t waits_check_list(uint32_t count, tac_event_t *const *waits, bool *out_has_nodes) {
  if (count > TAC_MAX_WAIT_COUNT) {
    return FAIL(TAC_ERROR_LIMIT, "a wait list of %u events is over the limit of %u", count,
                TAC_MAX_WAIT_COUNT);
  }
  if (count > 0) CHECK_POINTER(waits);
  for (uint32_t i = 0; i < count; i++) {
    if (handle_is(waits[i], HANDLE_NODE)) {
      *out_has_nodes = true;
    } else if (!handle_is(waits[i], HANDLE_EVENT)) {
      (void)handle_refuse(waits[i], HANDLE_EVENT);
      return FAIL(TAC_ERROR_INVALID_HANDLE, "item %u of the wait list: %s", i, tac_error_message());
    }
  }
  return TAC_OK;
}

static bool matters(const lane_t *lane, tac_event_t *wait, bool is_strict) {
  event_state_t state = event_state(wait);
  if (state >= EVENT_COMPLETE) return is_strict && wait->status.failure.status != TAC_OK;
  if (wait->lane != lane) return true;
  return is_strict && (state < EVENT_SUBMITTED || lane->device->adapter->event_get_result);
}

bool waits_matter(const lane_t *lane, const lane_work_t *work) {
  for (uint32_t i = 0; i < work->wait_count; i++) {
    if (matters(lane, work->waits[i], true)) return true;
  }
  for (uint32_t i = 0; i < work->join_count; i++) {
    if (matters(lane, work->joins[i], false)) return true;
  }
  return false;
}

// Returns whether the driver can take all those that it kept.
static bool keep(tac_event_t *event, tac_event_t *const *waits, uint32_t count, bool is_strict) {
  bool is_ready = true;
  for (uint32_t i = 0; i < count; i++) {
    tac_event_t *wait = waits[i];
    if (!matters(event->lane, wait, is_strict)) continue;
    event->waits.items[event->waits.count++] = event_ref(wait);
    is_ready &= event_state(wait) >= EVENT_SUBMITTED && !event_has_failed(wait) &&
                lane_can_wait_natively(event->lane, wait);
    if (wait->origin == ORIGIN_WRAPPED) event_note_depended_on(wait);
  }
  return is_ready;
}

tac_status_t waits_take(tac_event_t *event, const lane_work_t *work, bool *is_ready) {
  event_waits_t *waits = &event->waits;
  uint32_t count = work->wait_count + work->join_count;
  if (count > waits->capacity) {
    tac_event_t **items = malloc(count * sizeof *items);
    if (!items) return OUT_OF_MEMORY("a wait list");
    if (waits->items != waits->inline_items) free(waits->items);
    waits->items = items;
    waits->capacity = count;
  }
  *is_ready &= keep(event, work->waits, work->wait_count, true);
  waits->strict_count = waits->count;
  *is_ready &= keep(event, work->joins, work->join_count, false);
  return TAC_OK;
}

void waits_let_go(const tac_event_t *event) {
  for (uint32_t i = 0; i < event->waits.count; i++) event_unref(event->waits.items[i]);
}

tac_status_t waits_check_results(const tac_event_t *event) {
  for (uint32_t i = 0; i < event->waits.strict_count; i++) {
    tac_event_t *wait = event->waits.items[i];
    if (event_has_failed(wait)) return waits_cancel(event_result(wait));
  }
  return TAC_OK;
}

tac_status_t waits_cancel(tac_status_t cause) {
  // Along a chain of cancelled commands, keep the first cause.
  if (cause == TAC_ERROR_CANCELLED) return cause;
  return FAIL(TAC_ERROR_CANCELLED,
              "the command was not run, since an event it waits for failed: %s",
              tac_error_message());
}
