#include "queue/retire.h"

#include "engine/chain.h"
#include "engine/enqueue.h"
#include "engine/event_state.h"
#include "engine/settle.h"
#include "engine/wait.h"
#include "queue/lanes.h"
#include "queue/roster.h"
#include "queue/schedule.h"
#include "queue/work.h"

enum { RETIRE_ATTEMPTS = 100 };

static void dismantle(tac_queue_t *queue) {
  tac_device_t *device = queue->device;
  lock_acquire(&queue->lock);
  schedule_forget_barrier(queue);
  lanes_release_all(queue);
  roster_remove(queue);
  lock_release(&queue->lock);
  queue_unref(queue);
  device_end_clean_up(device);
}

// Dismantles the queue if its work is done, or parks its retirement on that work. False if it did
// neither.
static bool try_to_retire(tac_queue_t *queue, settle_effort_t effort) {
  event_list_t fences;
  event_list_init(&fences);
  lock_acquire(&queue->lock);
  tac_status_t status = lanes_fence_all(queue, &fences);
  lock_release(&queue->lock);
  bool is_parked = false;
  for (uint32_t i = 0; status == TAC_OK && i < fences.count && !is_parked; i++) {
    is_parked = wait_query(fences.items[i]) != TAC_OK &&
                event_park(fences.items[i], EVENT_COMPLETE, &queue->retirement);
  }
  event_list_clear(&fences);
  if (is_parked || status != TAC_OK) return is_parked;
  for (uint32_t i = 0; i < queue->lanes.count; i++) {
    lane_t *lane = queue->lanes.items[i].lane;
    if (!settle_lane(lane, effort) || (effort != SETTLE_ALL && chains_exist(lane))) return false;
  }
  dismantle(queue);
  return true;
}

static void retire(job_t *job) {
  tac_queue_t *queue = CONTAINER_OF(job, tac_queue_t, retirement);
  for (int attempt = 0; attempt < RETIRE_ATTEMPTS; attempt++) {
    if (!process_begin_housekeeping()) break;
    bool is_done = try_to_retire(queue, SETTLE_ALL);
    process_end_housekeeping();
    if (is_done) return;
    process_sleep(NS_PER_MS);
  }
  device_end_clean_up(queue->device);  // Its lanes may still be at work, so it stays.
}

void queue_retire(tac_queue_t *queue) {
  lock_acquire(&queue->lock);
  lane_unshare(queue->order.current, queue->is_wrapped);
  lock_release(&queue->lock);
  if (!process_begin_housekeeping()) return;
  device_begin_clean_up(queue->device);
  queue->retirement.run = retire;
  if (!try_to_retire(queue, SETTLE_NO_WAIT)) worker_post(&queue->retirement);
  process_end_housekeeping();
}
