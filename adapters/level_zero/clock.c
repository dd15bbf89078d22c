#include "clock.h"

// Intel's driver reads its two clocks with a return from the kernel between them, or even the way
// back from a submission. We allow this much for that, and half of an undisturbed call.
enum { PAIR_SKEW_NS = 5000 };
// The first calls run cold, and any may be interrupted. The quickest of this many is undisturbed.
enum { SETTLING_SAMPLES = 16 };

// That driver also says DEVICE_LOST when it merely could not read the counter.
static tac_status_t check_sample(const tac_adapter_device_t *device, ze_result_t result) {
  if (result != ZE_RESULT_ERROR_DEVICE_LOST || device_is_lost(device)) {
    return driver_check("zeDeviceGetGlobalTimestamps", result);
  }
  return adapter_loader->fail(TAC_ERROR_DRIVER, result,
                              "zeDeviceGetGlobalTimestamps could not read the timer (%#x)",
                              (unsigned)result);
}

tac_status_t clock_sample(tac_adapter_device_t *device, tac_adapter_clock_sample_t *out_sample) {
  uint64_t host_ns = 0;
  uint64_t ticks = 0;
  const uint64_t before_ns = adapter_loader->time_now_ns();
  const ze_result_t result = driver.zeDeviceGetGlobalTimestamps(device->handle, &host_ns, &ticks);
  const uint64_t after_ns = adapter_loader->time_now_ns();
  TRY(check_sample(device, result));
  out_sample->ticks = ticks;
  out_sample->earliest_ns = before_ns;
  out_sample->latest_ns = after_ns;

  // The driver's host time narrows the bracket, if it is of our clock. Whatever this call took
  // beyond the quickest so far may have been spent between the driver's two reads.
  const uint64_t taken_ns = after_ns - before_ns;
  if (device->clock.sample_count++ == 0 || taken_ns < device->clock.quickest_sample_ns) {
    device->clock.quickest_sample_ns = taken_ns;
  }
  if (device->clock.sample_count <= SETTLING_SAMPLES) return TAC_OK;
  if (host_ns < before_ns || host_ns > after_ns) return TAC_OK;
  const uint64_t skew_ns = PAIR_SKEW_NS + taken_ns - device->clock.quickest_sample_ns / 2;
  if (host_ns - before_ns > skew_ns) out_sample->earliest_ns = host_ns - skew_ns;
  if (after_ns - host_ns > skew_ns) out_sample->latest_ns = host_ns + skew_ns;
  return TAC_OK;
}
