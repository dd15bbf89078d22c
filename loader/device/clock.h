// Keeps a device's clock map up to date, and turns its raw stamps into host times.
#ifndef TACTUS_LOADER_DEVICE_CLOCK_H_
#define TACTUS_LOADER_DEVICE_CLOCK_H_

#include <pthread.h>
#include <stdatomic.h>
#include <tactus/adapter.h>

#include "base/error.h"
#include "base/worker.h"
#include "format/clock_map.h"

// Zeroed, it has never been calibrated.
typedef struct {
  pthread_mutex_t sampling;  // Held through a calibration, and never by an enqueue or a wait.
  pthread_mutex_t lock;      // Guards `map` and `failure`; they change only under both.
  clock_map_t map;           // Device time is counted from origin_ticks.
  uint64_t origin_ticks;
  uint64_t calibration_count;
  failure_t failure;               // Of the last calibration.
  _Atomic uint64_t attempted_ns;   // When the last calibration began, whatever came of it.
  _Atomic uint64_t good_until_ns;  // Stamps up to this time need no new one.
  _Atomic uint64_t renew_at_ns;    // When to renew it in the background.
  atomic_bool is_renewing;         // Owns `renewal`.
  job_t renewal;
} device_clock_t;

// What the host knows about when a command ran. It tells how often a narrow counter has wrapped.
typedef struct {
  uint64_t submit_ns;
  uint64_t not_before_ns;  // It started after this,
  bool started_promptly;   // and, if so, within one wrap.
  uint64_t pending_ns;     // It ended after this, within one wrap.
  uint64_t observed_ns;    // It had ended by this time.
} clock_hints_t;

typedef struct {
  int64_t submit_ns;  // Only with TAC_STAMPS_HAVE_SUBMIT.
  int64_t start_ns, end_ns;
  int64_t uncertainty_ns;  // Of the least sure of them.
  int64_t gain_ns;         // How much surer the end is than the start, after a better calibration.
} clock_reading_t;

// Whether the clock has been calibrated, or that has been tried, since that time.
static inline bool device_clock_tried_since(device_clock_t *clock, uint64_t time_ns) {
  return clock->attempted_ns >= time_ns;
}

// Whether a stamp from up to that time can be mapped without calibrating first.
static inline bool device_clock_covers(device_clock_t *clock, uint64_t time_ns) {
  return clock->good_until_ns >= time_ns || device_clock_tried_since(clock, time_ns);
}

// Calibrates, unless that has been tried since `time_ns`. Waits for the device, so hold no lock.
void device_clock_calibrate(tac_device_t *device, uint64_t time_ns);

// Calibrates if that was never tried. Call before the device gets work: a busy one may give no
// sample, and then an earlier calibration has to serve.
void device_clock_prepare(tac_device_t *device);

// Has a worker calibrate if that is due, or `at_once`.
void device_clock_renew(tac_device_t *device, bool at_once);

// TAC_ERROR_UNAVAILABLE, with the reason, if no calibration has ever succeeded.
tac_status_t device_clock_check(tac_device_t *device);

// Needs device_clock_check() to have passed.
clock_reading_t device_clock_read(tac_device_t *device, const tac_adapter_stamps_t *stamps,
                                  const clock_hints_t *hints);

#endif  // TACTUS_LOADER_DEVICE_CLOCK_H_
