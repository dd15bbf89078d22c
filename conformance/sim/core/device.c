#include "device.h"

#include <stdlib.h>
#include <string.h>

#include "support.h"

// Leaves room for stamps that are scripted to lie before the device was made.
#define YOUNGEST_CLOCK_NS (10ULL * NS_PER_SECOND)

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static sim_device *devices;

static double number_from_environment(const char *name) {
  const char *text = getenv(name);
  return text ? strtod(text, NULL) : 0;
}

static sim_device *create(const char *driver, unsigned index) {
  sim_device *device = sim_allocate(sizeof *device);
  device->driver = driver;
  device->index = index;
  pthread_mutex_init(&device->lock, NULL);
  TAILQ_INIT(&device->commands);
  const double age_s = number_from_environment("TACTUS_SIM_CLOCK_AGE_S");
  // Each device's clock has an origin of its own.
  device->clock = (device_clock){
      .host_ns = sim_time_now_ns(),
      .device_ns = YOUNGEST_CLOCK_NS * (index + 1) + (uint64_t)(age_s * NS_PER_SECOND),
      .ppm = number_from_environment("TACTUS_SIM_DRIFT_PPM"),
      .counter = {NS_PER_SECOND, 64, 64},
  };
  return device;
}

sim_device *sim_device_get(const char *driver, unsigned index) {
  pthread_mutex_lock(&devices_lock);
  sim_device *device = devices;
  while (device && (device->index != index || strcmp(device->driver, driver) != 0)) {
    device = device->next;
  }
  if (!device) {
    device = create(driver, index);
    device->next = devices;
    devices = device;
  }
  pthread_mutex_unlock(&devices_lock);
  return device;
}

bool sim_device_is_lost(const sim_device *device) {
  return device->lost;
}

void sim_device_print(sim_device *device) {
  device->has_output = true;
}

bool sim_device_has_unshown_output(const sim_device *device) {
  return device->has_output;
}

void sim_device_show_output(sim_device *device) {
  device->has_output = false;
}

static uint64_t clock_ns_at(const device_clock *clock, uint64_t host_ns) {
  const int64_t elapsed_ns = (int64_t)(host_ns - clock->host_ns);
  const int64_t gained_ns = (int64_t)((double)elapsed_ns * clock->ppm / 1e6);
  return clock->device_ns + (uint64_t)(elapsed_ns + gained_ns);
}

static uint64_t clock_ticks_at(const device_clock *clock, uint64_t host_ns) {
  const __uint128_t scaled =
      (__uint128_t)clock_ns_at(clock, host_ns) * clock->counter.ticks_per_second;
  return (uint64_t)(scaled / NS_PER_SECOND) + clock->tick_offset;
}

static void choose_counter(sim_device *device, sim_counter counter, bool replace) {
  pthread_mutex_lock(&device->lock);
  if (replace || !device->clock.counter_chosen) device->clock.counter = counter;
  device->clock.counter_chosen = true;
  pthread_mutex_unlock(&device->lock);
}

void sim_device_set_counter(sim_device *device, sim_counter counter) {
  choose_counter(device, counter, true);
}

void sim_device_default_counter(sim_device *device, sim_counter counter) {
  choose_counter(device, counter, false);
}

sim_counter sim_device_counter(sim_device *device) {
  pthread_mutex_lock(&device->lock);
  const sim_counter counter = device->clock.counter;
  pthread_mutex_unlock(&device->lock);
  return counter;
}

void sim_device_set_drift(sim_device *device, double ppm) {
  pthread_mutex_lock(&device->lock);
  const uint64_t now_ns = sim_time_now_ns();
  device->clock.device_ns = clock_ns_at(&device->clock, now_ns);
  device->clock.host_ns = now_ns;
  device->clock.ppm = ppm;
  pthread_mutex_unlock(&device->lock);
}

void sim_device_jump(sim_device *device, uint64_t duration_ns) {
  pthread_mutex_lock(&device->lock);
  device->clock.device_ns += duration_ns;
  pthread_mutex_unlock(&device->lock);
}

void sim_device_set_ticks(sim_device *device, uint64_t ticks) {
  pthread_mutex_lock(&device->lock);
  device->clock.tick_offset += ticks - clock_ticks_at(&device->clock, sim_time_now_ns());
  pthread_mutex_unlock(&device->lock);
}

