// A 64-bit nanosecond counter, made from a driver that only tells the time between two events, as a
// float. That is precise over a second and useless over a day, so the counter is carried forward by
// anchors: events whose counter value is known. Any other event is measured from the nearest one.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_CLOCK_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_CLOCK_H_

#include <pthread.h>

#include "driver.h"

enum { CLOCK_ANCHOR_COUNT = 64 };

typedef struct {
  driver_event_t event;
  uint64_t ticks;
} clock_anchor_t;

typedef struct {
  // Only clock_sample() uses these three. The probe is never read while it is pending.
  driver_stream_t stream;
  driver_event_t probe;
  bool probe_is_pending;

  // Guards the ring, and is held while an anchor's event is read. Those are all complete.
  pthread_mutex_t lock;
  uint64_t anchor_total;  // ever kept; the ring holds the newest
  clock_anchor_t anchors[CLOCK_ANCHOR_COUNT];
} device_clock_t;

// Makes every native object that the clock will need, on the current device.
tac_status_t clock_open(device_clock_t *clock, int priority);

tac_status_t clock_sample(tac_adapter_device_t *device, tac_adapter_clock_sample_t *out_sample);

// The counter at a command's completed events. `submit` and `start` may be NULL.
tac_status_t clock_stamp(device_clock_t *clock, driver_event_t submit, driver_event_t start,
                         driver_event_t end, tac_adapter_stamps_t *out_stamps);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_CLOCK_H_
