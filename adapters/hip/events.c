// An event remembers its stream, and the runtime takes it for part of any capture that the program
// later begins there. So these two keep away from what would spoil that capture.
#include "stream/driver.h"

// The time from an event to itself is refused only while it is pending. That is why all the
// adapter's events are timed; the runtime stamps the others too.
tac_status_t vendor_query_event(hipEvent_t event) {
  float milliseconds;
  const hipError_t result = driver.event_elapsed(&milliseconds, event, event);
  if (result != hipErrorInvalidHandle) return driver_check_ready(result, &driver.event_elapsed);
  vendor_forget(result);
  return DRIVER_QUERY(event_query, event);  // The program's own may be untimed, or unrecorded.
}

tac_status_t vendor_wait(hipStream_t stream, hipEvent_t event) {
  const hipError_t result = driver.stream_wait(stream, event, 0);
  if (result != hipErrorStreamCaptureIsolation) return driver_check(result, &driver.stream_wait);
  vendor_forget(result);
  const tac_status_t status = vendor_query_event(event);
  if (status != TAC_NOT_READY) return status;
  return adapter_loader->fail(TAC_ERROR_INVALID_STATE, result,
                              "the command waits for one on a stream that the program is now "
                              "capturing into a graph, which HIP does not allow; wait for that "
                              "one on the host first");
}
