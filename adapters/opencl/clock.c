#include "clock.h"

#include <time.h>

#include "device.h"
#include "event.h"
#include "lane.h"

#define SECOND_NS UINT64_C(1000000000)
#define RECHECK_INTERVAL_NS SECOND_NS
// How long to wait for a probe: when there is no sample without it, and when it only rechecks.
#define PATIENCE_NS SECOND_NS
#define RECHECK_PATIENCE_NS 200000
// A probe is polled without a pause for this long, which keeps its window narrow.
#define SPIN_NS 200000
#define PAUSE_NS 50000

enum { SOURCE_TIMER, SOURCE_MONOTONIC_RAW, SOURCE_MONOTONIC, SOURCE_COUNT };

typedef struct {
  uint64_t ticks[SOURCE_COUNT];  // 0 for a source that was not read, or failed.
} readings_t;

typedef struct {
  uint64_t before_ns, enqueued_ns, done_ns;  // Host times.
  uint64_t queued, start, end;               // Stamps. `queued` is 0 if the driver has none.
} probe_t;

static uint64_t read_source(const tac_adapter_device_t *device, unsigned source) {
  if (source == SOURCE_TIMER) {
    cl_ulong ticks = 0;
    cl_ulong host = 0;  // On a clock of the driver's choice, so of no use.
    return ocl.clGetDeviceAndHostTimer(device->id, &ticks, &host) == CL_SUCCESS ? ticks : 0;
  }
  struct timespec now;
  clock_gettime(source == SOURCE_MONOTONIC ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_RAW, &now);
  return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static readings_t read_sources(const tac_adapter_device_t *device) {
  readings_t readings = {0};
  for (unsigned source = 0; source < SOURCE_COUNT; source++) {
    if (device->clock.sources & 1U << source) readings.ticks[source] = read_source(device, source);
  }
  return readings;
}

static tac_status_t start_clock(tac_adapter_device_t *device) {
  ocl_clock_t *clock = &device->clock;
  if (device->version >= 210 && ocl.clGetDeviceAndHostTimer) clock->sources = 1U << SOURCE_TIMER;
  // A GPU's stamps can be converted to a host clock, but are only as good as the driver's own fit.
  if (device->info.type == TAC_DEVICE_CPU) {
    clock->sources |= 1U << SOURCE_MONOTONIC_RAW | 1U << SOURCE_MONOTONIC;
  }
  return ocl_queue_create(device, TAC_PRIORITY_NORMAL, CL_QUEUE_PROFILING_ENABLE, &clock->queue);
}

static tac_status_t await_probe(const tac_adapter_device_t *device, uint64_t deadline_ns) {
  const ocl_clock_t *clock = &device->clock;
  uint64_t spin_until_ns = adapter_loader->time_now_ns() + SPIN_NS;
  TRY(OCL_CALL(clFlush, clock->queue));
  tac_status_t status;
  while ((status = ocl_native_event_query(device, clock->probe.last)) == TAC_NOT_READY) {
    uint64_t now_ns = adapter_loader->time_now_ns();
    if (now_ns >= deadline_ns) break;
    if (now_ns >= spin_until_ns) nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
  }
  return status;
}

static tac_status_t run_probe(tac_adapter_device_t *device, uint64_t deadline_ns, probe_t *probe) {
  ocl_clock_t *clock = &device->clock;
  ocl_sequence_t sequence = {.device = device, .queue = clock->queue, .wants_events = true};
  probe->before_ns = adapter_loader->time_now_ns();
  tac_status_t status = ocl_sequence_stamp(&sequence);
  probe->enqueued_ns = adapter_loader->time_now_ns();
  clock->probe = sequence.span;
  if (status == TAC_OK) status = await_probe(device, deadline_ns);
  probe->done_ns = adapter_loader->time_now_ns();
  return status;
}

static tac_status_t read_probe(cl_event native, probe_t *probe) {
  ocl.clGetEventProfilingInfo(native, CL_PROFILING_COMMAND_QUEUED, sizeof probe->queued,
                              &probe->queued, NULL);
  tac_status_t status = ocl_native_event_read(native, CL_PROFILING_COMMAND_START, &probe->start);
  return status == TAC_OK ? ocl_native_event_read(native, CL_PROFILING_COMMAND_END, &probe->end)
                          : status;
}

// Runs a probe, and drops each source that it refutes.
static tac_status_t check_sources(tac_adapter_device_t *device, uint64_t patience_ns,
                                  probe_t *probe) {
  ocl_clock_t *clock = &device->clock;
  clock->attempt_ns = adapter_loader->time_now_ns();
  uint64_t deadline_ns = clock->attempt_ns + patience_ns;
  if (clock->probe.last) TRY(await_probe(device, deadline_ns));
  ocl_span_release(&clock->probe);

  readings_t before = read_sources(device);
  TRY(run_probe(device, deadline_ns, probe));
  readings_t after = read_sources(device);
  TRY(read_probe(clock->probe.last, probe));

  uint64_t end = probe->end;
  uint64_t tick = device->info.timer_resolution_ns;
  for (unsigned source = 0; source < SOURCE_COUNT; source++) {
    if (!before.ticks[source] || before.ticks[source] > end + tick ||
        end > after.ticks[source] + tick) {
      clock->sources &= ~(1U << source);
    }
  }
  clock->checked = true;
  return TAC_OK;
}

// Two clocks that are close can both pass a check, and part later. So all that passed are read,
// and the window is widened by their disagreement.
static bool sample_sources(const tac_adapter_device_t *device, tac_adapter_clock_sample_t *sample) {
  uint64_t before_ns = adapter_loader->time_now_ns();
  readings_t readings = read_sources(device);
  uint64_t after_ns = adapter_loader->time_now_ns();
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  for (unsigned source = 0; source < SOURCE_COUNT; source++) {
    uint64_t ticks = readings.ticks[source];
    if (!ticks && device->clock.sources & 1U << source) return false;
    if (ticks && ticks < lowest) lowest = ticks;
    if (ticks > highest) highest = ticks;
  }
  sample->ticks = highest;
  sample->earliest_ns = before_ns;
  sample->latest_ns = after_ns + (highest - lowest);
  return highest != 0;
}

// QUEUED is taken inside the enqueue call, which is a narrower window than the whole probe's, and
// one that a busy device does not widen. It is used where it fits the probe's other stamps.
static void sample_probe(const probe_t *probe, tac_adapter_clock_sample_t *sample) {
  bool queued_fits = probe->queued != 0 && probe->queued <= probe->start &&
                     probe->end - probe->queued <= probe->done_ns - probe->before_ns;
  sample->ticks = queued_fits ? probe->queued : probe->end;
  sample->earliest_ns = probe->before_ns;
  sample->latest_ns = queued_fits ? probe->enqueued_ns : probe->done_ns;
}

tac_status_t ocl_clock_sample(tac_adapter_device_t *device,
                              tac_adapter_clock_sample_t *out_sample) {
  ocl_clock_t *clock = &device->clock;
  probe_t probe = {0};
  tac_status_t status = clock->queue ? TAC_OK : start_clock(device);
  if (status != TAC_OK) return status;

  if (clock->checked && clock->sources) {
    if (adapter_loader->time_now_ns() - clock->attempt_ns >= RECHECK_INTERVAL_NS) {
      status = check_sources(device, RECHECK_PATIENCE_NS, &probe);
      if (status == TAC_ERROR_DEVICE_LOST) return status;
    }
    if (sample_sources(device, out_sample)) return TAC_OK;
  }
  status = check_sources(device, PATIENCE_NS, &probe);
  if (status == TAC_OK && !sample_sources(device, out_sample)) sample_probe(&probe, out_sample);
  return status;
}
