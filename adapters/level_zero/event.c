#include "event.h"

#include <stdlib.h>

// Takes over `last`, also when it fails.
static tac_status_t create(tac_adapter_device_t *device, slot_t *last, bool timed,
                           tac_adapter_event_t **out_event) {
  tac_adapter_event_t *event = malloc(sizeof *event);
  if (!event) {
    slot_release(last);
    return ADAPTER_OUT_OF_MEMORY("an event");
  }
  *event = (tac_adapter_event_t){.device = device, .last = last, .timed = timed};
  *out_event = event;
  return TAC_OK;
}

tac_status_t event_wrap(tac_adapter_device_t *device, void *native,
                        tac_adapter_event_t **out_event) {
  slot_t *last = NULL;
  TRY(slot_wrap(native, &last));
  return create(device, last, false, out_event);
}

tac_status_t event_create(tac_adapter_device_t *device, bool timed,
                          tac_adapter_event_t **out_event) {
  const bool is_stamped = timed && device->desc.stamp_bits > 0;
  slot_t *last = NULL;
  TRY(slot_acquire(device, is_stamped, &last));
  return create(device, last, is_stamped, out_event);
}

void event_destroy(tac_adapter_event_t *event) {
  slot_release(event->first);
  slot_release(event->last);
  free(event);
}

tac_status_t event_prepare(tac_adapter_event_t *event, stamp_source_t stamps,
                           const trail_t *trail) {
  event->stamps = stamps;
  if (event->timed && (stamps == STAMPS_OF_FIRST || stamps == STAMPS_OF_BOTH)) {
    TRY(event->first ? slot_renew(&event->first, trail)
                     : slot_acquire(event->device, true, &event->first));
  }
  return slot_renew(&event->last, trail);
}

tac_status_t event_query(tac_adapter_event_t *event) {
  const tac_status_t status = slot_wait(event->last, 0);
  return status == TAC_NOT_READY ? device_check_pending(event->device) : status;
}

// Gives the `global` pair, which is wall time. The `context` pair stops while others have the GPU.
static tac_status_t read_stamps(const slot_t *slot, ze_kernel_timestamp_data_t *out_stamps) {
  static const uint64_t unwritten = UINT64_MAX;
  ze_kernel_timestamp_result_t stamps = {.global = {unwritten, unwritten}};
  TRY(slot_read_stamps(slot, &stamps));
  // Intel's driver, if it waits in vain for the stamps, hands out the value that it reset them to.
  const bool is_reset =
      stamps.global.kernelEnd == UINT32_MAX && stamps.context.kernelEnd == UINT32_MAX;
  if (is_reset || stamps.global.kernelStart == unwritten || stamps.global.kernelEnd == unwritten) {
    return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "zeEventQueryKernelTimestamp gave no time");
  }
  *out_stamps = stamps.global;
  return TAC_OK;
}

tac_status_t event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps) {
  if (!event->timed) {
    return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "the device takes no kernel timestamps");
  }
  ze_kernel_timestamp_data_t stamps = {0};
  TRY(read_stamps(event->stamps == STAMPS_OF_FIRST ? event->first : event->last, &stamps));
  out_stamps->end_ticks = stamps.kernelEnd;
  if (event->stamps == STAMPS_OF_BOTH) TRY(read_stamps(event->first, &stamps));
  out_stamps->start_ticks = event->stamps == STAMPS_AT_LAST ? stamps.kernelEnd : stamps.kernelStart;
  return TAC_OK;
}

void *event_get_native(tac_adapter_event_t *event) {
  return slot_handle(event->last);
}
