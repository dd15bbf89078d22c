#include "wait_list.h"

#include <stdlib.h>

#include "event.h"
#include "report.h"

ur_result_t wait_list_reserve(wait_list_t *list, uint32_t count) {
  if (count > TAC_MAX_WAIT_COUNT) {
    return FAIL(OUT_OF_RESOURCES, "a wait list has %u entries; the limit is %u", count,
                TAC_MAX_WAIT_COUNT);
  }
  list->events = count <= COUNT_OF(list->room) ? list->room : malloc(count * sizeof *list->events);
  return list->events ? UR_RESULT_SUCCESS : OUT_OF_MEMORY("a wait list");
}

ur_result_t wait_list_from_events(wait_list_t *list, uint32_t count,
                                  const ur_event_handle_t *events) {
  if (count && !events) return FAIL(INVALID_EVENT_WAIT_LIST, "the wait list is null");
  RETURN_IF_FAILED(wait_list_reserve(list, count));
  for (uint32_t i = 0; i < count; i++) {
    if (!events[i] || events[i]->handle.table != release_table) {
      wait_list_free(list);
      return FAIL(INVALID_EVENT_WAIT_LIST, "entry %u of the wait list is not this adapter's", i);
    }
    list->events[i] = events[i]->tactus;
  }
  return UR_RESULT_SUCCESS;
}

void wait_list_free(wait_list_t *list) {
  if (list->events != list->room) free(list->events);
}
