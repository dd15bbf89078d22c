// A simulated device: its clock, its stamps, and its part of the executor's state.
#ifndef TACTUS_SIM_DEVICE_H
#define TACTUS_SIM_DEVICE_H

#include <pthread.h>
#include <sys/queue.h>

#include "sim_driver.h"

enum { KERNEL_LOG_SIZE = 1024 };
enum { COMPUTE_ENGINE, COPY_ENGINE, ENGINE_COUNT };

// The device's clock read `device_ns` at `host_ns`, and has drifted by `ppm` since.
typedef struct device_clock {
  uint64_t host_ns, device_ns;
  double ppm;
  uint64_t tick_offset;
  sim_counter counter;
  bool counter_chosen;
} device_clock;

typedef struct stamp_script {
  uint64_t stream_id;
  sim_stamp_rule rules[SIM_STAMP_RULES_MAX];
  size_t count, used;
  uint64_t previous_ns;
} stamp_script;

typedef struct hardware_queue {
  size_t stream_count;          // of those that have commands
  struct queued_command *last;  // the newest, unless it has started
} hardware_queue;

struct sim_device {
  const char *driver;
  unsigned index;
  sim_device *next;
  atomic_bool lost, has_output;
  _Atomic size_t memory_used;
  _Atomic uint64_t kernel_duration_ns;

  pthread_mutex_t lock;  // guards this group; taken after the executor's lock
  device_clock clock;
  unsigned interrupted_pairs;
  uint64_t interruption_ns;
  stamp_script script;
  bool early_markers;
  uint64_t kernel_count;
  sim_span kernel_log[KERNEL_LOG_SIZE];

  // Guarded by the executor's lock.
  TAILQ_HEAD(, queued_command) commands;  // all that are not done, oldest first
  uint64_t submitted_count;
  size_t drain_count;
  hardware_queue hardware_queues[ENGINE_COUNT][SIM_MAX_HARDWARE_QUEUES];
  sim_signal *resumed;  // while held, what its streams stall on; else NULL
};

void sim_device_log_kernel(sim_device *device, const sim_span *span);

#endif
