// The objects that belong to the running case, and their clean-up.
#include <pthread.h>
#include <stdlib.h>

#include "fixture.h"

// In the order of clean-up. The last two come after the whole run.
typedef enum {
  STAGE_UNBLOCK,
  STAGE_DRAIN,
  STAGE_RELEASE,
  STAGE_FREE,
  STAGE_SHARED,
  STAGE_TRIM,
  STAGE_COUNT
} stage_t;

typedef struct chore {
  void (*run)(void *object);
  void *object;
  struct chore *next;
} chore_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // Guards `chores`.
static chore_t *chores[STAGE_COUNT];
// Work of the case never ended, so its memory must stay. Only the clean-up uses this.
static bool work_is_stuck;

static void *add_chore(stage_t stage, void (*run)(void *object), void *object) {
  chore_t *chore = malloc(sizeof *chore);
  REQUIRE(chore != NULL);
  pthread_mutex_lock(&lock);
  *chore = (chore_t){run, object, chores[stage]};
  chores[stage] = chore;
  pthread_mutex_unlock(&lock);
  return object;
}

static chore_t *take_chore(stage_t stage) {
  pthread_mutex_lock(&lock);
  chore_t *chore = chores[stage];
  if (chore) chores[stage] = chore->next;
  pthread_mutex_unlock(&lock);
  return chore;
}

static void run_stages(stage_t first, stage_t last) {
  work_is_stuck = false;
  for (stage_t stage = first; stage <= last; stage++) {
    for (chore_t *chore; (chore = take_chore(stage)) != NULL; free(chore)) {
      if (!work_is_stuck || stage == STAGE_RELEASE) chore->run(chore->object);
    }
  }
}

static void clean_up_case(void) {
  run_stages(STAGE_UNBLOCK, STAGE_FREE);
}

static void clean_up_run(void) {
  run_stages(STAGE_SHARED, STAGE_TRIM);
}

__attribute__((constructor)) static void install_clean_up(void) {
  test_set_clean_up(clean_up_case, clean_up_run);
}

static void trim_device(void *device) {
  tac_status_t status = tac_device_trim(device);
  if (status != TAC_ERROR_DEVICE_LOST) CHECK_OK(status);
}

static void add_chore_once(stage_t stage, void (*run)(void *object), tac_device_t *device) {
  pthread_mutex_lock(&lock);
  const chore_t *chore = chores[stage];
  while (chore && chore->object != device) chore = chore->next;
  pthread_mutex_unlock(&lock);
  if (!chore) add_chore(stage, run, device);
}

void release_after_run(tac_device_t *device, void (*release)(void *object), void *object) {
  add_chore_once(STAGE_TRIM, trim_device, device);
  add_chore(STAGE_SHARED, release, object);
}

// Checks only that the work ends: on a lost device these calls fail.
static void drain_device(void *device) {
  tac_event_t *marker = NULL;
  if (tac_device_marker(device, &marker) != TAC_OK) return;
  work_is_stuck = wait_for(marker) == TAC_NOT_READY;
  if (work_is_stuck) FAIL_CHECK("The case left work behind that never ended");
  tac_event_release(marker);
}

static void cancel_event(void *event) {
  tac_event_signal(event, TAC_ERROR_CANCELLED);
}

static void end_recording(void *graph) {
  tac_graph_end_recording(graph);
}

#define DEFINE_KEEP(kind)                                  \
  static void release_##kind(void *object) {               \
    CHECK_OK(tac_##kind##_release(object));                \
  }                                                        \
  tac_##kind##_t *keep_##kind(tac_##kind##_t *(kind)) {    \
    return add_chore(STAGE_RELEASE, release_##kind, kind); \
  }
DEFINE_KEEP(event)
DEFINE_KEEP(program)
DEFINE_KEEP(kernel)
DEFINE_KEEP(pool)
DEFINE_KEEP(physical)

static void release_queue(void *queue) {
  CHECK_OK(tac_queue_release(queue));
}

static void release_graph(void *graph) {
  CHECK_OK(tac_graph_release(graph));
}

static void free_memory(void *pointer) {
  tac_status_t status = tac_memory_free(pointer);
  if (status != TAC_ERROR_DEVICE_LOST) CHECK_OK(status);
}

tac_queue_t *keep_queue(tac_queue_t *queue) {
  tac_device_t *device = queue_device(queue);
  add_chore_once(STAGE_TRIM, trim_device, device);
  add_chore_once(STAGE_DRAIN, drain_device, device);
  return add_chore(STAGE_RELEASE, release_queue, queue);
}

void *keep_buffer(void *from_malloc) {
  REQUIRE(from_malloc != NULL);
  return add_chore(STAGE_FREE, free, from_malloc);
}

void unblock_at_end(void (*unblock)(void *context), void *context) {
  add_chore(STAGE_UNBLOCK, unblock, context);
}

void free_at_end(void (*free_object)(void *object), void *object) {
  add_chore(STAGE_FREE, free_object, object);
}

tac_queue_t *make_timed_queue(tac_device_t *device, uint32_t flags, tac_submit_time_t submit_time) {
  tac_queue_desc_t desc = {.struct_size = sizeof desc, .flags = flags, .submit_time = submit_time};
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_create(device, &desc, &queue));
  return keep_queue(queue);
}

tac_queue_t *make_queue(tac_device_t *device, uint32_t flags) {
  return make_timed_queue(device, flags, TAC_SUBMIT_TIME_DEFAULT);
}

tac_graph_t *make_graph(tac_device_t *device) {
  tac_graph_t *graph = NULL;
  REQUIRE_OK(tac_graph_create(device, &graph));
  unblock_at_end(end_recording, graph);
  return add_chore(STAGE_RELEASE, release_graph, graph);
}

tac_event_t *make_host_event(void) {
  tac_event_t *event = NULL;
  REQUIRE_OK(tac_event_create(&event));
  unblock_at_end(cancel_event, event);
  return keep_event(event);
}

void *make_memory(tac_device_t *device, tac_memory_kind_t kind, size_t bytes) {
  void *pointer = NULL;
  REQUIRE_OK(tac_memory_allocate(device, kind, bytes, 0, &pointer));
  add_chore_once(STAGE_TRIM, trim_device, device);
  return add_chore(STAGE_FREE, free_memory, pointer);
}

uint32_t *make_words(tac_device_t *device, size_t count) {
  size_t bytes = count * sizeof(uint32_t);
  uint32_t *words = make_memory(device, TAC_MEMORY_DEVICE, bytes);
  copy_now(device, words, make_buffer(bytes), bytes);
  return words;
}

void *make_buffer(size_t bytes) {
  return keep_buffer(calloc(1, bytes));
}
