#include "event.h"

#include <stdlib.h>

static tac_status_t allocate(tac_adapter_event_t wanted, tac_adapter_event_t **out_event) {
  tac_adapter_event_t *event = malloc(sizeof *event);
  if (!event) return ADAPTER_OUT_OF_MEMORY("an event");
  *event = wanted;
  *out_event = event;
  return TAC_OK;
}

static tac_status_t create_natives(tac_adapter_event_t *event, bool timed) {
  TRY(DRIVER_CALL(event_create, &event->end, timed ? DRIVER_EVENT_TIMED : DRIVER_EVENT_UNTIMED));
  return timed ? DRIVER_CALL(event_create, &event->start, DRIVER_EVENT_TIMED) : TAC_OK;
}

static void destroy_natives(const tac_adapter_event_t *event) {
  if (event->end) DRIVER_CLEAN_UP(event_destroy, event->end);
  if (event->start) DRIVER_CLEAN_UP(event_destroy, event->start);
  if (event->submit) DRIVER_CLEAN_UP(event_destroy, event->submit);
}

static tac_status_t create(tac_adapter_device_t *device, bool timed,
                           tac_adapter_event_t **out_event) {
  tac_adapter_event_t wanted = {.device = device};
  tac_status_t status = create_natives(&wanted, timed);
  if (status == TAC_OK) status = allocate(wanted, out_event);
  if (status != TAC_OK) destroy_natives(&wanted);
  return status;
}

tac_status_t event_create(tac_adapter_device_t *device, bool timed,
                          tac_adapter_event_t **out_event) {
  RETURN_ON_DEVICE(device, create(device, timed, out_event));
}

tac_status_t event_wrap(tac_adapter_device_t *device, void *native,
                        tac_adapter_event_t **out_event) {
  if (!native) return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT, "the native event is null");
  return allocate(
      (tac_adapter_event_t){.end = native, .device = device, .may_print = true, .is_wrapped = true},
      out_event);
}

tac_status_t event_mark_submit(tac_adapter_event_t *event) {
  if (!event->submit) TRY(DRIVER_CALL(event_create, &event->submit, DRIVER_EVENT_TIMED));
  event->has_submit = true;
  return DRIVER_CALL(event_record, event->submit, event->device->submit_stream);
}

tac_status_t event_mark_start(tac_adapter_event_t *event, driver_stream_t stream) {
  event->has_start = true;
  return DRIVER_CALL(event_record, event->start, stream);
}

tac_status_t event_mark_end(tac_adapter_event_t *event, driver_stream_t stream, bool may_print) {
  event->may_print = may_print;
  return event->has_ended ? TAC_OK : DRIVER_CALL(event_record, event->end, stream);
}

// A native event knows its device, so neither this nor a query needs one current.
void event_destroy(tac_adapter_event_t *event) {
  if (!event->is_wrapped && device_check(event->device) != TAC_ERROR_DEVICE_LOST)
    destroy_natives(event);
  free(event);
}

tac_status_t event_query(tac_adapter_event_t *event) {
  if (event->has_ended) return TAC_OK;
  TRY(device_check(event->device));
  const driver_capture_mode_t mode = capture_relax();
  const tac_status_t status = vendor_query_event(event->end);
  return capture_restore(mode, device_show_output(event->device, event->may_print, status));
}

tac_status_t event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps) {
  TRY(device_check(event->device));
  return clock_stamp(&event->device->clock, event->has_submit ? event->submit : NULL,
                     event->has_start ? event->start : NULL, event->end, out_stamps);
}

void *event_get_native(tac_adapter_event_t *event) {
  return event->end;
}
