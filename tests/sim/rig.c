#include "rig.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 60 };

typedef struct isolated_case {
  test_body_t body;
  void *context;
} isolated_case;

// On a thread of its own, a failed REQUIRE ends only the body.
static void *run_body(void *argument) {
  const isolated_case *self = argument;
  self->body(self->context);
  return NULL;
}

bool rig_run_isolated(test_body_t body, void *context) {
  // The child would inherit a failure, and report it as its own.
  REQUIRE(!test_has_failed());
  fflush(NULL);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(HANG_SECONDS);
    pthread_t thread;
    isolated_case isolated = {body, context};
    if (pthread_create(&thread, NULL, run_body, &isolated) != 0) abort();
    pthread_join(thread, NULL);
    CHECK_EQ(sim_misuse_count(), 0);
    exit(test_has_failed());
  }
  int status;
  REQUIRE_EQ(waitpid(child, &status, 0), child);
  if (WIFSIGNALED(status)) {
    printf("The process %s\n", WTERMSIG(status) == SIGALRM ? "hung" : strsignal(WTERMSIG(status)));
  }
  return status == 0;
}

static void run_case(void *body) {
  CHECK(rig_run_isolated((test_body_t)body, NULL));
}

void rig_register(const char *backends, const char *suite, const char *name, test_body_t body) {
  if (strstr(backends, rig_backend())) test_register(suite, name, run_case, (void *)body);
}

void rig_require_ok(const char *file, int line, const char *call, tac_status_t status) {
  if (status == TAC_OK) return;
  test_fail(file, line, "%s gave %s: %s", call, tac_status_name(status), tac_error_message());
  test_end();
}

const char *rig_backend(void) {
  const char *backend = getenv("TACTUS_TEST_BACKEND");
  return backend ? backend : "cuda";
}

bool rig_backend_is(const char *backend) {
  return strcmp(rig_backend(), backend) == 0;
}

const char *rig_selector(void) {
  static _Thread_local char selector[32];
  snprintf(selector, sizeof selector, "%s:*", rig_backend());
  return selector;
}

const char *rig_function(const char *cuda_name, const char *level_zero_name) {
  return rig_backend_is("level_zero") ? level_zero_name : cuda_name;
}

void *rig_driver_function(const char *name) {
  static const char *const libraries[] = {"libamdhip64.so.7", "libcuda.so.1"};
  void *function = NULL;
  for (size_t i = 0; !function && i < sizeof libraries / sizeof *libraries; i++) {
    void *library = dlopen(libraries[i], RTLD_NOW | RTLD_NOLOAD);
    if (library) function = dlsym(library, name);
  }
  REQUIRE(function != NULL);
  return function;
}

sim_device *rig_sim(unsigned index) {
  return sim_device_get(rig_backend_is("level_zero") ? "level_zero" : "cuda", index);
}

const char *rig_unavailable_reason(void) {
  enum { CAPACITY = 16 };
  tac_unavailable_t items[CAPACITY];
  uint32_t count = 0;
  OK(tac_device_list_unavailable(rig_selector(), CAPACITY, sizeof *items, items, &count));
  for (uint32_t i = 0; i < count && i < CAPACITY; i++) {
    if (rig_backend_is(items[i].backend)) return items[i].reason;
  }
  return NULL;
}

rig *rig_open(unsigned index) {
  static rig rigs[2];
  rig *self = &rigs[index];
  tac_device_t *devices[2];
  uint32_t count = 0;
  OK(tac_device_list(rig_selector(), 2, devices, &count));
  if (count != 2) FAIL_CHECK("%u devices: %s", count, rig_unavailable_reason());
  REQUIRE_EQ(count, 2);
  self->sim = rig_sim(index);
  self->device = devices[index];
  OK(tac_kernels_build(self->device, "suite", &self->program));
  OK(tac_kernel_create(self->program, "empty", &self->empty));
  OK(tac_kernel_create(self->program, "store", &self->store));
  OK(tac_kernel_create(self->program, "gate", &self->gate_kernel));
  OK(tac_memory_allocate(self->device, TAC_MEMORY_HOST, sizeof *self->gate, 0,
                         (void **)&self->gate));
  self->queue = rig_create_queue(self, TAC_QUEUE_PROFILING);
  return self;
}

tac_queue_t *rig_create_queue(const rig *self, uint32_t flags) {
  const tac_queue_desc_t desc = {.struct_size = sizeof desc, .flags = flags};
  tac_queue_t *queue = NULL;
  OK(tac_queue_create(self->device, &desc, &queue));
  return queue;
}

void rig_launch(const rig *self, tac_queue_t *queue, tac_event_t **out_event) {
  const tac_launch_t launch = tac_kernels_launch(self->empty, 1, NULL, 0);
  OK(tac_queue_launch(queue, &launch, 0, NULL, out_event));
}

void rig_close_gate(const rig *self, tac_queue_t *queue, tac_event_t **out_event) {
  *self->gate = (kernel_gate){0};
  const tac_arg_t args[] = {tac_kernels_pointer(self->gate), tac_kernels_pointer(NULL),
                            TAC_KERNELS_VALUE(uint32_t, 0)};
  const tac_launch_t launch = tac_kernels_launch(self->gate_kernel, 1, args, 3);
  OK(tac_queue_launch(queue, &launch, 0, NULL, out_event));
  while (!__atomic_load_n(&self->gate->started, __ATOMIC_ACQUIRE)) usleep(50);
}

void rig_open_gate(const rig *self) {
  __atomic_store_n(&self->gate->open, 1, __ATOMIC_RELEASE);
}

tac_times_t rig_take_times(tac_event_t *event, uint64_t before_ns) {
  OK(tac_event_wait(1, &event, TAC_WAIT_FOREVER));
  const uint64_t after_ns = sim_time_now_ns();
  tac_times_t times = {.struct_size = sizeof times};
  OK(tac_event_get_times(event, &times));
  OK(tac_event_release(event));
  CHECK_LE(before_ns, times.submit_ns);
  CHECK_LE(times.submit_ns, times.start_ns);
  CHECK_LE(times.start_ns, times.end_ns);
  CHECK_LE(times.end_ns, after_ns);
  return times;
}

sim_span rig_last_kernel(const rig *self) {
  sim_span span;
  REQUIRE(sim_device_kernel_span(self->sim, sim_device_kernel_count(self->sim) - 1, &span));
  return span;
}
