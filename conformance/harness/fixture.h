// What test cases need of Tactus: checks of a status, objects that clean up after themselves, short
// forms of the commands, gates, and the timeline's promises. Link the target `tactus_test_fixture`.
// It serves any case of harness.h; device_case.h has the cases of the conformance suite.
//
//   tac_queue_t *queue = make_queue(device, 0);
//   uint32_t *word = make_words(device, 1);
//   gate_t *gate = make_gate(device, GATE_HOST_EVENT);
//   tac_event_t *written = enqueue_gated_store(queue, gate, word, 42);
//   tac_event_t *barrier = enqueue_barrier(make_queue(device, 0), AFTER(written));
//   CHECK_PENDING(barrier);
//   gate_open(gate);
//   REQUIRE_OK(wait_for(barrier));
//   CHECK_EQ(read_word(device, word), 42);
//
// A function here that returns no status ends the case if it fails, as REQUIRE does. What make_*,
// enqueue_* and keep_* return belongs to the case: when that ends, however it ends, its gates are
// opened, its objects released and then its memory freed. All of this is thread-safe.
#ifndef TACTUS_CONFORMANCE_HARNESS_FIXTURE_H_
#define TACTUS_CONFORMANCE_HARNESS_FIXTURE_H_

#include "harness.h"
#include "kernels.h"
#include "tactus/tactus.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MICROSECONDS 1000ULL
#define MILLISECONDS 1000000ULL
#define SECONDS 1000000000ULL
// How long a case waits for what must happen, before it fails rather than hangs.
#define PATIENCE_NS (30 * SECONDS)

// ---- Statuses. A failure shows tac_error_message(). ----

