#include "fixture.h"

#include <stdlib.h>

#include "devices.h"

struct fixture_object {
  fixture_object_t *next;
  void *object;
  void (*release)(void *object);
};

bool fixture_open(fixture_t *fixture, tac_device_t *device) {
  *fixture = (fixture_t){.device = device, .info = device_info(device)};
  return tac_kernels_build(device, "suite", &fixture->program) == TAC_OK ||
         FAIL("%s", tac_kernels_error_message());
}

void fixture_close(fixture_t *fixture) {
  fixture_clear(fixture);
  tac_program_release(fixture->program);
}

void fixture_clear(fixture_t *fixture) {
  // After a failure, work may still be using pageable memory.
  if (fixture->objects) tac_device_trim(fixture->device);
  while (fixture->objects) {
    fixture_object_t *entry = fixture->objects;
    fixture->objects = entry->next;
    entry->release(entry->object);
    free(entry);
  }
}

void fixture_adopt(fixture_t *fixture, void *object, void (*release)(void *object)) {
  fixture_object_t *entry = allocated(malloc(sizeof *entry));
  *entry = (fixture_object_t){fixture->objects, object, release};
  fixture->objects = entry;
}

static void release_queue(void *queue) {
  tac_queue_release(queue);
}

bool fixture_queue(fixture_t *fixture, uint32_t flags, tac_queue_t **out_queue) {
  if (fixture->wants_exact_times && flags & TAC_QUEUE_PROFILING) flags |= TAC_QUEUE_EXACT_TIMES;
  tac_queue_desc_t desc = {
      .struct_size = sizeof desc, .flags = flags, .submit_time = fixture->submit_time};
  if (!TRY(tac_queue_create(fixture->device, &desc, out_queue))) return false;
  fixture_adopt(fixture, *out_queue, release_queue);
  return true;
}

static void release_kernel(void *kernel) {
  tac_kernel_release(kernel);
}

bool fixture_kernel(fixture_t *fixture, const char *name, tac_kernel_t **out_kernel) {
  if (!TRY(tac_kernel_create(fixture->program, name, out_kernel))) return false;
  fixture_adopt(fixture, *out_kernel, release_kernel);
  return true;
}

static void release_graph(void *graph) {
  tac_graph_end_recording(graph);
  tac_graph_release(graph);
}

bool fixture_graph(fixture_t *fixture, tac_graph_t **out_graph) {
  if (!TRY(tac_graph_create(fixture->device, out_graph))) return false;
  fixture_adopt(fixture, *out_graph, release_graph);
  return true;
}

static void release_memory(void *pointer) {
  tac_memory_free(pointer);
}

bool fixture_memory(fixture_t *fixture, tac_memory_kind_t kind, size_t bytes, void **out_pointer) {
  if (kind == TAC_MEMORY_UNKNOWN) {
    *out_pointer = allocated(calloc(1, bytes));
  } else if (!TRY(tac_memory_allocate(fixture->device, kind, bytes, 0, out_pointer))) {
    return false;
  }
  fixture_adopt(fixture, *out_pointer, kind == TAC_MEMORY_UNKNOWN ? free : release_memory);
  return true;
}
