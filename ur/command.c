#include "command.h"

#include <stdlib.h>

#include "device.h"
#include "event.h"
#include "queue.h"
#include "report.h"
#include "wait_list.h"

static tac_status_t enqueue(tac_queue_t *queue, command_t command, uint32_t count,
                            tac_event_t *const *waits, tac_event_t **out_event) {
  switch (command.kind) {
  case TAC_COMMAND_LAUNCH:
    return tac_queue_launch(queue, command.launch, count, waits, out_event);
  case TAC_COMMAND_COPY:
    return tac_queue_copy_strided(queue, command.copy, count, waits, out_event);
  case TAC_COMMAND_FILL:
    return tac_queue_fill_strided(queue, command.fill, count, waits, out_event);
  case TAC_COMMAND_PREFETCH:
    return tac_queue_prefetch(queue, command.prefetch->pointer, command.prefetch->bytes, count,
                              waits, out_event);
  case TAC_COMMAND_BARRIER:
    return tac_queue_barrier(queue, count, waits, out_event);
  case TAC_COMMAND_TAG:
    return tac_queue_tag(queue, count, waits, out_event);
  case TAC_COMMAND_GRAPH:
    return tac_queue_launch_graph(queue, command.graph, count, waits, out_event);
  case TAC_COMMAND_NATIVE:
    return tac_queue_native_command(queue, command.native, count, waits, out_event);
  case TAC_COMMAND_MARKER:
    return tac_queue_marker(queue, count, waits, out_event);
  default:
    return command.other->enqueue(queue, command.other->data, count, waits, out_event);
  }
}

ur_result_t command_enqueue(const target_t *target, command_t command, tac_event_t **out_tactus) {
  // Once is enough here, where every nanosecond counts: waits and allocations offer it again.
  static _Thread_local bool has_offered_device;
  if (!has_offered_device) device_offer_to_thread(target->device);
  has_offered_device = true;

  wait_list_t waits;
  RETURN_IF_FAILED(wait_list_from_events(&waits, target->wait_count, target->waits));
  // The handle comes first, so that nothing is enqueued if there is no memory for it.
  ur_event_handle_t event = NULL;
  ur_result_t result = UR_RESULT_SUCCESS;
  if (target->out_event || target->blocking || out_tactus) {
    result = event_create(target->queue->events, target->type, &event);
  }
  if (result == UR_RESULT_SUCCESS) {
    result = from_tactus(enqueue(target->queue->tactus, command, target->wait_count, waits.events,
                                 event ? &event->tactus : NULL));
  }
  wait_list_free(&waits);
  if (!event) return result;

  if (result == UR_RESULT_SUCCESS && target->blocking) result = urEventWait(1, &event);
  if (result == UR_RESULT_SUCCESS && out_tactus) {
    tac_event_retain(event->tactus);
    *out_tactus = event->tactus;
  }
  if (result == UR_RESULT_SUCCESS && target->out_event) {
    *target->out_event = event;
  } else {
    urEventRelease(event);
  }
  return result;
}

static void free_memory(UNUSED tac_event_t *event, UNUSED tac_status_t result, void *memory) {
  free(memory);
}

void command_free_after(tac_event_t *event, void *memory) {
  if (!event) {
    free(memory);
  } else if (memory && tac_event_on_complete(event, free_memory, memory) != TAC_OK) {
    tac_event_wait(1, &event, TAC_WAIT_FOREVER);
    free(memory);
  }
  tac_event_release(event);
}