#define CHECK_STATUS(call, status) check_status(__FILE__, __LINE__, #call, call, status, NULL)
// The message must also contain `part`, in any letter case; "" asks only for some message.
#define CHECK_ERROR(call, status, part) check_status(__FILE__, __LINE__, #call, call, status, part)
#define CHECK_OK(call) check_status(__FILE__, __LINE__, #call, call, TAC_OK, NULL)
#define REQUIRE_OK(call) \
  TEST_END_UNLESS(check_status(__FILE__, __LINE__, #call, call, TAC_OK, NULL))
// The event does not end within a few milliseconds. Load can hide a fault here, but not fake one.
#define CHECK_PENDING(event) CHECK_STATUS(wait_briefly(event), TAC_NOT_READY)

bool check_status(const char *file, int line, const char *call, tac_status_t status,
                  tac_status_t expected, const char *part);

// ---- Devices ----

// The first device that the selector picks. There must be one.
tac_device_t *find_device(const char *selector);
tac_device_info_t device_info(tac_device_t *device);
bool device_has(tac_device_t *device, uint64_t capabilities);
tac_device_t *queue_device(tac_queue_t *queue);
tac_memory_info_t memory_info(const void *pointer);

// The program "suite" and its kernels (suite.h), built on first use and kept for the whole run.
tac_program_t *suite_program(tac_device_t *device);
tac_kernel_t *suite_kernel(tac_device_t *device, const char *name);

// ---- Objects of the case ----

tac_queue_t *make_queue(tac_device_t *device, uint32_t flags);
tac_queue_t *make_timed_queue(tac_device_t *device, uint32_t flags, tac_submit_time_t submit_time);
tac_graph_t *make_graph(tac_device_t *device);
// Cancelled at the end of the case, if it is still pending then.
tac_event_t *make_host_event(void);
void *make_memory(tac_device_t *device, tac_memory_kind_t kind, size_t bytes);
// Zeroed device memory.
uint32_t *make_words(tac_device_t *device, size_t count);
// Zeroed pageable memory. Unlike the stack, it outlasts the commands of a case that ends early.
void *make_buffer(size_t bytes);

// Each takes over one reference, or an allocation, and returns its argument.
tac_event_t *keep_event(tac_event_t *event);
tac_queue_t *keep_queue(tac_queue_t *queue);
tac_program_t *keep_program(tac_program_t *program);
tac_kernel_t *keep_kernel(tac_kernel_t *kernel);
tac_pool_t *keep_pool(tac_pool_t *pool);
tac_physical_t *keep_physical(tac_physical_t *physical);
void *keep_buffer(void *from_malloc);
// Has unblock(context) run first when the case ends, for whatever else holds its work up.
void unblock_at_end(void (*unblock)(void *context), void *context);

// Has free_object(object) run when the case's work has ended. The last to be added runs first.
void free_at_end(void (*free_object)(void *object), void *object);

// For what cases share: has release(object) run after the last case. Then the devices that the
// cases used are trimmed, so that a driver's own leak check finds nothing left.
void release_after_run(tac_device_t *device, void (*release)(void *object), void *object);

// ---- Blocking transfers, on a queue of their own: they follow no other work. ----

void copy_now(tac_device_t *device, void *destination, const void *source, size_t bytes);
uint32_t read_word(tac_device_t *device, const uint32_t *word);
void write_word(tac_device_t *device, uint32_t *word, uint32_t value);

// ---- Commands ----

// The two arguments `wait_count, waits`, here and in tactus.h.
#define NO_WAITS 0, NULL
#define AFTER(...) \
  (uint32_t) COUNT_OF(((tac_event_t *[]){__VA_ARGS__})), ((tac_event_t *[]){__VA_ARGS__})

// One work-item of `update`: *word = *word * 3 + step. after_update() is the same on the host.
tac_status_t launch_update(tac_queue_t *queue, uint32_t *word, uint32_t step, uint32_t wait_count,
                           tac_event_t *const *waits, tac_event_t **out_event);
uint32_t after_update(uint32_t word, uint32_t step);

// Each returns the command's event.
tac_event_t *enqueue_launch(tac_queue_t *queue, tac_launch_t launch, uint32_t wait_count,
                            tac_event_t *const *waits);
tac_event_t *enqueue_store(tac_queue_t *queue, uint32_t *word, uint32_t value, uint32_t wait_count,
                           tac_event_t *const *waits);
tac_event_t *enqueue_update(tac_queue_t *queue, uint32_t *word, uint32_t step, uint32_t wait_count,
                            tac_event_t *const *waits);
tac_event_t *enqueue_spin(tac_queue_t *queue, uint64_t duration_ns, uint32_t wait_count,
                          tac_event_t *const *waits);
tac_event_t *enqueue_copy(tac_queue_t *queue, void *destination, const void *source, size_t bytes,
                          uint32_t wait_count, tac_event_t *const *waits);
tac_event_t *enqueue_fill(tac_queue_t *queue, uint32_t *words, uint32_t value, size_t count,
                          uint32_t wait_count, tac_event_t *const *waits);
tac_event_t *enqueue_host_function(tac_queue_t *queue, tac_host_function_t function,
                                   void *user_data, uint32_t wait_count, tac_event_t *const *waits);
tac_event_t *enqueue_marker(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits);
tac_event_t *enqueue_barrier(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits);
tac_event_t *enqueue_tag(tac_queue_t *queue, uint32_t wait_count, tac_event_t *const *waits);
tac_event_t *enqueue_graph(tac_queue_t *queue, tac_graph_t *graph, uint32_t wait_count,
                           tac_event_t *const *waits);

// A host function that adds 1 to the atomic_uint at `counter`.
void count_call(void *counter);

// ---- Waiting ----

// tac_event_wait for one event: for PATIENCE_NS, and for a few milliseconds.
tac_status_t wait_for(tac_event_t *event);
tac_status_t wait_briefly(tac_event_t *event);
void sleep_ns(uint64_t duration_ns);

// Polls, asleep in between, until the condition holds. Ends the case after PATIENCE_NS.
#define REQUIRE_EVENTUALLY(condition)                                                         \
  for (uint64_t waited_ns = 0; !(condition); waited_ns += 200 * MICROSECONDS) {               \
    if (waited_ns > PATIENCE_NS) FAIL_CHECK("Waited in vain for %s", #condition), test_end(); \
    sleep_ns(200 * MICROSECONDS);                                                             \
  }

// Runs body(context, index) on `count` threads at once, and waits for them.
void run_threads(uint32_t count, void (*body)(void *context, uint32_t index), void *context);
// Runs body(context) on a thread with a stack of that size, and waits for it.
void run_on_small_stack(size_t bytes, void *(*body)(void *context), void *context);

// ---- Gates: commands that the case holds open ----

typedef enum {
  GATE_HOST_EVENT,     // The command waits for a host event.
  GATE_HOST_FUNCTION,  // The command waits for a host function, which blocks.
  // The command is a running kernel, so only this kind tests the driver's own ordering. It needs
  // TAC_CAP_CONCURRENT_HOST_ACCESS. A driver may wait for the whole device when it allocates or
  // frees, loads a module, or first launches a kernel: do these before the gate is enqueued.
  // make_gate has launched `empty`, `store`, `update` and `spin`, and copied and filled.
  GATE_KERNEL,
} gate_kind_t;

typedef struct gate gate_t;

// The device has every kind up to this one.
gate_kind_t last_gate_kind(tac_device_t *device);

// A shut gate, for one command.
gate_t *make_gate(tac_device_t *device, gate_kind_t kind);
void gate_open(gate_t *gate);
// Whether the gate's kernel or host function has begun. A host event's gate always has.
bool gate_is_reached(gate_t *gate);

// A kernel that stores `value` to `word` once the gate is open. `out_event` is optional.
void launch_gated_store(tac_queue_t *queue, gate_t *gate, uint32_t *word, uint32_t value,
                        tac_event_t **out_event);
tac_event_t *enqueue_gated_store(tac_queue_t *queue, gate_t *gate, uint32_t *word, uint32_t value);

// ---- Times ----

// The device has every strategy from TAC_SUBMIT_TIME_HOST_CLOCK up to this one.
tac_submit_time_t last_strategy(tac_device_t *device);

// Waits for the event, which must succeed and have times.
tac_times_t times_of(tac_event_t *event);

// before <= submit <= start <= end <= after.
#define CHECK_ORDERED(times, before_ns, after_ns) \
  check_ordered(__FILE__, __LINE__, #times, times, before_ns, after_ns)
// The order came from the clock: any shift is within the reported uncertainty.
#define CHECK_HONEST(times) CHECK_LE((times).shift_ns, (times).uncertainty_ns)

bool check_ordered(const char *file, int line, const char *name, tac_times_t times,
                   uint64_t before_ns, uint64_t after_ns);

#endif  // TACTUS_CONFORMANCE_HARNESS_FIXTURE_H_
