// Tactus's events for a wait list. Lists of ordinary length need no allocation.
#ifndef TACTUS_UR_WAIT_LIST_H_
#define TACTUS_UR_WAIT_LIST_H_

#include "api.h"

typedef struct wait_list_t {
  tac_event_t **events;
  tac_event_t *room[64];
} wait_list_t;

ur_result_t wait_list_reserve(wait_list_t *list, uint32_t count);
ur_result_t wait_list_from_events(wait_list_t *list, uint32_t count,
                                  const ur_event_handle_t *events);
// Only after success of one of those.
void wait_list_free(wait_list_t *list);

#endif  // TACTUS_UR_WAIT_LIST_H_
