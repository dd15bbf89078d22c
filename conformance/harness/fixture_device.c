// What the fixture keeps for each device, for the whole run.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

typedef struct kept {
  tac_device_t *device;
  char name[64];  // A kernel's, or one of the two below, which no kernel can have.
  void *object;
  struct kept *next;
} kept_t;

static const char program_name[] = "the program";
static const char queue_name[] = "the queue";

// Guards `kept_objects`. Not held while an object is made, so two threads may each make their own.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kept_t *kept_objects;

static void *recall(tac_device_t *device, const char *name) {
  pthread_mutex_lock(&lock);
  kept_t *kept = kept_objects;
  while (kept && (kept->device != device || strcmp(kept->name, name) != 0)) kept = kept->next;
  pthread_mutex_unlock(&lock);
  return kept ? kept->object : NULL;
}

static void release_kept(void *entry) {
  const kept_t *kept = entry;
  if (strcmp(kept->name, program_name) == 0) {
    CHECK_OK(tac_program_release(kept->object));
  } else if (strcmp(kept->name, queue_name) == 0) {
    CHECK_OK(tac_queue_release(kept->object));
  } else {
    CHECK_OK(tac_kernel_release(kept->object));
  }
}

static void *remember(tac_device_t *device, const char *name, void *object) {
  kept_t *kept = calloc(1, sizeof *kept);
  REQUIRE(kept != NULL);
  pthread_mutex_lock(&lock);
  *kept = (kept_t){.device = device, .object = object, .next = kept_objects};
  strncpy(kept->name, name, sizeof kept->name - 1);
  kept_objects = kept;
  pthread_mutex_unlock(&lock);
  release_after_run(device, release_kept, kept);
  return object;
}

tac_device_t *find_device(const char *selector) {
  tac_device_t *device = NULL;
  uint32_t count = 0;
  REQUIRE_OK(tac_device_list(selector, 1, &device, &count));
  REQUIRE_LT(0, count);
  return device;
}

tac_device_info_t device_info(tac_device_t *device) {
  tac_device_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_device_get_info(device, &info));
  return info;
}

bool device_has(tac_device_t *device, uint64_t capabilities) {
  return (device_info(device).capabilities & capabilities) == capabilities;
}

tac_device_t *queue_device(tac_queue_t *queue) {
  tac_queue_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_queue_get_info(queue, &info));
  return info.device;
}

tac_memory_info_t memory_info(const void *pointer) {
  tac_memory_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_memory_get_info(pointer, &info));
  return info;
}

tac_program_t *suite_program(tac_device_t *device) {
  tac_program_t *program = recall(device, program_name);
  if (program) return program;
  if (tac_kernels_build(device, "suite", &program) != TAC_OK) {
    FAIL_CHECK("Cannot build the suite's kernels: %s", tac_kernels_error_message());
    test_end();
  }
  return remember(device, program_name, program);
}

tac_kernel_t *suite_kernel(tac_device_t *device, const char *name) {
  tac_kernel_t *kernel = recall(device, name);
  if (kernel) return kernel;
  REQUIRE_OK(tac_kernel_create(suite_program(device), name, &kernel));
  return remember(device, name, kernel);
}

static tac_queue_t *transfer_queue(tac_device_t *device) {
  tac_queue_t *queue = recall(device, queue_name);
  if (queue) return queue;
  REQUIRE_OK(tac_queue_create(device, NULL, &queue));
  return remember(device, queue_name, queue);
}

void copy_now(tac_device_t *device, void *destination, const void *source, size_t bytes) {
  tac_event_t *copied = NULL;
  REQUIRE_OK(tac_queue_copy(transfer_queue(device), destination, source, bytes, NO_WAITS, &copied));
  bool arrived = CHECK_OK(wait_for(copied));
  tac_event_release(copied);
  TEST_END_UNLESS(arrived);
}

uint32_t read_word(tac_device_t *device, const uint32_t *word) {
  uint32_t value = 0;
  copy_now(device, &value, word, sizeof value);
  return value;
}

void write_word(tac_device_t *device, uint32_t *word, uint32_t value) {
  copy_now(device, word, &value, sizeof value);
}
