#include "clock.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "device.h"

enum {
  // Within this of an anchor, the float is good to about 100 ns.
  NEAR_NS = 1000000000,
  // A sample becomes an anchor only this long after the last one. So neighbouring events mostly
  // share an anchor, which keeps their order through rounding, and the ring reaches 16 s back.
  ANCHOR_SPACING_NS = 250000000,
  // A sample polls without pause for a few of the device's time slices, then naps between polls.
  SPIN_NS = 10000000,
  NAP_NS = 20000,
  PATIENCE_NS = 1000000000,
};

// The first anchor's value, which leaves room for the events before it.
static const uint64_t first_ticks = 1ULL << 56;

tac_status_t clock_open(device_clock_t *clock, int priority) {
  *clock = (device_clock_t){.lock = PTHREAD_MUTEX_INITIALIZER};
  TRY(DRIVER_CALL(stream_create, &clock->stream, DRIVER_STREAM_NON_BLOCKING, priority));
  tac_status_t status = DRIVER_CALL(event_create, &clock->probe, DRIVER_EVENT_TIMED);
  for (size_t i = 0; status == TAC_OK && i < CLOCK_ANCHOR_COUNT; i++) {
    status = DRIVER_CALL(event_create, &clock->anchors[i].event, DRIVER_EVENT_TIMED);
  }
  if (status == TAC_OK) return TAC_OK;

  for (size_t i = 0; i < CLOCK_ANCHOR_COUNT && clock->anchors[i].event; i++) {
    DRIVER_CLEAN_UP(event_destroy, clock->anchors[i].event);
  }
  if (clock->probe) DRIVER_CLEAN_UP(event_destroy, clock->probe);
  DRIVER_CLEAN_UP(stream_destroy, clock->stream);
  return status;
}

// ---- Reading events. The lock is held.

// An event's place in time, relative to an anchor.
typedef struct {
  const clock_anchor_t *anchor;
  int64_t offset_ns;
} reading_t;

static uint64_t ticks_of(reading_t reading) {
  return reading.anchor->ticks + (uint64_t)reading.offset_ns;
}

static bool is_near(int64_t interval_ns) {
  return llabs(interval_ns) <= NEAR_NS;
}

// A float has 24 bits, and a driver may round twice.
static uint64_t rounding_of(int64_t interval_ns) {
  return ((uint64_t)llabs(interval_ns) >> 23) + 1;
}

// Some drivers bring only the stamp of `to` up to date. So `from` is always an event that has been
// read as `to`, or that is ahead of such a one on its stream.
static tac_status_t measure(driver_event_t from, driver_event_t to, int64_t *out_ns) {
  float milliseconds = NAN;
  TRY(DRIVER_QUERY(event_elapsed, &milliseconds, from, to));
  const double ns = (double)milliseconds * 1e6;
  if (!(ns > -0x1p62 && ns < 0x1p62)) {
    return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "the driver gave no time for the event");
  }
  *out_ns = (int64_t)(ns < 0 ? ns - 0.5 : ns + 0.5);
  return TAC_OK;
}

static const clock_anchor_t *newest_anchor(const device_clock_t *clock) {
  return &clock->anchors[(clock->anchor_total - 1) % CLOCK_ANCHOR_COUNT];
}

static const clock_anchor_t *nearest_anchor(const device_clock_t *clock, uint64_t ticks) {
  const clock_anchor_t *nearest = clock->anchors;
  for (size_t i = 1; i < CLOCK_ANCHOR_COUNT && i < clock->anchor_total; i++) {
    const clock_anchor_t *each = &clock->anchors[i];
    if (llabs((int64_t)(each->ticks - ticks)) < llabs((int64_t)(nearest->ticks - ticks))) {
      nearest = each;
    }
  }
  return nearest;
}

// Measures `event` from `guess` if that is near, else from the nearest anchor.
static tac_status_t read_event(const device_clock_t *clock, driver_event_t event,
                               const clock_anchor_t *guess, reading_t *out_reading) {
  *out_reading = (reading_t){.anchor = guess};
  TRY(measure(guess->event, event, &out_reading->offset_ns));
  if (is_near(out_reading->offset_ns)) return TAC_OK;
  out_reading->anchor = nearest_anchor(clock, ticks_of(*out_reading));
  if (out_reading->anchor == guess) return TAC_OK;
  return measure(out_reading->anchor->event, event, &out_reading->offset_ns);
}

