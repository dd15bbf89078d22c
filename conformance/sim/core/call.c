// Call counts, held calls, injected faults and the misuse log.
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

enum { MISUSES_KEPT = 16, TEXT_SIZE = 256 };

static const char *_Atomic held_name;
static atomic_uint held_count;

// Guards everything below, except that `fault_armed` may be read without it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sim_function *functions;  // those that have been called
static atomic_bool fault_armed;
static struct {
  char name[TEXT_SIZE];  // empty: any function
  uint64_t skip, count;
  int native_code;
  const char *last_failed;
} fault;
static uint64_t misuse_count;
static char misuses[MISUSES_KEPT][TEXT_SIZE];

static _Thread_local struct {
  const char *function;
  uint64_t call_count, blocking_count;
  bool counted_as_blocking;
  const char *delayed_name;
  uint64_t delay_ns;
} this_thread;

__attribute__((constructor)) static void arm_fault_from_environment(void) {
  const char *name = getenv("TACTUS_SIM_FAIL");
  if (name && *name) sim_fault_arm(name, 0, SIM_FAULT_FOREVER, SIM_FAULT_DEFAULT);
}

// Whether `name` is `wanted`, or a version of it such as cuMemAlloc_v2.
static bool is_named(const char *name, const char *wanted) {
  const size_t length = strlen(wanted);
  return strncmp(name, wanted, length) == 0 && (name[length] == '\0' || name[length] == '_');
}

static int take_fault(const char *name) {
  int code = 0;
  pthread_mutex_lock(&lock);
  if (fault_armed && (!fault.name[0] || is_named(name, fault.name))) {
    if (fault.skip > 0) {
      fault.skip--;
    } else {
      code = fault.native_code;
      fault.last_failed = name;
      fault_armed = --fault.count > 0;
    }
  }
  pthread_mutex_unlock(&lock);
  return code;
}

static bool is_held(const sim_function *function) {
  const char *name = atomic_load_explicit(&held_name, memory_order_relaxed);
  return name && is_named(function->name, name);
}

void sim_call_hold(const char *name) {
  held_name = name;
}

unsigned sim_call_held_count(void) {
  return held_count;
}

void sim_thread_delay_calls(const char *name, uint64_t delay_ns) {
  this_thread.delayed_name = name;
  this_thread.delay_ns = delay_ns;
}

int sim_call_begin(sim_function *function) {
  if (this_thread.delayed_name && is_named(function->name, this_thread.delayed_name)) {
    sim_time_advance(this_thread.delay_ns);
  }
  if (is_held(function)) {
    held_count++;
    while (is_held(function)) usleep(100);
    held_count--;
  }
  if (atomic_fetch_add_explicit(&function->call_count, 1, memory_order_relaxed) == 0) {
    pthread_mutex_lock(&lock);
    function->next = functions;
    functions = function;
    pthread_mutex_unlock(&lock);
  }
  this_thread.function = function->name;
  this_thread.call_count++;
  this_thread.counted_as_blocking = false;
  return atomic_load_explicit(&fault_armed, memory_order_relaxed) ? take_fault(function->name) : 0;
}

void sim_call_blocks(void) {
  if (!this_thread.counted_as_blocking) this_thread.blocking_count++;
  this_thread.counted_as_blocking = true;
}

uint64_t sim_call_count(const char *name) {
  uint64_t count = 0;
  pthread_mutex_lock(&lock);
  for (const sim_function *function = functions; function; function = function->next) {
    if (!name || is_named(function->name, name)) count += function->call_count;
  }
  pthread_mutex_unlock(&lock);
  return count;
}

const char *sim_call_name(size_t index) {
  pthread_mutex_lock(&lock);
  const sim_function *function = functions;
  for (; function && index > 0; index--) function = function->next;
  pthread_mutex_unlock(&lock);
  return function ? function->name : NULL;
}

uint64_t sim_thread_call_count(void) {
  return this_thread.call_count;
}

uint64_t sim_thread_blocking_count(void) {
  return this_thread.blocking_count;
}

void sim_fault_arm(const char *name, uint64_t skip, uint64_t count, int native_code) {
  pthread_mutex_lock(&lock);
  (void)snprintf(fault.name, sizeof fault.name, "%s", name ? name : "");
  fault.skip = skip;
  fault.count = count;
  fault.native_code = native_code;
  fault.last_failed = NULL;
  fault_armed = count > 0;
  pthread_mutex_unlock(&lock);
}

const char *sim_fault_disarm(void) {
  pthread_mutex_lock(&lock);
  fault_armed = false;
  const char *name = fault.last_failed;
  pthread_mutex_unlock(&lock);
  return name;
}

void sim_misuse(const char *format, ...) {
  char detail[TEXT_SIZE - 64];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(detail, sizeof detail, format, arguments);
  va_end(arguments);
  const char *function = this_thread.function ? this_thread.function : "on the device";
  (void)fprintf(stderr, "sim: misuse: %s: %s\n", function, detail);

  pthread_mutex_lock(&lock);
  if (misuse_count < MISUSES_KEPT) {
    (void)snprintf(misuses[misuse_count], TEXT_SIZE, "%.60s: %s", function, detail);
  }
  misuse_count++;
  pthread_mutex_unlock(&lock);
}

uint64_t sim_misuse_count(void) {
  pthread_mutex_lock(&lock);
  const uint64_t count = misuse_count;
  pthread_mutex_unlock(&lock);
  return count;
}

const char *sim_misuse_text(uint64_t index) {
  return index < MISUSES_KEPT && index < sim_misuse_count() ? misuses[index] : NULL;
}

static atomic_bool is_capturing;

void sim_capture_begin(void) {
  is_capturing = true;
}

bool sim_capture_has_begun(void) {
  return is_capturing;
}
