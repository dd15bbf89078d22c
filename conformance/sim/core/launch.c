#include "launch.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct resident_group {
  sim_device *device;
  const tac_host_launch *range;
  uint64_t number;
  tac_host_runner runner;
  pthread_t thread;
} resident_group;

static void run_group(void *payload) {
  resident_group *group = payload;
  if (!tac_host_runner_run(&group->runner, group->range, group->number, 1)) {
    sim_device_lose(group->device);
  }
}

static void *run_group_thread(void *payload) {
  resident_group *group = payload;
  sim_run_as_kernel(group->device, run_group, group);
  tac_host_runner_clear(&group->runner);
  return NULL;
}

void sim_run_launch(sim_device *device, const tac_host_launch *range, bool cooperative) {
  static _Thread_local tac_host_runner runner;  // the executor's threads never end
  const uint64_t count = tac_host_launch_groups(range);
  if (!cooperative) {
    if (!tac_host_runner_run(&runner, range, 0, count)) sim_device_lose(device);
    return;
  }
  resident_group *groups = sim_allocate(count * sizeof *groups);
  for (uint64_t i = 0; i < count; i++) {
    groups[i] = (resident_group){.device = device, .range = range, .number = i};
    if (pthread_create(&groups[i].thread, NULL, run_group_thread, &groups[i]) != 0) abort();
  }
  for (uint64_t i = 0; i < count; i++) pthread_join(groups[i].thread, NULL);
  free(groups);
}
