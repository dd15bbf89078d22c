// A lane is a list of steps, and has no thread of its own. One with a step to run is `ready`, and
// the next free worker serves it until it is empty or has to wait for an event. There are as many
// workers as lanes have run at once, so a kernel that blocks holds up only its own lane.
#include "lane.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "host_transfer.h"
#include "task.h"
#include "workers.h"

// A lane's steps live in a ring of this size: some 5,000 launches. When it is full, submit waits.
#define RING_BYTES ((size_t)1024 * 1024)
// Beyond this many running at once, lanes take turns.
#define MAX_RUNNERS 1024

// Either a wait for an event, or a task, whose storage follows.
typedef struct lane_step {
  STAILQ_ENTRY(lane_step) link;
  tac_adapter_event_t *wait;
  tac_adapter_event_t *signal;
  uint64_t claimed_parts;
  host_task task;
} lane_step;

struct tac_adapter_lane {
  STAILQ_HEAD(, lane_step) steps;  // The first is the one that runs, or waits.
  char *ring;  // Mapped by the first step. An empty lane starts over, so few pages get touched.
  char *ring_tail;
  uint32_t max_workers;
  uint32_t workers;  // On the first step.
  bool is_ready;
  TAILQ_ENTRY(tac_adapter_lane) ready_link;
  SLIST_ENTRY(tac_adapter_lane) waiter_link;
};

struct tac_adapter_event {
  atomic_bool done;  // Stored last: the loader may reuse or destroy the event from then on.
  bool timed;
  uint64_t start_ns, end_ns;
  SLIST_HEAD(, tac_adapter_lane) waiters;
};

// What a worker needs to run any launch. One exists before any lane does, so a command that was
// accepted cannot fail.
typedef struct kit {
  tac_host_runner runner;
  SLIST_ENTRY(kit) link;
} kit;

static void work(job_t *job);

// The lock guards all of this, every lane and every pending event. It is not held while a task
// runs.
static struct {
  pthread_mutex_t lock;
  pthread_cond_t has_room;
  TAILQ_HEAD(, tac_adapter_lane) ready;
  SLIST_HEAD(, kit) spare_kits;
  uint32_t kit_count;
  uint32_t workers;  // Those that have a kit.
  // One is called at a time, and calls the next if more is ready. So a burst of short commands on
  // many lanes does not start a thread for each.
  bool worker_is_coming;
  job_t call;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .has_room = PTHREAD_COND_INITIALIZER,
          .ready = TAILQ_HEAD_INITIALIZER(pool.ready),
          .call.run = work};

// ---- Workers. All of this runs under the lock.

static bool add_kit(void) {
  kit *added = pool.kit_count < MAX_RUNNERS ? calloc(1, sizeof *added) : NULL;
  if (!added) return false;
  if (!tac_host_runner_reserve(&added->runner, TAC_HOST_MAX_GROUP_SIZE, HOST_TASK_LOCAL_BYTES)) {
    tac_host_runner_clear(&added->runner);
    free(added);
    return false;
  }
  SLIST_INSERT_HEAD(&pool.spare_kits, added, link);
  pool.kit_count++;
  return true;
}

// Threads end when they are idle, so there may be none.
static tac_status_t check_for_a_thread(void) {
  int error = pool.workers == 0 ? worker_try_start() : 0;
  if (error == 0) return TAC_OK;
  return adapter_loader->fail(TAC_ERROR_OUT_OF_HOST_MEMORY, error, "cannot start a thread: %s",
                              strerror(error));
}

static void call_worker(void) {
  if (pool.worker_is_coming) return;
  pool.worker_is_coming = true;
  worker_post(&pool.call);
}

static void set_ready(tac_adapter_lane_t *lane, bool ready) {
  if (lane->is_ready == ready) return;
  lane->is_ready = ready;
  if (ready) {
    TAILQ_INSERT_TAIL(&pool.ready, lane, ready_link);
  } else {
    TAILQ_REMOVE(&pool.ready, lane, ready_link);
  }
  if (!TAILQ_EMPTY(&pool.ready)) call_worker();
}

static void start_event(tac_adapter_event_t *event) {
  if (event && event->timed) event->start_ns = adapter_loader->time_now_ns();
}

