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

// An event that is recorded on an idle stream, to see when it completes. Streams share a few
// hardware queues, so it may be held up by any work of the program. It is never read while pending.
typedef struct {
  driver_stream_t stream;
  driver_event_t event;
  driver_event_t first_anchor;  // recorded just ahead of it, until there is an anchor
  uint64_t recorded_ns;
  bool is_pending;
} clock_probe_t;

typedef struct {
  // Only clock_open() and clock_sample() use this group.
  // The second probe follows a small download, which puts it in the queues of a copy engine.
  clock_probe_t probes[1 + DRIVER_PROBES_COPY_ENGINE];
  driver_address_t download_source;
  void *download_destination;
  // Serves as the first sample if no probe answers then. Its latest_ns is 0 if there is none.
  tac_adapter_clock_sample_t spare;
  bool has_given_sample;

  // Guards the ring, and is held while an anchor's event is read. Those are all complete.
  pthread_mutex_t lock;
  uint64_t anchor_total;  // ever kept; the ring holds the newest
  clock_anchor_t anchors[CLOCK_ANCHOR_COUNT];
} device_clock_t;

// These two are called with the device current, in relaxed mode. The first makes every native
// object that the clock will need.
tac_status_t clock_open(device_clock_t *clock, int priority);
// Polls for 20 ms at most, and not at all while its last probes are held up.
tac_status_t clock_sample(device_clock_t *clock, tac_adapter_clock_sample_t *out_sample);

// The counter at a command's completed events. `submit` and `start` may be NULL.
tac_status_t clock_stamp(device_clock_t *clock, driver_event_t submit, driver_event_t start,
                         driver_event_t end, tac_adapter_stamps_t *out_stamps);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_CLOCK_H_
