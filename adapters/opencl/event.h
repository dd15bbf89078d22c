// An event holds the cl_events of the command that it was last submitted with.
#ifndef TACTUS_ADAPTERS_OPENCL_EVENT_H_
#define TACTUS_ADAPTERS_OPENCL_EVENT_H_

#include "sequence.h"

struct tac_adapter_event {
  ocl_span_t span;
  tac_adapter_lane_t *lane;  // Retained. NULL before the first submit, and for a wrapped event.
  tac_adapter_device_t *device;
  cl_int earlier_error;  // See ocl_lane_note_watched().
  bool timed;
  bool instant;        // Of a marker: its start is its end.
  bool is_user_event;  // A wrapped one that the program completes, or fails, by hand.
};

tac_status_t ocl_event_create(tac_adapter_device_t *device, bool timed,
                              tac_adapter_event_t **out_event);
tac_status_t ocl_event_wrap(tac_adapter_device_t *device, void *native,
                            tac_adapter_event_t **out_event);
void ocl_event_destroy(tac_adapter_event_t *event);
tac_status_t ocl_event_query(tac_adapter_event_t *event);
tac_status_t ocl_event_get_result(tac_adapter_event_t *event);
tac_status_t ocl_event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps);
void *ocl_event_get_native(tac_adapter_event_t *event);

// Takes over the span's references, and lets go of the previous command.
void ocl_event_bind(tac_adapter_event_t *event, tac_adapter_lane_t *lane, ocl_span_t span,
                    bool instant);

// What a command that follows the event must wait for in the driver: NULL if it has ended well.
// Gives TAC_NOT_READY if the loader must do the waiting.
tac_status_t ocl_event_prepare_wait(const tac_adapter_event_t *event, cl_event *out_native);

// As ocl_event_query(), without flushing.
tac_status_t ocl_native_event_query(const tac_adapter_device_t *device, cl_event native);

// One time of a completed command. Errors: UNAVAILABLE where the driver gives none.
tac_status_t ocl_native_event_read(cl_event native, cl_profiling_info name, uint64_t *out_ticks);

#endif  // TACTUS_ADAPTERS_OPENCL_EVENT_H_