// Without work, a command is one instant.
static void complete_event(tac_adapter_event_t *event, bool did_work) {
  if (!event) return;
  if (event->timed) event->end_ns = did_work ? adapter_loader->time_now_ns() : event->start_ns;
  while (!SLIST_EMPTY(&event->waiters)) {
    set_ready(SLIST_FIRST(&event->waiters), true);
    SLIST_REMOVE_HEAD(&event->waiters, waiter_link);
  }
  atomic_store_explicit(&event->done, true, memory_order_release);
}

// Runs parts of the lane's first step until none is left, keeping the lane ready meanwhile if more
// workers could help. Returns whether the step has ended, which only its last worker sees.
static bool run_parts(tac_adapter_lane_t *lane, lane_step *step, tac_host_runner *runner) {
  if (lane->workers++ == 0) start_event(step->signal);
  while (step->claimed_parts < step->task.parts) {
    // Shares shrink towards the end, so that the workers finish together.
    uint64_t first = step->claimed_parts;
    uint64_t count = 1 + (step->task.parts - first - 1) / (2 * (uint64_t)lane->max_workers);
    step->claimed_parts += count;
    set_ready(lane, step->claimed_parts < step->task.parts && lane->workers < lane->max_workers);
    pthread_mutex_unlock(&pool.lock);
    host_task_run(&step->task, runner, first, count);
    pthread_mutex_lock(&pool.lock);
  }
  return --lane->workers == 0;
}

static void serve(tac_adapter_lane_t *lane, tac_host_runner *runner) {
  for (lane_step *step = NULL; (step = STAILQ_FIRST(&lane->steps));) {
    if (step->wait && !atomic_load(&step->wait->done)) {
      SLIST_INSERT_HEAD(&step->wait->waiters, lane, waiter_link);
      return;
    }
    if (!run_parts(lane, step, runner)) return;
    STAILQ_REMOVE_HEAD(&lane->steps, link);
    complete_event(step->signal, step->task.parts > 0);
    pthread_cond_broadcast(&pool.has_room);
  }
}

// Without a kit, it leaves the ready lanes to the workers that have one.
static void work(job_t *job) {
  (void)job;
  pthread_mutex_lock(&pool.lock);
  pool.worker_is_coming = false;
  if (!TAILQ_EMPTY(&pool.ready) && (!SLIST_EMPTY(&pool.spare_kits) || add_kit())) {
    kit *own = SLIST_FIRST(&pool.spare_kits);
    SLIST_REMOVE_HEAD(&pool.spare_kits, link);
    pool.workers++;
    for (tac_adapter_lane_t *lane = NULL; (lane = TAILQ_FIRST(&pool.ready));) {
      set_ready(lane, false);
      serve(lane, &own->runner);
    }
    pool.workers--;
    SLIST_INSERT_HEAD(&pool.spare_kits, own, link);
  }
  pthread_mutex_unlock(&pool.lock);
}

// ---- Lanes

tac_status_t host_lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                              tac_adapter_lane_t **out_lane, void **out_native) {
  (void)desc;  // The device claims neither priorities nor wrapping.
  pthread_mutex_lock(&pool.lock);
  bool has_kit = pool.kit_count > 0 || add_kit();
  pthread_mutex_unlock(&pool.lock);
  if (!has_kit) return ADAPTER_OUT_OF_MEMORY("the stacks of work-items");
  tac_adapter_lane_t *lane = calloc(1, sizeof *lane);
  if (!lane) return ADAPTER_OUT_OF_MEMORY("a lane");
  STAILQ_INIT(&lane->steps);
  lane->max_workers = device->cores;
  *out_lane = lane;
  *out_native = NULL;
  return TAC_OK;
}

void host_lane_destroy(tac_adapter_lane_t *lane) {
  // The worker that completed the last event may still be looking at the lane.
  pthread_mutex_lock(&pool.lock);
  pthread_mutex_unlock(&pool.lock);
  if (lane->ring) munmap(lane->ring, RING_BYTES);
  free(lane);
}

tac_status_t host_lane_query(tac_adapter_lane_t *lane) {
  pthread_mutex_lock(&pool.lock);
  bool idle = STAILQ_EMPTY(&lane->steps);
  pthread_mutex_unlock(&pool.lock);
  return idle ? TAC_OK : TAC_NOT_READY;
}

static tac_status_t map_ring(tac_adapter_lane_t *lane) {
  void *ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (ring == MAP_FAILED) {
    return adapter_loader->fail(TAC_ERROR_OUT_OF_HOST_MEMORY, errno,
                                "mmap of a lane's commands failed: %s", strerror(errno));
  }
  lane->ring = ring;
  return TAC_OK;
}

