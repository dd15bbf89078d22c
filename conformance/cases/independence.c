// A command waits only for what it depends on, whatever else is held up.
#include <signal.h>
#include <stdatomic.h>

#include "support.h"

static void check_passes(tac_device_t *device, tac_queue_t *queue, uint32_t *word, uint32_t value) {
  REQUIRE_OK(wait_for(enqueue_store(queue, word, value, NO_WAITS)));
  CHECK_EQ(read_word(device, word), value);
}

DEVICE_CASE(independence, work_passes_any_number_of_markers_that_wait_for_the_host, 0) {
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  uint32_t *word = make_words(device, 1);
  tac_event_t *common = make_host_event();
  tac_event_t *starts[100];
  tac_event_t *markers[COUNT_OF(starts)];
  for (uint32_t i = 0; i < COUNT_OF(starts); i++) {
    starts[i] = make_host_event();
    markers[i] = enqueue_marker(queue, AFTER(starts[i]));
    enqueue_marker(queue, AFTER(common));
    if (i % 10 == 9) check_passes(device, queue, word, i);
  }
  for (size_t i = COUNT_OF(starts); i-- > 0;) {  // Nor does one of them wait for another.
    REQUIRE_OK(tac_event_signal(starts[i], TAC_OK));
    REQUIRE_OK(wait_for(markers[i]));
  }
  tac_event_t *barrier = enqueue_barrier(queue, NO_WAITS);
  CHECK_PENDING(barrier);
  REQUIRE_OK(tac_event_signal(common, TAC_OK));
  CHECK_OK(wait_for(barrier));
}

DEVICE_CASE(independence, kernels_that_wait_for_the_host_run_in_the_order_of_their_events, 0) {
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  uint32_t *word = make_words(device, 1);
  tac_event_t *starts[20];
  tac_event_t *updates[COUNT_OF(starts)];
  for (uint32_t i = 0; i < COUNT_OF(starts); i++) {
    starts[i] = make_host_event();
    updates[i] = enqueue_update(queue, word, i, AFTER(starts[i]));
  }
  uint32_t expected = 0;
  for (uint32_t i = COUNT_OF(starts); i-- > 0;) {
    REQUIRE_OK(tac_event_signal(starts[i], TAC_OK));
    REQUIRE_OK(wait_for(updates[i]));
    expected = after_update(expected, i);
  }
  CHECK_EQ(read_word(device, word), expected);
}

DEVICE_CASE(independence, work_passes_a_long_kernel_and_a_marker_behind_it,
            TAC_CAP_CONCURRENT_KERNELS | TAC_CAP_CONCURRENT_HOST_ACCESS) {
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  uint32_t *words = make_words(device, 2);
  gate_t *gate = make_gate(device, GATE_KERNEL);
  launch_gated_store(queue, gate, words, 1, NULL);
  REQUIRE_OK(tac_queue_flush(queue));
  REQUIRE_EVENTUALLY(gate_is_reached(gate));
  tac_event_t *marker = enqueue_marker(queue, NO_WAITS);
  for (uint32_t i = 0; i < 12; i++)
    REQUIRE_OK(wait_for(enqueue_store(queue, words + 1, i, NO_WAITS)));
  CHECK_PENDING(marker);
  gate_open(gate);
  CHECK_OK(wait_for(marker));
}

typedef struct {
  tac_event_t *awaited;
  atomic_uint begun, ended;
} blockers_t;

static void block(void *user_data) {
  blockers_t *blockers = user_data;
  blockers->begun++;
  CHECK_OK(wait_for(blockers->awaited));
  blockers->ended++;
}

static void block_in_callback(tac_event_t *event, tac_status_t result, void *user_data) {
  (void)event, (void)result;
  block(user_data);
}

DEVICE_CASE(independence, held_work_runs_while_hundreds_of_host_calls_block_on_it, 0) {
  enum { COUNT = 150 };  // Of each sort.
  blockers_t *blockers = make_buffer(sizeof *blockers);
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
  tac_event_t *start = make_host_event();
  tac_event_t *ended = make_host_event();
  REQUIRE_OK(tac_event_signal(ended, TAC_OK));
  blockers->awaited = enqueue_store(queue, make_words(device, 1), 1, AFTER(start));
  for (int i = 0; i < COUNT; i++) {
    REQUIRE_OK(tac_event_on_complete(ended, block_in_callback, blockers));
    REQUIRE_OK(tac_queue_host_function(queue, block, blockers, NO_WAITS, NULL));
  }
  REQUIRE_EVENTUALLY(blockers->begun == 2 * COUNT);
  REQUIRE_OK(tac_event_signal(start, TAC_OK));
  REQUIRE_EVENTUALLY(blockers->ended == 2 * COUNT);
}

static void note_mask(void *mask) {
  pthread_sigmask(SIG_BLOCK, NULL, mask);
}

DEVICE_CASE(host_functions, have_the_signal_mask_of_the_thread_that_enqueued_them, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  sigset_t *seen = make_buffer(sizeof *seen);
  sigset_t own;
  sigset_t before;
  sigemptyset(&own);
  sigaddset(&own, SIGUSR2);
  pthread_sigmask(SIG_SETMASK, &own, &before);
  tac_event_t *call = enqueue_host_function(queue, note_mask, seen, NO_WAITS);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  REQUIRE_OK(wait_for(call));
  for (int number = 1; number < SIGSYS; number++) {
    CHECK_EQ(sigismember(seen, number), number == SIGUSR2);
  }
}

DEVICE_CASE(independence, a_command_waits_for_the_later_of_two_events_of_one_queue,
            TAC_CAP_CONCURRENT_HOST_ACCESS) {
  tac_queue_t *queue = make_queue(device, 0);
  uint32_t *word = make_words(device, 1);
  gate_t *gates[] = {make_gate(device, GATE_KERNEL), make_gate(device, GATE_KERNEL)};
  tac_event_t *earlier = enqueue_gated_store(queue, gates[0], word, 1);
  tac_event_t *later = enqueue_gated_store(queue, gates[1], word, 2);
  tac_event_t *both = enqueue_update(make_queue(device, 0), word, 1, AFTER(earlier, later));
  gate_open(gates[0]);
  REQUIRE_OK(wait_for(earlier));
  CHECK_PENDING(both);
  gate_open(gates[1]);
  REQUIRE_OK(wait_for(both));
  CHECK_EQ(read_word(device, word), after_update(2, 1));
}