// Stamps an event that belongs with `end`, and raises `error_ns` to cover it. A short interval
// between the two stays precise even when no anchor is near them both.
static tac_status_t stamp_beside(const device_clock_t *clock, driver_event_t event,
                                 driver_event_t end, reading_t at_end, uint64_t *out_ticks,
                                 uint64_t *error_ns) {
  reading_t reading;
  TRY(read_event(clock, event, at_end.anchor, &reading));
  uint64_t rounding_ns = rounding_of(reading.offset_ns);
  *out_ticks = ticks_of(reading);
  if (reading.anchor != at_end.anchor || !is_near(reading.offset_ns) ||
      !is_near(at_end.offset_ns)) {
    int64_t interval_ns = 0;
    TRY(measure(event, end, &interval_ns));
    const uint64_t direct_rounding_ns = rounding_of(interval_ns);
    if (is_near(interval_ns) || direct_rounding_ns < rounding_ns) {
      *out_ticks = ticks_of(at_end) - (uint64_t)interval_ns;
      rounding_ns = rounding_of(at_end.offset_ns) + direct_rounding_ns;
    }
  }
  if (rounding_ns > *error_ns) *error_ns = rounding_ns;
  return TAC_OK;
}

static tac_status_t stamp(const device_clock_t *clock, driver_event_t submit, driver_event_t start,
                          driver_event_t end, tac_adapter_stamps_t *out) {
  if (clock->anchor_total == 0) return TAC_NOT_READY;
  reading_t at_end;
  TRY(read_event(clock, end, newest_anchor(clock), &at_end));
  out->start_ticks = out->end_ticks = ticks_of(at_end);
  out->error_ns = rounding_of(at_end.offset_ns);
  if (start) TRY(stamp_beside(clock, start, end, at_end, &out->start_ticks, &out->error_ns));
  if (!submit) return TAC_OK;
  out->flags |= TAC_STAMPS_HAVE_SUBMIT;
  return stamp_beside(clock, submit, end, at_end, &out->submit_ticks, &out->error_ns);
}

tac_status_t clock_stamp(device_clock_t *clock, driver_event_t submit, driver_event_t start,
                         driver_event_t end, tac_adapter_stamps_t *out_stamps) {
  pthread_mutex_lock(&clock->lock);
  const tac_status_t status = stamp(clock, submit, start, end, out_stamps);
  pthread_mutex_unlock(&clock->lock);
  return status;
}

// ---- Sampling.

// Polls until the probe has completed, and narrows `sample` to when it did.
static tac_status_t await_probe(device_clock_t *clock, uint64_t began_ns,
                                tac_adapter_clock_sample_t *sample) {
  uint64_t now_ns = adapter_loader->time_now_ns();
  for (;;) {
    const uint64_t before_ns = now_ns;
    const tac_status_t status = DRIVER_QUERY(event_query, clock->probe);
    sample->latest_ns = now_ns = adapter_loader->time_now_ns();
    if (status == TAC_OK) clock->probe_is_pending = false;
    if (status != TAC_NOT_READY || now_ns - began_ns > PATIENCE_NS) return status;

    if (before_ns - sample->earliest_ns > DRIVER_STATUS_LAG_NS) {
      sample->earliest_ns = before_ns - DRIVER_STATUS_LAG_NS;
    }
    if (now_ns - began_ns > SPIN_NS) nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
  }
}

// The lock is held. A probe that becomes an anchor trades events with the oldest one.
static tac_status_t read_probe(device_clock_t *clock, uint64_t *out_ticks) {
  if (clock->anchor_total == 0) clock->anchors[clock->anchor_total++].ticks = first_ticks;
  reading_t reading = {.anchor = newest_anchor(clock)};
  TRY(measure(reading.anchor->event, clock->probe, &reading.offset_ns));
  *out_ticks = ticks_of(reading);
  if (reading.offset_ns >= ANCHOR_SPACING_NS) {
    clock_anchor_t *anchor = &clock->anchors[clock->anchor_total++ % CLOCK_ANCHOR_COUNT];
    driver_event_t retired = anchor->event;
    *anchor = (clock_anchor_t){clock->probe, *out_ticks};
    clock->probe = retired;
  }
  return TAC_OK;
}

static tac_status_t take_sample(device_clock_t *clock, tac_adapter_clock_sample_t *sample) {
  const uint64_t began_ns = adapter_loader->time_now_ns();
  if (clock->probe_is_pending) TRY(await_probe(clock, began_ns, sample));
  // The first anchor goes just ahead of the first probe. Only this function writes the total.
  if (clock->anchor_total == 0)
    TRY(DRIVER_CALL(event_record, clock->anchors[0].event, clock->stream));

  sample->earliest_ns = adapter_loader->time_now_ns();
  TRY(DRIVER_CALL(event_record, clock->probe, clock->stream));
  clock->probe_is_pending = true;
  TRY(await_probe(clock, began_ns, sample));

  pthread_mutex_lock(&clock->lock);
  const tac_status_t status = read_probe(clock, &sample->ticks);
  pthread_mutex_unlock(&clock->lock);
  return status;
}

tac_status_t clock_sample(tac_adapter_device_t *device, tac_adapter_clock_sample_t *out_sample) {
  RETURN_ON_DEVICE(device, take_sample(&device->clock, out_sample));
}
