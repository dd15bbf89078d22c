// Streams and events.
#include "forward.h"

// HIP has three priorities around 0, where CUDA's lowest is 0.
enum { LEAST_PRIORITY = 1, GREATEST_PRIORITY = -1 };

hipError_t hipDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
  if (leastPriority) *leastPriority = LEAST_PRIORITY;
  if (greatestPriority) *greatestPriority = GREATEST_PRIORITY;
  return runtime_finish(runtime_start());
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority) {
  if (priority < GREATEST_PRIORITY) priority = GREATEST_PRIORITY;
  FORWARD(cuStreamCreateWithPriority((CUstream *)stream, flags, priority - LEAST_PRIORITY));
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  FORWARD(cuStreamDestroy((CUstream)stream));
}

hipError_t hipStreamQuery(hipStream_t stream) {
  FORWARD(cuStreamQuery((CUstream)stream));
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  FORWARD(cuStreamSynchronize((CUstream)stream));
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  FORWARD(cuStreamWaitEvent((CUstream)stream, (CUevent)event, flags));
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus) {
  FORWARD(cuStreamIsCapturing((CUstream)stream, (CUstreamCaptureStatus *)pCaptureStatus));
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
  FORWARD_ANYWHERE(cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  const unsigned release_scopes = hipEventReleaseToDevice | hipEventReleaseToSystem;
  VALID((flags & release_scopes) != release_scopes);
  FORWARD(cuEventCreate((CUevent *)event, flags & ~release_scopes));
}

hipError_t hipEventDestroy(hipEvent_t event) {
  FORWARD(cuEventDestroy((CUevent)event));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  FORWARD(cuEventRecord((CUevent)event, (CUstream)stream));
}

hipError_t hipEventQuery(hipEvent_t event) {
  FORWARD(cuEventQuery((CUevent)event));
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  FORWARD(cuEventSynchronize((CUevent)event));
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
  FORWARD(cuEventElapsedTime(ms, (CUevent)start, (CUevent)stop));
}
