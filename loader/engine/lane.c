#include "engine/lane.h"

#include <stdlib.h>

#include "engine/native_lock.h"

typedef struct {
  pthread_mutex_t lock;  // Guards the list.
  lane_t *first;
} spare_lanes_t;

DEFINE_DEVICE_PART(spares_of, spare_lanes_t, DEVICE_PART_LANES)

static lane_t *_Atomic all_lanes;

tac_status_t lane_create(tac_device_t *device, lane_owner_t owner, lane_t **out_lane) {
  spare_lanes_t *spares = spares_of(device);
  pthread_mutex_lock(&spares->lock);
  lane_t *lane = spares->first;
  if (lane) spares->first = lane->next_spare;
  pthread_mutex_unlock(&spares->lock);
  if (!lane) {
    lane = calloc(1, sizeof *lane);
    if (!lane) return OUT_OF_MEMORY("a lane");
    lane->device = device;
    lane->next_of_all = all_lanes;
    while (!atomic_compare_exchange_weak(&all_lanes, &lane->next_of_all, lane)) continue;
  }
  lane->owner.queue_id = owner.queue_id;
  lane->owner.number = owner.number;
  lane->owner.failure = owner.failure;
  lane->owner.labels = owner.labels;
  lane->owner.exact = owner.exact;
  *out_lane = lane;
  return TAC_OK;
}

tac_status_t lane_open(lane_t *lane, const tac_adapter_lane_desc_t *desc) {
  tac_device_t *device = lane->device;
  tac_adapter_lane_t *native = NULL;
  void *handle = NULL;
  TRY(device_note(device, device->adapter->lane_create(device->native, desc, &native, &handle)));
  lane->native = native;
  lane->native_handle = handle;
  return desc->flags & TAC_LANE_WRAP ? lane_begin_sharing(lane) : TAC_OK;
}

tac_status_t lane_begin_sharing(lane_t *lane) {
  TRY(native_lock_get(lane->device, lane->native_handle, &lane->native_lock));
  lane->is_shared = true;
  return TAC_OK;
}

void lane_end_sharing(lane_t *lane) {
  lane->is_shared = false;
}

void lane_release(lane_t *lane) {
  if (lane->native_lock) pthread_mutex_lock(lane->native_lock);
  if (lane->native) lane->device->adapter->lane_destroy(lane->native);
  if (lane->native_lock) {
    pthread_mutex_unlock(lane->native_lock);
    native_lock_put(lane->native_lock);
  }
  lane->native_lock = NULL;
  lane->native = NULL;
  lane->is_shared = false;
  event_pool_put_spares(&lane->spares);
  ring_note_idle(&lane->ring, lane->sequence);
  ring_clear(&lane->ring);

  spare_lanes_t *spares = spares_of(lane->device);
  pthread_mutex_lock(&spares->lock);
  lane->next_spare = spares->first;
  spares->first = lane;
  pthread_mutex_unlock(&spares->lock);
}

lane_t *lane_first_of_all(void) {
  return all_lanes;
}
