// Events. Each call takes an event's latest record, and a later record does not affect it.
#include <stdlib.h>

#include "driver.h"

typedef struct record {
  _Atomic size_t references;
  sim_signal *reached;
  bool stamped;  // this and `ticks` are written before `reached` is set
  uint64_t ticks;
} record;

typedef struct event {
  context *owner;
  unsigned flags;
  record *latest;       // NULL until recorded
  uint64_t capture_id;  // if it was last recorded in one, else 0
} event;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards every `latest` and `capture_id`

static void release_record(record *released) {
  if (!released || --released->references > 0) return;
  sim_signal_release(released->reached);
  free(released);
}

// Copies the event, with a reference to its latest record.
static event take(const event *source) {
  pthread_mutex_lock(&lock);
  const event copy = *source;
  if (copy.latest) copy.latest->references++;
  pthread_mutex_unlock(&lock);
  return copy;
}

static CUresult event_get(CUevent handle, event **out_event) {
  *out_event = sim_handle_get(handle, "event");
  return *out_event ? context_check((*out_event)->owner) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
  BEGIN(NEEDS_CONTEXT);
  VALID(phEvent && Flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING));
  const event created = {.owner = context_current(), .flags = Flags};
  *phEvent = sim_handle_create(SIM_OBJECT_EVENT, "event", sim_duplicate(&created, sizeof created));
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent hEvent) {
  BEGIN(NEEDS_INIT);
  event *found;
  TRY(event_get(hEvent, &found));
  sim_handle_destroy(hEvent, "event");
  release_record(found->latest);
  free(found);
  return CUDA_SUCCESS;
}

static void finish_untimed(void *payload, const sim_outcome *outcome) {
  record *self = *(record **)payload;
  // Streams of other devices do not wait for a lost one for ever.
  if (!outcome->ran) sim_signal_set(self->reached);
  release_record(self);
}

static void finish_timed(void *payload, const sim_outcome *outcome) {
  record *self = *(record **)payload;
  self->stamped = sim_outcome_stamp(outcome, SIM_STAMP_END, &self->ticks);
  finish_untimed(payload, outcome);
}

static void replace_record(event *recorded, record *made, uint64_t capture_id) {
  pthread_mutex_lock(&lock);
  record *replaced = recorded->latest;
  recorded->latest = made;
  recorded->capture_id = capture_id;
  pthread_mutex_unlock(&lock);
  release_record(replaced);
}

CUresult event_check(CUevent handle) {
  event *found;
  return event_get(handle, &found);
}

CUresult event_record(CUevent handle, const context *owner, sim_stream *queue, bool unbounded) {
  event *found;
  TRY(event_get(handle, &found));
  if (found->owner != owner) {
    sim_misuse("the event and the stream are of different contexts");
    return CUDA_ERROR_INVALID_HANDLE;
  }
  record *made = sim_allocate(sizeof *made);
  made->references = 2;  // the event's and the command's
  made->reached = sim_signal_create();
  const bool timed = !(found->flags & CU_EVENT_DISABLE_TIMING);
  const sim_command command = {.finish = timed ? finish_timed : finish_untimed,
                               .signal = made->reached,
                               .payload = &made,
                               .payload_size = sizeof(record *),
                               .unbounded = unbounded};
  replace_record(found, made, 0);
  sim_stream_submit(queue, &command);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  stream *target;
  TRY(stream_get(hStream, &target));
  if (!target->capture) {
    TRY(stream_use(target));
    return event_record(hEvent, target->owner, target->queue, false);
  }
  event *found;
  TRY(event_get(hEvent, &found));
  replace_record(found, NULL, capture_id(target->capture));
  return CUDA_SUCCESS;
}

// An event that was never recorded is complete.
static CUresult wait_for_record(const event *taken, uint64_t timeout_ns) {
  if (taken->capture_id) return capture_spoil_by_id(taken->capture_id, CUDA_ERROR_CAPTURED_EVENT);
  if (!taken->latest) return CUDA_SUCCESS;
  return wait_to_result(sim_signal_wait(taken->latest->reached, taken->owner->device, timeout_ns));
}

static CUresult wait_for_event(CUevent handle, uint64_t timeout_ns) {
  event *found;
  TRY(event_get(handle, &found));
  const event taken = take(found);
  const CUresult result = wait_for_record(&taken, timeout_ns);
  if (timeout_ns > 0) sim_device_show_output(taken.owner->device);
  release_record(taken.latest);
  return result;
}

CUresult cuEventQuery(CUevent hEvent) {
  BEGIN(NEEDS_INIT);
  TRY(capture_check());
  return wait_for_event(hEvent, 0);
}

CUresult cuEventSynchronize(CUevent hEvent) {
  BEGIN(NEEDS_INIT);
  TRY(capture_check());
  return wait_for_event(hEvent, SIM_WAIT_FOREVER);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
  BEGIN(NEEDS_CONTEXT);
  stream *waiting;
  event *found;
  TRY(stream_get(hStream, &waiting));
  TRY(event_get(hEvent, &found));
  VALID(Flags == CU_EVENT_WAIT_DEFAULT);
  const event taken = take(found);
  CUresult result = CUDA_SUCCESS;
  if (waiting->capture || taken.capture_id) {
    if (!waiting->capture) {
      result = capture_spoil_by_id(taken.capture_id, CUDA_ERROR_CAPTURED_EVENT);
    } else if (taken.capture_id != capture_id(waiting->capture)) {
      result = capture_spoil(waiting->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    }
  } else if (taken.latest) {
    result = stream_use(waiting);
    const sim_command wait = {.wait = taken.latest->reached};
    if (result == CUDA_SUCCESS) sim_stream_submit(waiting->queue, &wait);
  }
  release_record(taken.latest);
  return result;
}

static CUresult measure(const event *start, const event *end, float *out_milliseconds) {
  if (start->owner != end->owner || !start->latest || !end->latest ||
      ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING)) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  TRY(wait_for_record(start, 0));
  TRY(wait_for_record(end, 0));
  if (start->latest->stamped && end->latest->stamped) {
    const double ticks = (double)(int64_t)(end->latest->ticks - start->latest->ticks);
    const double rate = (double)sim_device_counter(start->owner->device).ticks_per_second;
    *out_milliseconds = (float)(ticks * 1e3 / rate);
  }
  return CUDA_SUCCESS;
}

SIM_API CUresult cuEventElapsedTime_v2(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
  BEGIN(NEEDS_INIT);
  event *start;
  event *end;
  TRY(event_get(hStart, &start));
  TRY(event_get(hEnd, &end));
  VALID(pMilliseconds);
  const event taken_start = take(start);
  const event taken_end = take(end);
  const CUresult result = measure(&taken_start, &taken_end, pMilliseconds);
  release_record(taken_start.latest);
  release_record(taken_end.latest);
  return result;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
  return cuEventElapsedTime_v2(pMilliseconds, hStart, hEnd);
}
