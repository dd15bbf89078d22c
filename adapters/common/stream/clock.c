#include "clock.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum {
  // Within this of an anchor, the float is good to about 100 ns.
  NEAR_NS = 1000000000,
  // A sample becomes an anchor only this long after the last one. So neighbouring events mostly
  // share an anchor, which keeps their order through rounding, and the ring reaches 16 s back.
  ANCHOR_SPACING_NS = 250000000,
  // A sample polls without pause for a few of the device's time slices, then naps between polls.
  SPIN_NS = 10000000,
  NAP_NS = 20000,
  PATIENCE_NS = 20000000,
  // For a probe that has another to follow it. An answer takes a few microseconds.
  SHORT_PATIENCE_NS = 200000,
  PROBE_COUNT = 1 + DRIVER_PROBES_COPY_ENGINE,
  DOWNLOAD_BYTES = 4,
};

// The first anchor's value, which leaves room for the events before it.
static const uint64_t first_ticks = 1ULL << 56;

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

// Polls until the probe has completed, and narrows `sample` to when it did. With no patience it
// only asks.
static tac_status_t await_probe(clock_probe_t *probe, uint64_t patience_ns,
                                tac_adapter_clock_sample_t *sample) {
  const uint64_t began_ns = adapter_loader->time_now_ns();
  sample->earliest_ns = probe->recorded_ns;
  for (uint64_t before_ns = began_ns;; before_ns = sample->latest_ns) {
    const tac_status_t status = DRIVER_QUERY(event_query, probe->event);
    sample->latest_ns = adapter_loader->time_now_ns();
    if (status == TAC_OK) probe->is_pending = false;
    if (status != TAC_NOT_READY || before_ns - began_ns >= patience_ns) return status;

    if (before_ns - sample->earliest_ns > DRIVER_STATUS_LAG_NS) {
      sample->earliest_ns = before_ns - DRIVER_STATUS_LAG_NS;
    }
    if (before_ns - began_ns > SPIN_NS) nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
  }
}

// The lock is held. The new anchor trades events with the oldest one.
static void keep_anchor(device_clock_t *clock, driver_event_t *event, uint64_t ticks) {
  clock_anchor_t *anchor = &clock->anchors[clock->anchor_total++ % CLOCK_ANCHOR_COUNT];
  driver_event_t retired = anchor->event;
  *anchor = (clock_anchor_t){*event, ticks};
  *event = retired;
}

// The lock is held.
static tac_status_t read_probe(device_clock_t *clock, clock_probe_t *probe, uint64_t *out_ticks) {
  if (clock->anchor_total == 0) keep_anchor(clock, &probe->first_anchor, first_ticks);
  reading_t reading = {.anchor = newest_anchor(clock)};
  TRY(measure(reading.anchor->event, probe->event, &reading.offset_ns));
  *out_ticks = ticks_of(reading);
  if (reading.offset_ns >= ANCHOR_SPACING_NS) keep_anchor(clock, &probe->event, *out_ticks);
  return TAC_OK;
}

static tac_status_t collect_probe(device_clock_t *clock, clock_probe_t *probe, uint64_t patience_ns,
                                  tac_adapter_clock_sample_t *sample) {
  TRY(await_probe(probe, patience_ns, sample));
  pthread_mutex_lock(&clock->lock);
  const tac_status_t status = read_probe(clock, probe, &sample->ticks);
  pthread_mutex_unlock(&clock->lock);
  return status;
}

static tac_status_t send_probe(const device_clock_t *clock, clock_probe_t *probe) {
  if (probe != clock->probes) {
    const tac_adapter_copy_t download = {.destination = clock->download_destination,
                                         .source = (void *)(uintptr_t)clock->download_source,
                                         .row_bytes = DOWNLOAD_BYTES,
                                         .rows = 1,
                                         .slices = 1};
    TRY(vendor_copy(&download, probe->stream));
  }
  // Only the sampling thread writes the total.
  if (clock->anchor_total == 0) TRY(DRIVER_CALL(event_record, probe->first_anchor, probe->stream));
  probe->recorded_ns = adapter_loader->time_now_ns();
  TRY(DRIVER_CALL(event_record, probe->event, probe->stream));
  probe->is_pending = true;
  return TAC_OK;
}

