#include "resource/reclaim.h"

#include <stdlib.h>

// Between two looks for an idle moment. A program that reuses its memory sooner keeps it.
#define REAP_PAUSE_NS (20 * NS_PER_MS)

// Follows the work of each device of a platform in turn, and then passes an epoch.
typedef struct {
  job_t job;
  tac_device_t *device;    // Whose pools it serves.
  tac_device_t *followed;  // Or NULL, at first. The last is `device`.
  uint64_t epoch;
  void (*then)(tac_device_t *device);  // Optional.
} sweep_t;

typedef struct {
  atomic_bool is_running;  // Owns the rest.
  sweep_t sweep;
} reaper_t;

DEFINE_DEVICE_PART(reaper_of, reaper_t, DEVICE_PART_REAPER)

// The open devices of the platform, one after another: `previous` is NULL at first. `device` comes
// last, and then NULL.
static tac_device_t *next_of_platform(tac_device_t *device, tac_device_t *previous) {
  if (previous == device) return NULL;
  const backend_t *backend = device->backend;
  tac_device_t *end = backend->devices + backend->device_count;
  for (tac_device_t *other = previous ? previous + 1 : backend->devices; other < end; other++) {
    if (other != device && other->is_open && device_shares_platform(device, other)) return other;
  }
  return device;
}

static bool is_platform_idle(tac_device_t *device, idleness_t idleness) {
  for (tac_device_t *other = NULL; (other = next_of_platform(device, other));) {
    if (!device_is_idle(other, idleness)) return false;
  }
  return true;
}

// ---- Sweeps ----

static void sweep_on(job_t *job) {
  sweep_t *sweep = CONTAINER_OF(job, sweep_t, job);
  tac_device_t *device = sweep->device;
  // Lanes are the device's own, so only retired blocks make the others matter.
  bool is_alone = sweep->epoch == 0 && !sweep->followed;
  sweep->followed = is_alone ? device : next_of_platform(device, sweep->followed);
  if (sweep->followed) {
    device_clean_up_after_work(sweep->followed, job);
    return;
  }
  pools_pass_epoch(device, sweep->epoch);
  if (sweep->then) {
    sweep->then(device);
  } else {
    free(sweep);
  }
}

static void begin_sweep(sweep_t *sweep, tac_device_t *device, void (*then)(tac_device_t *device)) {
  *sweep = (sweep_t){{.run = sweep_on}, device, NULL, pools_close_epoch(device), then};
  sweep_on(&sweep->job);
}

// Without memory, the next sweep does this one's job too.
void reclaim_hasten(tac_device_t *device) {
  sweep_t *sweep = malloc(sizeof *sweep);
  if (sweep) begin_sweep(sweep, device, NULL);
}

// ---- The surplus ----

// A driver frees device memory after that device's work, and other memory after all work.
static bool may_give_back(const tac_pool_t *pool) {
  tac_device_t *device = pool->device;
  if (pool->kind != TAC_MEMORY_DEVICE) return is_platform_idle(device, IDLE_BUT_FOR_NATIVE_WORK);
  return (device->desc.flags & TAC_ADAPTER_FREES_BESIDE_WORK) ||
         device_is_idle(device, IDLE_BUT_FOR_NATIVE_WORK);
}

// After a driver has refused a slab, the next free tries again.
static void reap(tac_device_t *device) {
  tac_status_t status = pools_shrink(device, may_give_back);
  reaper_of(device)->is_running = false;
  if (status == TAC_OK) reclaim_surplus(device);
}

static void pause_and_reap(job_t *job) {
  sweep_t *sweep = CONTAINER_OF(job, sweep_t, job);
  tac_device_t *device = sweep->device;
  process_sleep(REAP_PAUSE_NS);
  if (pools_have_surplus(device)) {
    begin_sweep(sweep, device, reap);
  } else {
    reap(device);
  }
}

static void start_reaper(tac_device_t *device) {
  reaper_t *reaper = reaper_of(device);
  if (reaper->is_running || process_is_exiting() || atomic_exchange(&reaper->is_running, true)) {
    return;
  }
  reaper->sweep = (sweep_t){.job.run = pause_and_reap, .device = device};
  worker_post(&reaper->sweep.job);
}

void reclaim_surplus(tac_device_t *device) {
  if (pools_have_surplus(device)) start_reaper(device);
}

// ---- Freeing ----

void reclaim_after(block_t *block, tenure_t tenure) {
  tac_device_t *device = block->slab->pool->device;
  if (pool_put(block, tenure)) start_reaper(device);
}

void reclaim_after_all_work(block_t *block) {
  tac_device_t *device = block->slab->pool->device;
  if (is_platform_idle(device, IDLE_WHOLLY)) {
    reclaim_after(block, (tenure_t){0});
    return;
  }
  retirement_t retirement = pool_retire(block);
  if (retirement.is_due) reclaim_hasten(device);
  if (retirement.has_surplus) start_reaper(device);
}

void reclaim_after_wait(block_t *block) {
  tac_device_t *device = block->slab->pool->device;
  for (tac_device_t *other = NULL; (other = next_of_platform(device, other));) {
    if (other == device || device_is_idle(other, IDLE_WHOLLY)) continue;
    reclaim_after_all_work(block);
    return;
  }
  if (pool_put(block, (tenure_t){0}) && pools_shrink(device, may_give_back) == TAC_OK) {
    reclaim_surplus(device);
  }
}

// ---- Waiting ----

void reclaim_await(tac_device_t *device, const patience_t *patience) {
  uint64_t epoch = pools_close_epoch(device);
  bool has_ended = true;
  for (tac_device_t *other = NULL; (other = next_of_platform(device, other));) {
    if (epoch > 0 || other == device) has_ended &= device_finish_ungated(other, patience);
  }
  if (has_ended) pools_pass_epoch(device, epoch);
}

void reclaim_everything(tac_device_t *device) {
  for (tac_device_t *other = NULL; (other = next_of_platform(device, other));) {
    if (pools_have_pending(other)) reclaim_await(other, NULL);
    (void)pools_shrink(other, NULL);
  }
}
