#include "engine/chain.h"

#include <stdlib.h>

#include "command/kernel.h"
#include "engine/chain_build.h"
#include "engine/exact.h"
#include "engine/submit.h"

enum {
  // A driver starts a graph sooner if its last launch is over, so this many take turns.
  ROTATION = 4,
  STALE_AGE = 256,      // One that so many launches have passed by may be given another shape.
  REFUSAL_PAUSE = 256,  // Launches of chains, or misses, before a refused build is tried again.
};

DEFINE_DEVICE_PART(node_count_of, atomic_uint, DEVICE_PART_CHAINS)

// Whether it was asked for before, lately; now it has been.
static bool was_seen(chains_t *chains, uint32_t shape) {
  uint8_t *mark = &chains->seen[shape % sizeof chains->seen];
  uint8_t before = *mark;
  *mark = (uint8_t)(shape >> 24) | 1;
  return *mark == before;
}

// ---- Taking chains out. Hold the lock. ----

static bool has_ended(const lane_t *lane, const chain_t *chain) {
  return lane_has_passed(lane, chain->sequence) || lane->device->is_lost;
}

static void take_out(lane_t *lane, chain_t **link, chain_t **doomed) {
  chain_t *chain = *link;
  *link = chain->next;
  chain->next = *doomed;
  *doomed = chain;
  lane->chains.count--;
  *node_count_of(lane->device) -= chain->length;
}

// Of those that have ended: the spoilt ones, or all.
static void take_out_ended(lane_t *lane, bool takes_all, chain_t **doomed) {
  for (chain_t **link = &lane->chains.first; *link;) {
    if ((takes_all || (*link)->is_spoilt) && has_ended(lane, *link)) {
      take_out(lane, link, doomed);
    } else {
      link = &(*link)->next;
    }
  }
}

static bool take_out_oldest(lane_t *lane, chain_t **doomed) {
  chain_t **oldest = NULL;
  for (chain_t **link = &lane->chains.first; *link; link = &(*link)->next) {
    if (has_ended(lane, *link) && (!oldest || (*link)->used_at < (*oldest)->used_at)) oldest = link;
  }
  bool is_old = oldest && (lane->chains.is_eager ||
                           lane->chains.launch_count - (*oldest)->used_at > STALE_AGE);
  if (is_old) take_out(lane, oldest, doomed);
  return is_old;
}

// Counts one more chain against the bounds, if there is room or some can be made.
static bool reserve(lane_t *lane, uint32_t length, chain_t **doomed) {
  atomic_uint *node_count = node_count_of(lane->device);
  do {
    if (lane->chains.count == CHAINS_PER_LANE) continue;
    if (atomic_fetch_add(node_count, length) + length <= CHAIN_NODES_PER_DEVICE) {
      lane->chains.count++;
      return true;
    }
    *node_count -= length;
  } while (take_out_oldest(lane, doomed));
  return false;
}

// ---- Ordering one ----

typedef struct {
  job_t job;
  lane_t *lane;
  chain_t *doomed;
  uint32_t shape, length, copies;
  kept_command_t launches[CHAIN_MAX_LENGTH];
} order_t;

// Hold the lock. NULL gives up what was reserved for it.
static void deliver(const order_t *order, chain_t *chain) {
  chains_t *chains = &order->lane->chains;
  if (chain) {
    chain->shape = order->shape;
    chain->used_at = chains->launch_count - MIN(chains->launch_count, ROTATION);
    chain_t **link = &chains->first;
    while (*link && (*link)->length > chain->length) link = &(*link)->next;
    chain->next = *link;
    *link = chain;
  } else {
    chains->count--;
    *node_count_of(order->lane->device) -= order->length;
    chains->next_order_at = chains->launch_count + REFUSAL_PAUSE;
  }
}