// A probe that was held up gives a wide sample, but also an anchor.
static tac_status_t collect_late_probe(device_clock_t *clock, clock_probe_t *probe) {
  tac_adapter_clock_sample_t late;
  TRY(collect_probe(clock, probe, 0, &late));
  if (clock->spare.latest_ns == 0) clock->spare = late;
  return TAC_OK;
}

static tac_status_t take_sample(device_clock_t *clock, tac_adapter_clock_sample_t *sample) {
  tac_status_t status = TAC_NOT_READY;
  for (size_t i = 0; i < PROBE_COUNT && status == TAC_NOT_READY; i++) {
    clock_probe_t *probe = &clock->probes[i];
    status = probe->is_pending ? collect_late_probe(clock, probe) : TAC_OK;
    if (status == TAC_OK) status = send_probe(clock, probe);
    const bool has_fallback = i + 1 < PROBE_COUNT;
    if (status == TAC_OK) {
      status = collect_probe(clock, probe, has_fallback ? SHORT_PATIENCE_NS : PATIENCE_NS, sample);
    }
  }
  return status;
}

tac_status_t clock_sample(device_clock_t *clock, tac_adapter_clock_sample_t *out_sample) {
  tac_adapter_clock_sample_t sample;
  const tac_status_t status = take_sample(clock, &sample);
  if (status == TAC_NOT_READY && !clock->has_given_sample && clock->spare.latest_ns != 0) {
    sample = clock->spare;
  } else if (status != TAC_OK) {
    return status;
  }
  clock->has_given_sample = true;
  out_sample->ticks = sample.ticks;
  out_sample->earliest_ns = sample.earliest_ns;
  out_sample->latest_ns = sample.latest_ns;
  return TAC_OK;
}

// ---- Opening.

static tac_status_t create_natives(device_clock_t *clock, int priority) {
  for (clock_probe_t *probe = clock->probes; probe < clock->probes + PROBE_COUNT; probe++) {
    TRY(DRIVER_CALL(stream_create, &probe->stream, DRIVER_STREAM_NON_BLOCKING, priority));
    TRY(DRIVER_CALL(event_create, &probe->event, DRIVER_EVENT_TIMED));
    TRY(DRIVER_CALL(event_create, &probe->first_anchor, DRIVER_EVENT_TIMED));
  }
  for (size_t i = 0; i < CLOCK_ANCHOR_COUNT; i++) {
    TRY(DRIVER_CALL(event_create, &clock->anchors[i].event, DRIVER_EVENT_TIMED));
  }
  if (!DRIVER_PROBES_COPY_ENGINE) return TAC_OK;
  TRY(DRIVER_CALL(memory_allocate, &clock->download_source, DOWNLOAD_BYTES));
  return DRIVER_CALL(host_allocate, &clock->download_destination, DOWNLOAD_BYTES,
                     DRIVER_HOST_MEMORY_FLAGS);
}

static void destroy_natives(const device_clock_t *clock) {
  if (clock->download_source) DRIVER_CLEAN_UP(memory_free, clock->download_source);
  for (size_t i = 0; i < CLOCK_ANCHOR_COUNT && clock->anchors[i].event; i++) {
    DRIVER_CLEAN_UP(event_destroy, clock->anchors[i].event);
  }
  for (const clock_probe_t *probe = clock->probes; probe < clock->probes + PROBE_COUNT; probe++) {
    if (probe->first_anchor) DRIVER_CLEAN_UP(event_destroy, probe->first_anchor);
    if (probe->event) DRIVER_CLEAN_UP(event_destroy, probe->event);
    if (probe->stream) DRIVER_CLEAN_UP(stream_destroy, probe->stream);
  }
}

tac_status_t clock_open(device_clock_t *clock, int priority) {
  *clock = (device_clock_t){.lock = PTHREAD_MUTEX_INITIALIZER};
  const tac_status_t status = create_natives(clock, priority);
  if (status != TAC_OK) {
    destroy_natives(clock);
    return status;
  }
  // No lane has work yet. A device that gives no sample is still of use.
  tac_adapter_clock_sample_t sample;
  if (take_sample(clock, &sample) == TAC_OK) clock->spare = sample;
  return TAC_OK;
}