// Where the next `bytes` fit in one piece, or NULL. The steps lie from the first to the tail.
static char *find_room(const tac_adapter_lane_t *lane, size_t bytes) {
  char *head = (char *)STAILQ_FIRST(&lane->steps);
  char *tail = lane->ring_tail;
  if (!head) return lane->ring;
  if (tail <= head) return bytes <= (size_t)(head - tail) ? tail : NULL;
  if (bytes <= (size_t)(lane->ring + RING_BYTES - tail)) return tail;
  return bytes <= (size_t)(head - lane->ring) ? lane->ring : NULL;
}

// Appends a step that does nothing, to be filled in before the lock is let go.
static lane_step *append_step(tac_adapter_lane_t *lane, size_t storage_bytes) {
  size_t bytes = sizeof(lane_step) + (storage_bytes + 7) / 8 * 8;
  char *room = NULL;
  while (!(room = find_room(lane, bytes))) pthread_cond_wait(&pool.has_room, &pool.lock);
  lane->ring_tail = room + bytes;
  lane_step *step = memset(room, 0, sizeof *step);
  if (STAILQ_EMPTY(&lane->steps)) set_ready(lane, true);
  STAILQ_INSERT_TAIL(&lane->steps, step, link);
  return step;
}

static void append_command(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit,
                           size_t storage_bytes) {
  for (uint32_t i = 0; i < submit->wait_count; i++) {
    if (!atomic_load(&submit->waits[i]->done)) append_step(lane, 0)->wait = submit->waits[i];
  }
  if (submit->command->kind == TAC_COMMAND_MARKER && STAILQ_EMPTY(&lane->steps)) {
    start_event(submit->signal);  // Not worth waking a worker for.
    complete_event(submit->signal, false);
    return;
  }
  lane_step *step = append_step(lane, storage_bytes);
  step->signal = submit->signal;
  host_task_init(&step->task, submit->command, step + 1);
  if (step->signal) atomic_store_explicit(&step->signal->done, false, memory_order_relaxed);
}

static bool is_instant(const tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  return submit->command->kind == TAC_COMMAND_MARKER && submit->wait_count == 0 &&
         STAILQ_EMPTY(&lane->steps);
}

// Only a fill's pattern can be too large for the ring. The loader then keeps the command until all
// that precedes it has ended, and submits it again from a thread that can do the work.
static tac_status_t fill_directly(const tac_adapter_submit_t *submit) {
  if (!(submit->flags & TAC_SUBMIT_MAY_BLOCK)) return TAC_NOT_READY;
  start_event(submit->signal);
  host_fill(&submit->command->as.fill);
  pthread_mutex_lock(&pool.lock);
  complete_event(submit->signal, true);
  pthread_mutex_unlock(&pool.lock);
  return TAC_OK;
}

tac_status_t host_lane_submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit) {
  size_t storage_bytes = 0;
  tac_status_t status = host_task_measure(submit->command, &storage_bytes);
  if (status == TAC_OK && !lane->ring) status = map_ring(lane);
  if (status != TAC_OK) return status;
  if (storage_bytes > RING_BYTES / 2) return fill_directly(submit);
  pthread_mutex_lock(&pool.lock);
  status = is_instant(lane, submit) ? TAC_OK : check_for_a_thread();
  if (status == TAC_OK) append_command(lane, submit, storage_bytes);
  pthread_mutex_unlock(&pool.lock);
  return status;
}

// ---- Events

tac_status_t host_event_create(tac_adapter_device_t *device, bool timed,
                               tac_adapter_event_t **out_event) {
  (void)device;
  tac_adapter_event_t *event = calloc(1, sizeof *event);
  if (!event) return ADAPTER_OUT_OF_MEMORY("an event");
  event->timed = timed;
  *out_event = event;
  return TAC_OK;
}

void host_event_destroy(tac_adapter_event_t *event) {
  free(event);
}

tac_status_t host_event_query(tac_adapter_event_t *event) {
  return atomic_load_explicit(&event->done, memory_order_acquire) ? TAC_OK : TAC_NOT_READY;
}

tac_status_t host_event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps) {
  out_stamps->start_ticks = event->start_ns;
  out_stamps->end_ticks = event->end_ns;
  return TAC_OK;
}
