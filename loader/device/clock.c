#include "device/clock.h"

#include "device/cupti.h"
#include "device/device.h"

// Several samples make one pair, since any one may be stretched by a busy device or host.
enum { BURST = 4 };
// A stamp may map to this share of a wrap before the earliest time at which it can have been taken.
enum { WRAP_SLACK_DIVISOR = 16 };

static void renew(job_t *job) {
  tac_device_t *device = CONTAINER_OF(job, tac_device_t, clock.renewal);
  if (process_begin_housekeeping()) {
    device_clock_calibrate(device, process_now_ns());
    process_end_housekeeping();
  }
  device->clock.is_renewing = false;
}

static int64_t ticks_near(const tac_device_t *device, uint64_t host_ns) {
  int64_t device_ns = clock_map_device_ns_near(&device->clock.map, (int64_t)host_ns);
  return ticks_from_ns(device_ns, device->desc.ticks_per_second);
}

static int64_t resolution_ns(const tac_device_t *device) {
  return MAX(ticks_to_ns(1, device->desc.ticks_per_second), device->info.timer_resolution_ns);
}

static clock_point_t to_point(const tac_device_t *device,
                              const tac_adapter_clock_sample_t *sample) {
  const device_clock_t *clock = &device->clock;
  uint32_t bits = device->desc.sample_bits;
  int64_t expected = clock->map.knot_count > 0 ? ticks_near(device, sample->latest_ns) : 0;
  int64_t ticks =
      ticks_unwrap(sample->ticks - clock->origin_ticks, bits, expected - ticks_range(bits) / 2);
  int64_t half = ((int64_t)(sample->latest_ns - sample->earliest_ns) + resolution_ns(device)) / 2;
  return (clock_point_t){ticks_to_ns(ticks, device->desc.ticks_per_second),
                         (int64_t)sample->latest_ns - half, half + 1};
}

static tac_status_t take_sample(tac_device_t *device, tac_adapter_clock_sample_t *sample) {
  TRY(device_check_alive(device));
  if (!device->adapter->clock_sample) {
    return FAIL(TAC_ERROR_UNAVAILABLE, "its adapter cannot sample the device's clock");
  }
  *sample = (tac_adapter_clock_sample_t){.struct_size = sizeof *sample};
  tac_status_t status = device->adapter->clock_sample(device->native, sample);
  if (status == TAC_NOT_READY) return FAIL(TAC_ERROR_UNAVAILABLE, "the device is too busy");
  TRY(device_note(device, status));
  if (sample->earliest_ns <= sample->latest_ns) return TAC_OK;
  return FAIL(TAC_ERROR_DRIVER, "its adapter gave a clock sample that ends before it begins");
}

// Call with `sampling` held.
static void calibrate(tac_device_t *device) {
  device_clock_t *clock = &device->clock;
  uint64_t began_ns = process_now_ns();
  clock_point_t points[BURST];
  size_t count = 0;
  tac_status_t status = TAC_OK;
  exact_ticket_t *hidden = cupti_begin_hiding(device);
  for (size_t i = 0; i < BURST && status != TAC_ERROR_UNAVAILABLE; i++) {
    tac_adapter_clock_sample_t sample;
    status = take_sample(device, &sample);
    if (status != TAC_OK) continue;
    if (clock->map.knot_count == 0 && count == 0) clock->origin_ticks = sample.ticks;
    points[count++] = to_point(device, &sample);
  }
  cupti_end_hiding(hidden);

  pthread_mutex_lock(&clock->lock);
  failure_clear(&clock->failure);
  if (count > 0) {
    clock->map.forgets_at_jumps = device->stamps_wrap;
    clock_map_add(&clock->map, clock_map_combine(&clock->map, points, count));
    clock->calibration_count++;
    int64_t horizon_ns = clock_map_horizon_ns(&clock->map);
    clock->good_until_ns = (uint64_t)(clock->map.last.host_ns + horizon_ns);
    clock->renew_at_ns = (uint64_t)(clock->map.last.host_ns + horizon_ns * 3 / 4);
  } else {
    failure_capture(&clock->failure, status);
    clock->renew_at_ns = process_now_ns() + NS_PER_SECOND;
  }
  clock->attempted_ns = began_ns;
  pthread_mutex_unlock(&clock->lock);
}

void device_clock_calibrate(tac_device_t *device, uint64_t time_ns) {
  pthread_mutex_lock(&device->clock.sampling);
  if (!device_clock_tried_since(&device->clock, time_ns)) calibrate(device);
  pthread_mutex_unlock(&device->clock.sampling);
}

void device_clock_prepare(tac_device_t *device) {
  bool is_mapped = !(device->desc.flags & TAC_ADAPTER_HOST_CLOCK) && device->desc.stamp_bits > 0;
  if (is_mapped && !device_clock_tried_since(&device->clock, 1)) device_clock_calibrate(device, 1);
}