void sim_device_interrupt_pairs(sim_device *device, unsigned count, uint64_t duration_ns) {
  pthread_mutex_lock(&device->lock);
  device->interrupted_pairs = count;
  device->interruption_ns = duration_ns;
  pthread_mutex_unlock(&device->lock);
}

void sim_device_within_pair(sim_device *device) {
  pthread_mutex_lock(&device->lock);
  if (device->interrupted_pairs > 0) {
    device->interrupted_pairs--;
    sim_time_advance(device->interruption_ns);
  }
  pthread_mutex_unlock(&device->lock);
}

uint64_t sim_device_ticks_at(sim_device *device, uint64_t host_ns) {
  pthread_mutex_lock(&device->lock);
  const uint64_t ticks = clock_ticks_at(&device->clock, host_ns);
  pthread_mutex_unlock(&device->lock);
  return ticks;
}

void sim_device_set_kernel_duration(sim_device *device, uint64_t duration_ns) {
  device->kernel_duration_ns = duration_ns;
}

void sim_device_log_kernel(sim_device *device, const sim_span *span) {
  pthread_mutex_lock(&device->lock);
  device->kernel_log[device->kernel_count++ % KERNEL_LOG_SIZE] = *span;
  pthread_mutex_unlock(&device->lock);
}

uint64_t sim_device_kernel_count(sim_device *device) {
  pthread_mutex_lock(&device->lock);
  const uint64_t count = device->kernel_count;
  pthread_mutex_unlock(&device->lock);
  return count;
}

bool sim_device_kernel_span(sim_device *device, uint64_t index, sim_span *out_span) {
  pthread_mutex_lock(&device->lock);
  const bool kept = index < device->kernel_count && device->kernel_count - index <= KERNEL_LOG_SIZE;
  if (kept) *out_span = device->kernel_log[index % KERNEL_LOG_SIZE];
  pthread_mutex_unlock(&device->lock);
  return kept;
}

void sim_device_script_stamps(sim_device *device, uint64_t stream_id, const sim_stamp_rule *rules,
                              size_t count) {
  if (count > SIM_STAMP_RULES_MAX) abort();
  pthread_mutex_lock(&device->lock);
  device->script = (stamp_script){.stream_id = stream_id, .count = count};
  for (size_t i = 0; i < count; i++) device->script.rules[i] = rules[i];
  pthread_mutex_unlock(&device->lock);
}

void sim_device_set_early_markers(sim_device *device, bool early) {
  pthread_mutex_lock(&device->lock);
  device->early_markers = early;
  pthread_mutex_unlock(&device->lock);
}

// Replaces *time_ns as the script's next rule says. False if the stamp goes missing.
static bool follow_script(stamp_script *script, uint64_t *time_ns) {
  const sim_stamp_rule rule = script->rules[script->used++];
  switch (rule.mode) {
  case SIM_STAMP_SHIFTED:
    *time_ns += (uint64_t)rule.value_ns;
    break;
  case SIM_STAMP_AT:
    *time_ns = (uint64_t)rule.value_ns;
    break;
  case SIM_STAMP_AFTER_PREVIOUS:
    *time_ns = script->previous_ns + (uint64_t)rule.value_ns;
    break;
  case SIM_STAMP_MISSING:
    return false;
  }
  script->previous_ns = *time_ns;
  return true;
}

bool sim_outcome_stamp(const sim_outcome *outcome, sim_stamp_point point, uint64_t *out_ticks) {
  sim_device *device = outcome->device;
  uint64_t time_ns = point == SIM_STAMP_START ? outcome->span.start_ns : outcome->span.end_ns;
  bool written = outcome->ran;
  pthread_mutex_lock(&device->lock);
  if (device->early_markers && outcome->early_ns != outcome->span.start_ns) {
    time_ns = outcome->early_ns;
  }
  stamp_script *script = &device->script;
  if (written && script->used < script->count && script->stream_id == outcome->span.stream_id) {
    written = follow_script(script, &time_ns);
  }
  if (written) *out_ticks = clock_ticks_at(&device->clock, time_ns);
  pthread_mutex_unlock(&device->lock);
  return written;
}
