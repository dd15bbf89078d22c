// Checks of statuses and times, and waiting.
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "fixture.h"

bool check_status(const char *file, int line, const char *call, tac_status_t status,
                  tac_status_t expected, const char *part) {
  if (status == expected && !part) return true;
  const char *message = status == TAC_OK ? "" : tac_error_message();
  if (status != expected) {
    test_fail(file, line, "Expected %s\n  to give %s\n  it gave %s: %s", call,
              tac_status_name(expected), tac_status_name(status), message);
    return false;
  }
  if (*message && strcasestr(message, part)) return true;
  test_fail(file, line, "Expected the message of %s\n  to contain \"%s\"\n  it is: \"%s\"", call,
            part, message);
  return false;
}

tac_status_t wait_for(tac_event_t *event) {
  return tac_event_wait(1, &event, PATIENCE_NS);
}

tac_status_t wait_briefly(tac_event_t *event) {
  return tac_event_wait(1, &event, 5 * MILLISECONDS);
}

void sleep_ns(uint64_t duration_ns) {
  struct timespec left = {(time_t)(duration_ns / SECONDS), (long)(duration_ns % SECONDS)};
  while (nanosleep(&left, &left) != 0) continue;
}

typedef struct {
  pthread_t thread;
  void (*body)(void *context, uint32_t index);
  void *context;
  uint32_t index;
} worker_t;

static void *run_worker(void *argument) {
  const worker_t *worker = argument;
  worker->body(worker->context, worker->index);
  return NULL;
}

void run_threads(uint32_t count, void (*body)(void *context, uint32_t index), void *context) {
  worker_t *workers = make_buffer(count * sizeof *workers);
  uint32_t started = 0;
  for (; started < count; started++) {
    workers[started] = (worker_t){.body = body, .context = context, .index = started};
    if (!CHECK_EQ(pthread_create(&workers[started].thread, NULL, run_worker, &workers[started]), 0))
      break;
  }
  for (uint32_t i = 0; i < started; i++) pthread_join(workers[i].thread, NULL);
}

void run_on_small_stack(size_t bytes, void *(*body)(void *context), void *context) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  REQUIRE_EQ(pthread_create(&thread, &attributes, body, context), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}

tac_submit_time_t last_strategy(tac_device_t *device) {
  return device_has(device, TAC_CAP_DEVICE_SUBMIT_TIME) ? TAC_SUBMIT_TIME_SECONDARY_STREAM
                                                        : TAC_SUBMIT_TIME_HOST_CLOCK;
}

tac_times_t times_of(tac_event_t *event) {
  tac_times_t times = {.struct_size = sizeof times};
  REQUIRE_OK(wait_for(event));
  REQUIRE_OK(tac_event_get_times(event, &times));
  return times;
}

bool check_ordered(const char *file, int line, const char *name, tac_times_t times,
                   uint64_t before_ns, uint64_t after_ns) {
  if (before_ns <= times.submit_ns && times.submit_ns <= times.start_ns &&
      times.start_ns <= times.end_ns && times.end_ns <= after_ns) {
    return true;
  }
  test_fail(file, line,
            "Expected the times of %s to be in order. In ns from the clock before it:\n"
            "  submit %" PRId64 ", start %" PRId64 ", end %" PRId64 ", clock after %" PRId64
            "; uncertainty %" PRIu64 ", shift %" PRIu64,
            name, (int64_t)(times.submit_ns - before_ns), (int64_t)(times.start_ns - before_ns),
            (int64_t)(times.end_ns - before_ns), (int64_t)(after_ns - before_ns),
            times.uncertainty_ns, times.shift_ns);
  return false;
}
