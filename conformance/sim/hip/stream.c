// Streams and events.
#include "forward.h"

// HIP has three priorities around 0, where CUDA's lowest is 0.
enum { LEAST_PRIORITY = 1, GREATEST_PRIORITY = -1 };

hipError_t hipDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
  if (leastPriority) *leastPriority = LEAST_PRIORITY;
  if (greatestPriority) *greatestPriority = GREATEST_PRIORITY;
  return runtime_finish(runtime_start());
}

static CUresult create_stream(CUstream *out_stream, unsigned flags, int priority) {
  const CUresult result = cuStreamCreateWithPriority(out_stream, flags, priority);
  if (result == CUDA_SUCCESS) note_create(*out_stream);
  return result;
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority) {
  if (priority < GREATEST_PRIORITY) priority = GREATEST_PRIORITY;
  FORWARD(create_stream((CUstream *)stream, flags, priority - LEAST_PRIORITY));
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  note_destroy(stream);
  FORWARD(cuStreamDestroy((CUstream)stream));
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  note_set(stream, (note_t){.is_capturing = true});
  FORWARD(cuStreamBeginCapture((CUstream)stream, (CUstreamCaptureMode)mode));
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph) {
  note_set(stream, (note_t){0});
  FORWARD(cuStreamEndCapture((CUstream)stream, (CUgraph *)pGraph));
}

// An event counts as part of a capture that began on its stream after it was recorded.
static hipStream_t capturing_stream_of(hipEvent_t event) {
  hipStream_t stream = note_get(event).last;
  return note_get(stream).is_capturing ? stream : NULL;
}

hipError_t hipStreamQuery(hipStream_t stream) {
  FORWARD(cuStreamQuery((CUstream)stream));
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  FORWARD(cuStreamSynchronize((CUstream)stream));
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  if (capturing_stream_of(event)) return runtime_finish(hipErrorStreamCaptureIsolation);
  FORWARD(cuStreamWaitEvent((CUstream)stream, (CUevent)event, flags));
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus) {
  FORWARD(cuStreamIsCapturing((CUstream)stream, (CUstreamCaptureStatus *)pCaptureStatus));
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
  FORWARD_ANYWHERE(cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode));
}

static CUresult create_event(CUevent *out_event, unsigned flags) {
  const CUresult result = cuEventCreate(out_event, flags);
  if (result != CUDA_SUCCESS) return result;
  note_create(*out_event);
  note_set(*out_event, (note_t){.is_untimed = flags & hipEventDisableTiming});
  return result;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  const unsigned release_scopes = hipEventReleaseToDevice | hipEventReleaseToSystem;
  VALID((flags & release_scopes) != release_scopes);
  FORWARD(create_event((CUevent *)event, flags & ~release_scopes));
}

hipError_t hipEventDestroy(hipEvent_t event) {
  note_destroy(event);
  FORWARD(cuEventDestroy((CUevent)event));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  note_set(event, (note_t){.last = stream, .is_untimed = note_get(event).is_untimed});
  FORWARD(cuEventRecord((CUevent)event, (CUstream)stream));
}

hipError_t hipEventQuery(hipEvent_t event) {
  hipStream_t capturing = capturing_stream_of(event);
  if (capturing) return hipStreamQuery(capturing);  // which fails, and spoils the capture
  FORWARD(cuEventQuery((CUevent)event));
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  FORWARD(cuEventSynchronize((CUevent)event));
}

// Unlike a query, it is allowed during any capture.
static CUresult measure_alone(float *out_ms, CUevent event) {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  const CUresult relaxed = cuThreadExchangeStreamCaptureMode(&mode);
  const CUresult result = cuEventQuery(event);
  if (relaxed == CUDA_SUCCESS && mode != CU_STREAM_CAPTURE_MODE_RELAXED) {
    cuThreadExchangeStreamCaptureMode(&mode);
  }
  *out_ms = 0;
  return result;
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
  if (start == stop && note_get(start).is_untimed) return runtime_finish(hipErrorInvalidHandle);
  FORWARD(start == stop ? measure_alone(ms, (CUevent)start)
                        : cuEventElapsedTime(ms, (CUevent)start, (CUevent)stop));
}
