// Allocating and freeing in a queue's order.
//
// Neither is work for the device. Each becomes a command only if it has waits or an event, so a
// loop that allocates, launches and frees on one lane costs the driver only its launches.
#include "graph/memory.h"
#include "engine/enqueue.h"
#include "engine/pressure.h"
#include "engine/waits.h"
#include "queue/schedule.h"
#include "resource/reclaim.h"

typedef struct {
  command_t command;
  lane_work_t work;
  bool has_nodes;
} step_t;

static tac_status_t begin_step(step_t *step, const tac_queue_t *queue, uint32_t wait_count,
                               tac_event_t *const *waits, tac_event_t **out_event) {
  command_init(&step->command, COMMAND_MEMORY);
  step->work = (lane_work_t){.command = &step->command,
                             .waits = waits,
                             .wait_count = wait_count,
                             .has_times = out_event && (queue->desc.flags & TAC_QUEUE_PROFILING),
                             .submit_time = queue->desc.submit_time,
                             .out_event = out_event};
  step->has_nodes = false;
  return wait_count > 0 ? waits_check_list(wait_count, waits, &step->has_nodes) : TAC_OK;
}

static bool is_command(const lane_work_t *work) {
  return work->wait_count > 0 || work->join_count > 0 || work->out_event;
}

// ---- Allocating ----

static tac_status_t read_allocation(request_t *request, tac_device_t *device,
                                    const tac_allocation_t *allocation) {
  CHECK_INPUT(allocation);
  tac_pool_t *pool = allocation->pool;
  if (!pool) TRY(pool_get_own(device, allocation->kind, &pool));
  TRY(handle_check(pool, HANDLE_POOL));
  if (pool->device != device) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the pool is of another device: %s, not %s",
                pool->device->info.id, device->info.id);
  }
  if (allocation->kind != TAC_MEMORY_UNKNOWN && allocation->kind != pool->kind) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the pool holds memory of kind %d, not %d",
                (int)pool->kind, (int)allocation->kind);
  }
  return request_check(request, pool, allocation->bytes, allocation->alignment);
}

// Records the allocation, or else says how the queue orders it. A block is taken with no lock held,
// so a recording that needs one is tried twice.
static tac_status_t try_to_record(tac_queue_t *queue, step_t *step, recorded_memory_t *memory,
                                  ordering_t *out_ordering) {
  tac_status_t status = TAC_OK;
  for (;;) {
    lock_acquire(&queue->lock);
    if (UNLIKELY(queue->recorder || step->has_nodes)) {
      status = graph_record_memory(queue, &step->work, memory);
    }
    bool is_in_order = queue->order.has_one_lane;
    *out_ordering = (ordering_t){.lane = is_in_order ? queue->order.current : NULL,
                                 .can_follow = is_in_order || step->work.out_event};
    lock_release(&queue->lock);
    if (status != TAC_NOT_READY) break;
    memory->is_recorded = false;
    TRY(allocate_block(memory->request, NULL, &memory->block));
    status = TAC_OK;
  }
  if (memory->block) reclaim_after(memory->block, (tenure_t){0});
  return status;
}

static tac_status_t schedule(tac_queue_t *queue, const lane_work_t *work) {
  lane_t *lane = NULL;
  lock_acquire(&queue->lock);
  tac_status_t status = queue_schedule(queue, work, &lane);
  lock_release(&queue->lock);
  if (status == TAC_OK) pressure_keep_up(lane);
  return status;
}

tac_status_t tac_queue_allocate(tac_queue_t *queue, const tac_allocation_t *allocation,
                                void **out_pointer, uint32_t wait_count, tac_event_t *const *waits,
                                tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  CHECK_POINTER(out_pointer);
  request_t request;
  TRY(read_allocation(&request, queue->device, allocation));
  step_t step;
  TRY(begin_step(&step, queue, wait_count, waits, out_event));
  recorded_memory_t recorded = {.request = &request};
  ordering_t ordering;
  TRY(try_to_record(queue, &step, &recorded, &ordering));
  if (recorded.is_recorded) {
    *out_pointer = recorded.pointer;
    return TAC_OK;
  }

  block_t *block = NULL;
  TRY(allocate_block(&request, &ordering, &block));
  step.work.joins = &ordering.after;
  step.work.join_count = ordering.after != NULL;
  tac_status_t status = is_command(&step.work) ? schedule(queue, &step.work) : TAC_OK;
  event_unref(ordering.after);
  if (status == TAC_OK) {
    *out_pointer = allocate_publish(block, &request, NULL);
  } else {
    reclaim_after(block, block->tenure);
  }
  return status;
}

// ---- Freeing ----

// Without a wait list, nothing shows that the free follows the queue's other lanes, or the lane
// whose earlier work may still use what the block was before.
static bool may_overtake(const tac_queue_t *queue, const block_t *block, const lane_t *lane) {
  const lane_t *former = (const lane_t *)block->tenure.shelf;
  return (!queue->order.has_one_lane && queue->order.is_used) ||
         (former && former != lane && !lane_has_passed(former, block->tenure.mark));
}

// Hold the queue's lock. Gives the free's place in a lane's order, or else SHELF_RETIRED.
static tac_status_t place_free(tac_queue_t *queue, const lane_work_t *work, const block_t *block,
                               tenure_t *out_tenure) {
  TRY(device_check_alive(queue->device));
  lane_t *lane = queue->order.current;
  bool is_sure = work->wait_count > 0 || !may_overtake(queue, block, lane);
  if (is_command(work)) TRY(queue_schedule(queue, work, &lane));
  if (UNLIKELY(lane->is_shared)) {  // Native work has no number.
    tac_event_t *fence = NULL;
    is_sure &= lane_fence(lane, &fence) == TAC_OK;
    event_unref(fence);
  }
  *out_tenure = (tenure_t){is_sure ? (uintptr_t)lane : SHELF_RETIRED, lane->sequence};
  return TAC_OK;
}

static tac_status_t claim_and_place(tac_queue_t *queue, const lane_work_t *work, void *pointer,
                                    block_t **out_block, tenure_t *out_tenure) {
  if (!pointer) {
    lane_t *lane = NULL;
    return is_command(work) ? queue_schedule(queue, work, &lane) : TAC_OK;
  }
  TRY(allocate_claim(pointer, queue->device, NULL, out_block));
  tac_status_t status = place_free(queue, work, *out_block, out_tenure);
  if (status != TAC_OK) (void)registry_add(&(*out_block)->entry);
  return status;
}

tac_status_t tac_queue_free(tac_queue_t *queue, void *pointer, uint32_t wait_count,
                            tac_event_t *const *waits, tac_event_t **out_event) {
  TRY(handle_check(queue, HANDLE_QUEUE));
  step_t step;
  TRY(begin_step(&step, queue, wait_count, waits, out_event));
  recorded_memory_t recorded = {.pointer = pointer};
  block_t *block = NULL;
  tenure_t tenure = {0};
  tac_status_t status = TAC_OK;
  lock_acquire(&queue->lock);
  if (UNLIKELY(queue->recorder || step.has_nodes)) {
    status = graph_record_memory(queue, &step.work, &recorded);
  }
  if (status == TAC_OK && !recorded.is_recorded) {
    status = claim_and_place(queue, &step.work, pointer, &block, &tenure);
  }
  lane_t *lane = queue->order.current;
  lock_release(&queue->lock);
  TRY(status);
  if (block && tenure.shelf == SHELF_RETIRED) {
    reclaim_after_all_work(block);
  } else if (block) {
    reclaim_after(block, tenure);
  }
  pressure_keep_up(lane);
  return TAC_OK;
}