// An eager lane's lock is held throughout.
static void fulfil(job_t *job) {
  order_t *order = CONTAINER_OF(job, order_t, job);
  lane_t *lane = order->lane;
  bool takes_lock = !lane->chains.is_eager;
  chain_destroy_all(lane->device, order->doomed);
  for (uint32_t i = 0; i < order->copies; i++) {
    chain_t *chain = chain_build(lane->device, order->launches, order->length);
    if (takes_lock) lock_acquire(&lane->chains.lock);
    deliver(order, chain);
    if (takes_lock) lock_release(&lane->chains.lock);
  }
  for (uint32_t i = 0; i < order->length; i++) command_discard(&order->launches[i]);
  free(order);
  lane->chains.is_building = false;
}

static void note_chained(const command_t *launch) {
  atomic_bool *was_chained = &launch->kernel->batching.was_chained;
  if (UNLIKELY(!atomic_load_explicit(was_chained, memory_order_relaxed))) *was_chained = true;
}

OUT_OF_LINE static void order_chains(lane_t *lane, const chain_run_t *run, uint32_t shape,
                                     uint32_t copies) {
  chains_t *chains = &lane->chains;
  if (chains->is_building || chains->launch_count < chains->next_order_at) return;
  order_t *order = malloc(sizeof *order);
  if (!order) return;
  *order = (order_t){.job.run = fulfil, .lane = lane, .shape = shape, .length = run->count};
  for (uint32_t i = 0; i < run->count; i++) {
    note_chained(run->commands[i]);
    if (command_keep(&order->launches[i], run->commands[i]) != TAC_OK) copies = 0;
  }
  take_out_ended(lane, false, &order->doomed);
  while (order->copies < copies && reserve(lane, run->count, &order->doomed)) order->copies++;
  if (order->copies == 0) chains->next_order_at = chains->launch_count + ROTATION * ROTATION;
  chains->is_building = true;
  if (chains->is_eager || (order->copies == 0 && !order->doomed)) {
    fulfil(&order->job);
  } else {
    worker_post(&order->job);
  }
}

// ---- Launching ----

// The least recently used of each sort.
typedef struct {
  chain_t *same;     // Of that shape.
  chain_t *fitting;  // Of that length.
  chain_t *shorter;  // Else of the greatest length below it.
} candidates_t;

static chain_t *older(chain_t *known, chain_t *other) {
  return known && known->used_at <= other->used_at ? known : other;
}

static candidates_t look_for(const chains_t *chains, uint32_t length, uint32_t shape) {
  candidates_t found = {0};
  for (chain_t *chain = chains->first; chain; chain = chain->next) {
    if (chain->is_spoilt || chain->length > length) continue;
    if (chain->length == length) {
      found.fitting = older(found.fitting, chain);
      if (chain->shape == shape) found.same = older(found.same, chain);
    } else if (found.fitting || (found.shorter && chain->length < found.shorter->length)) {
      break;
    } else {
      found.shorter = older(found.shorter, chain);
    }
  }
  return found;
}

static bool is_rested(const lane_t *lane, const chain_t *chain) {
  return chain &&
         (lane->chains.launch_count - chain->used_at >= ROTATION || has_ended(lane, chain));
}

// The best there is, or NULL. Orders a better one where the run is likely to come again.
static chain_t *choose(lane_t *lane, const chain_run_t *run, uint32_t shape) {
  chains_t *chains = &lane->chains;
  candidates_t found = look_for(chains, run->count, shape);
  bool repeats = was_seen(chains, shape);
  if (is_rested(lane, found.same)) return found.same;
  if (found.fitting) {
    if (chains->launch_count - found.fitting->used_at > STALE_AGE) return found.fitting;
    if (repeats || !is_rested(lane, found.fitting)) order_chains(lane, run, shape, 1);
  } else if (was_seen(chains, run->count * 0x9E3779B1U) || run->count == CHAIN_MAX_LENGTH ||
             chains->is_eager) {
    order_chains(lane, run, shape, run->count == CHAIN_MAX_LENGTH ? ROTATION : 1);
  }
  found = look_for(chains, run->count, shape);  // An order may take any of them out, or add one.
  if (found.same) return found.same;
  return found.fitting ? found.fitting : found.shorter;
}

