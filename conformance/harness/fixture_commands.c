// Short forms of the commands.
#include <stdatomic.h>

#include "fixture.h"

// The body of an enqueue_* function: calls `function` with the arguments given and the wait list.
#define RETURN_EVENT_OF(function, ...)                          \
  tac_event_t *event = NULL;                                    \
  REQUIRE_OK(function(__VA_ARGS__, wait_count, waits, &event)); \
  return keep_event(event)

enum { UPDATE_FACTOR = 3 };

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it.
tac_status_t launch_update(tac_queue_t *queue, uint32_t *word, uint32_t step, uint32_t wait_count,
                           tac_event_t *const *waits, tac_event_t **out_event) {
  tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, UPDATE_FACTOR),
                      TAC_KERNELS_VALUE(uint32_t, step)};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(queue_device(queue), "update"), 1, args, 3);
  return tac_queue_launch(queue, &launch, wait_count, waits, out_event);
}

uint32_t after_update(uint32_t word, uint32_t step) {
  return word * UPDATE_FACTOR + step;
}

tac_event_t *enqueue_launch(tac_queue_t *queue, tac_launch_t launch, uint32_t wait_count,
                            tac_event_t *const *waits) {
  RETURN_EVENT_OF(tac_queue_launch, queue, &launch);
}

tac_event_t *enqueue_store(tac_queue_t *queue, uint32_t *word, uint32_t value, uint32_t wait_count,
                           tac_event_t *const *waits) {
  tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, value)};
  tac_kernel_t *kernel = suite_kernel(queue_device(queue), "store");
  return enqueue_launch(queue, tac_kernels_launch(kernel, 1, args, 2), wait_count, waits);
}

tac_event_t *enqueue_update(tac_queue_t *queue, uint32_t *word, uint32_t step, uint32_t wait_count,
                            tac_event_t *const *waits) {
  RETURN_EVENT_OF(launch_update, queue, word, step);
}

tac_event_t *enqueue_spin(tac_queue_t *queue, uint64_t duration_ns, uint32_t wait_count,
                          tac_event_t *const *waits) {
  tac_arg_t duration = TAC_KERNELS_VALUE(uint64_t, duration_ns);
  tac_kernel_t *kernel = suite_kernel(queue_device(queue), "spin");
  return enqueue_launch(queue, tac_kernels_launch(kernel, 1, &duration, 1), wait_count, waits);
}

tac_event_t *enqueue_copy(tac_queue_t *queue, void *destination, const void *source, size_t bytes,
                          uint32_t wait_count, tac_event_t *const *waits) {
  RETURN_EVENT_OF(tac_queue_copy, queue, destination, source, bytes);
}

tac_event_t *enqueue_fill(tac_queue_t *queue, uint32_t *words, uint32_t value, size_t count,
                          uint32_t wait_count, tac_event_t *const *waits) {
  RETURN_EVENT_OF(tac_queue_fill, queue, words, &value, sizeof value, count * sizeof value);
}

tac_event_t *enqueue_host_function(tac_queue_t *queue, tac_host_function_t function,
                                   void *user_data, uint32_t wait_count,
                                   tac_event_t *const *waits) {
  RETURN_EVENT_OF(tac_queue_host_function, queue, function, user_data);
}

tac_event_t *enqueue_marker(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits) {
  RETURN_EVENT_OF(tac_queue_marker, queue);
}

tac_event_t *enqueue_barrier(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits) {
  RETURN_EVENT_OF(tac_queue_barrier, queue);
}

tac_event_t *enqueue_tag(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits) {
  RETURN_EVENT_OF(tac_queue_tag, queue);
}

tac_event_t *enqueue_graph(tac_queue_t *queue, tac_graph_t *graph, uint32_t wait_count,
                           tac_event_t *const *waits) {
  RETURN_EVENT_OF(tac_queue_launch_graph, queue, graph);
}

void count_call(void *counter) {
  atomic_fetch_add((atomic_uint *)counter, 1);
}