void device_clock_renew(tac_device_t *device, bool at_once) {
  device_clock_t *clock = &device->clock;
  if (device->desc.flags & TAC_ADAPTER_HOST_CLOCK) return;
  if (!at_once && process_now_ns() < clock->renew_at_ns) return;
  if (atomic_exchange(&clock->is_renewing, true)) return;
  clock->renewal.run = renew;
  worker_post(&clock->renewal);
}

tac_status_t device_clock_check(tac_device_t *device) {
  device_clock_t *clock = &device->clock;
  if (clock->good_until_ns != 0) return TAC_OK;
  pthread_mutex_lock(&clock->lock);
  (void)failure_raise(&clock->failure);
  pthread_mutex_unlock(&clock->lock);
  return FAIL(TAC_ERROR_UNAVAILABLE, "the clock of %s could not be calibrated: %s", device->info.id,
              tac_error_message());
}

typedef struct {
  int64_t submit, start, end;
} ticks_t;

static ticks_t unwrap(const tac_device_t *device, const tac_adapter_stamps_t *stamps,
                      const clock_hints_t *hints) {
  uint32_t bits = device->desc.stamp_bits;
  uint64_t submit = stamps->submit_ticks - device->clock.origin_ticks;
  uint64_t start = stamps->start_ticks - device->clock.origin_ticks;
  uint64_t end = stamps->end_ticks - device->clock.origin_ticks;
  int64_t range = ticks_range(bits);
  if (!device->stamps_wrap) {
    return (ticks_t){ticks_unwrap(submit, bits, -range / 2), ticks_unwrap(start, bits, -range / 2),
                     ticks_unwrap(end, bits, -range / 2)};
  }
  int64_t slack = range / WRAP_SLACK_DIVISOR;
  ticks_t ticks;
  ticks.submit = ticks_unwrap(submit, bits, ticks_near(device, hints->submit_ns) - slack);
  ticks.start = ticks_unwrap(start, bits, ticks_near(device, hints->not_before_ns) - slack);
  int64_t pending = ticks_near(device, MAX(hints->pending_ns, hints->not_before_ns));
  ticks.end = ticks_unwrap(end, bits, MAX(ticks.start, pending) - slack);
  if (!hints->started_promptly || start == end) {
    ticks.start = ticks_unwrap(start, bits, ticks.end - range + slack);
  }
  return ticks;
}

clock_reading_t device_clock_read(tac_device_t *device, const tac_adapter_stamps_t *stamps,
                                  const clock_hints_t *hints) {
  clock_map_t *map = &device->clock.map;
  uint64_t frequency = device->desc.ticks_per_second;
  pthread_mutex_lock(&device->clock.lock);
  ticks_t ticks = unwrap(device, stamps, hints);
  clock_point_t start = clock_map_at(map, ticks_to_ns(ticks.start, frequency));
  clock_point_t end = clock_map_at(map, ticks_to_ns(ticks.end, frequency));
  clock_point_t submit = {0};
  if (stamps->flags & TAC_STAMPS_HAVE_SUBMIT) {
    submit = clock_map_at(map, ticks_to_ns(ticks.submit, frequency));
  }
  // A stamp from the future is wrong, and must not freeze the map up to there.
  if (end.host_ns <= (int64_t)hints->observed_ns) clock_map_commit(map, end.device_ns);
  pthread_mutex_unlock(&device->clock.lock);
  int64_t worst_ns = MAX(submit.uncertainty_ns, MAX(start.uncertainty_ns, end.uncertainty_ns));
  return (clock_reading_t){
      .submit_ns = submit.host_ns,
      .start_ns = start.host_ns,
      .end_ns = end.host_ns,
      .uncertainty_ns = worst_ns + resolution_ns(device) + (int64_t)stamps->error_ns,
      .gain_ns = MAX(start.uncertainty_ns - end.uncertainty_ns, 0)};
}

tac_status_t tac_device_get_clock(tac_device_t *device, tac_clock_info_t *out_info) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_OUTPUT(out_info);
  TRY(device_open(device));
  tac_clock_info_t info = {0};
  tac_status_t status = TAC_OK;
  if (!(device->desc.flags & TAC_ADAPTER_HOST_CLOCK)) {
    device_clock_t *clock = &device->clock;
    pthread_mutex_lock(&clock->sampling);
    calibrate(device);
    status = failure_raise(&clock->failure);
    info.calibration_count = clock->calibration_count;
    info.uncertainty_ns = (uint64_t)clock->map.last.uncertainty_ns;
    info.drift_ppb = -clock->map.rate_ppb;
    info.drift_uncertainty_ppb = (uint64_t)clock->map.rate_error_ppb;
    pthread_mutex_unlock(&clock->sampling);
  }
  if (status == TAC_OK) struct_write(out_info, &info, sizeof info);
  return status;
}
