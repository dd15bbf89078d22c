// Gates: commands that a case holds open.
#include "fixture.h"

struct gate {
  gate_kind_t kind;
  kernel_gate *words;  // Also what a host function sets and polls.
  tac_event_t *event;  // Of a GATE_HOST_EVENT.
};

static void block_at_gate(void *context) {
  kernel_gate *words = context;
  __atomic_store_n(&words->started, 1, __ATOMIC_RELEASE);
  while (!__atomic_load_n(&words->open, __ATOMIC_ACQUIRE)) sleep_ns(200 * MICROSECONDS);
}

static void open_at_end(void *gate) {
  gate_open(gate);
}

static tac_status_t launch_gate_kernel(tac_queue_t *queue, kernel_gate *words, const uint32_t *word,
                                       uint32_t value, tac_event_t **out_event) {
  tac_arg_t args[] = {tac_kernels_pointer(words), tac_kernels_pointer(word),
                      TAC_KERNELS_VALUE(uint32_t, value)};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(queue_device(queue), "gate"), 1, args, 3);
  return tac_queue_launch(queue, &launch, NO_WAITS, out_event);
}

// Runs each command that cases use beside a gate kernel, so that the driver has loaded it.
static void warm_up(tac_device_t *device, kernel_gate *words) {
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  uint32_t *scratch = make_words(device, 2);
  *words = (kernel_gate){.open = 1};
  REQUIRE_OK(launch_gate_kernel(queue, words, NULL, 0, NULL));
  enqueue_launch(queue, tac_kernels_launch(suite_kernel(device, "empty"), 1, NULL, 0), NO_WAITS);
  enqueue_store(queue, scratch, 1, NO_WAITS);
  enqueue_update(queue, scratch, 1, NO_WAITS);
  enqueue_spin(queue, 0, NO_WAITS);
  enqueue_fill(queue, scratch, 1, 1, NO_WAITS);
  enqueue_copy(queue, scratch + 1, scratch, sizeof *scratch, NO_WAITS);
  REQUIRE_OK(wait_for(enqueue_tag(queue, NO_WAITS)));
  *words = (kernel_gate){0};
}

gate_kind_t last_gate_kind(tac_device_t *device) {
  return device_has(device, TAC_CAP_CONCURRENT_HOST_ACCESS) ? GATE_KERNEL : GATE_HOST_FUNCTION;
}

gate_t *make_gate(tac_device_t *device, gate_kind_t kind) {
  gate_t *gate = make_buffer(sizeof *gate);
  gate->kind = kind;
  if (kind == GATE_HOST_EVENT) {
    gate->event = make_host_event();
  } else if (kind == GATE_HOST_FUNCTION) {
    gate->words = make_buffer(sizeof *gate->words);
  } else {
    gate->words = make_memory(device, TAC_MEMORY_HOST, sizeof *gate->words);
    warm_up(device, gate->words);
  }
  unblock_at_end(open_at_end, gate);
  return gate;
}

void gate_open(gate_t *gate) {
  if (gate->kind == GATE_HOST_EVENT) {
    tac_event_signal(gate->event, TAC_OK);  // Fails only if the gate is open already.
    return;
  }
  if (__atomic_exchange_n(&gate->words->gave_up, 0, __ATOMIC_ACQ_REL)) {
    FAIL_CHECK("A gate kernel gave up: some call waited for it while it was shut");
  }
  __atomic_store_n(&gate->words->open, 1, __ATOMIC_RELEASE);
}

bool gate_is_reached(gate_t *gate) {
  return gate->kind == GATE_HOST_EVENT || __atomic_load_n(&gate->words->started, __ATOMIC_ACQUIRE);
}

void launch_gated_store(tac_queue_t *queue, gate_t *gate, uint32_t *word, uint32_t value,
                        tac_event_t **out_event) {
  if (gate->kind == GATE_KERNEL) {
    REQUIRE_OK(launch_gate_kernel(queue, gate->words, word, value, out_event));
    REQUIRE_OK(tac_queue_flush(queue));
    return;
  }
  tac_event_t *opened = gate->kind == GATE_HOST_EVENT
                            ? gate->event
                            : enqueue_host_function(queue, block_at_gate, gate->words, NO_WAITS);
  tac_arg_t args[] = {tac_kernels_pointer(word), TAC_KERNELS_VALUE(uint32_t, value)};
  tac_launch_t launch = tac_kernels_launch(suite_kernel(queue_device(queue), "store"), 1, args, 2);
  REQUIRE_OK(tac_queue_launch(queue, &launch, AFTER(opened), out_event));
}

tac_event_t *enqueue_gated_store(tac_queue_t *queue, gate_t *gate, uint32_t *word, uint32_t value) {
  tac_event_t *event = NULL;
  launch_gated_store(queue, gate, word, value, &event);
  return keep_event(event);
}