static tac_status_t launch(lane_t *lane, const chain_t *chain, const chain_run_t *run) {
  tac_device_t *device = lane->device;
  const tac_adapter_command_t *launches[CHAIN_MAX_LENGTH];
  for (uint32_t i = 0; i < chain->length; i++) {
    note_chained(run->commands[i]);
    launches[i] = &run->commands[i]->native;
  }
  TRY(device_check_alive(device));
  TRY(device_note(device, device->adapter->graph_set_launches(chain->graph, chain->length,
                                                              chain->nodes, launches)));
  tac_adapter_command_t command = {
      .struct_size = sizeof command, .kind = TAC_COMMAND_GRAPH, .as.graph = chain->graph};
  bool needs_ticket = false;
  for (uint32_t i = 0; lane->owner.exact.uses_module && i < chain->length; i++) {
    needs_ticket |= run->events[i] && exact_needs_ticket(run->events[i]);
  }
  if (!needs_ticket) return submit_loose(lane, &command, 0);
  exact_ticket_t *ticket = exact_begin(lane, chain->length);
  tac_status_t status = submit_loose(lane, &command, 0);
  exact_end(ticket, status, run->events, chain->length);
  return status;
}

uint32_t chains_launch(lane_t *lane, const chain_run_t *run) {
  if (run->count < 2) return 0;
  chains_t *chains = &lane->chains;
  uint32_t length = 0;
  lock_acquire(&chains->lock);
  chains->launch_count++;
  uint32_t shape = chain_shape_of_run(run->shapes, run->count);
  chain_t *chain = choose(lane, run, shape);
  if (chain && launch(lane, chain, run) == TAC_OK) {
    length = chain->length;
    chain->shape = length == run->count ? shape : chain_shape_of_run(run->shapes, length);
    chain->used_at = chains->launch_count;
    chain->sequence = run->sequence;
  } else if (chain) {
    chain->is_spoilt = true;
    chains->next_order_at = chains->launch_count + REFUSAL_PAUSE;
  }
  lock_release(&chains->lock);
  return length;
}

// ---- A lane's chains as a whole ----

static void lock_when_built(chains_t *chains) {
  for (lock_acquire(&chains->lock); chains->is_building; lock_acquire(&chains->lock)) {
    lock_release(&chains->lock);
    worker_retry();
    process_sleep(50 * NS_PER_US);
  }
}

void chains_open(lane_t *lane, bool is_eager) {
  lock_acquire(&lane->chains.lock);
  lane->chains.is_eager = is_eager;
  lane->chains.next_order_at = 0;
  lock_release(&lane->chains.lock);
}

bool chains_exist(lane_t *lane) {
  lock_acquire(&lane->chains.lock);
  bool exist = lane->chains.count > 0 || lane->chains.is_building;
  lock_release(&lane->chains.lock);
  return exist;
}

void chains_empty(lane_t *lane) {
  chain_t *doomed = NULL;
  lock_when_built(&lane->chains);
  take_out_ended(lane, true, &doomed);
  lock_release(&lane->chains.lock);
  chain_destroy_all(lane->device, doomed);
}

void chains_forget_kernels(tac_device_t *device) {
  for (lane_t *lane = lane_first_of_all(); lane; lane = lane->next_of_all) {
    if (lane->device != device) continue;
    chain_t *doomed = NULL;
    lock_when_built(&lane->chains);
    for (chain_t *chain = lane->chains.first; chain; chain = chain->next) chain->is_spoilt = true;
    take_out_ended(lane, false, &doomed);
    lock_release(&lane->chains.lock);
    chain_destroy_all(device, doomed);
  }
}
