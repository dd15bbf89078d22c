#include "engine/observer.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/settings.h"
#include "engine/progress.h"

struct tac_observer {
  handle_t handle;
  tac_observer_function_t function;
  void *user_data;
  tac_observer_t *next;
};

atomic_bool observer_exists;

// Guards the list, and is held while they are called. No other lock is taken under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tac_observer_t *observers;

OUT_OF_LINE void observer_report(tac_event_t *event) {
  event->report.result =
      event->failure.status != TAC_OK ? event->failure.status : event->times_failure.status;
  pthread_mutex_lock(&lock);
  for (const tac_observer_t *observer = observers; observer; observer = observer->next) {
    observer->function(&event->report, observer->user_data);
  }
  pthread_mutex_unlock(&lock);
}

void observer_flush_all(void) {
  if (!observer_exists || process_is_exiting()) return;
  for (lane_t *lane = lane_first_of_all(); lane; lane = lane->next_of_all) {
    progress_poll(lane);
    progress_settle_lane(lane, SETTLE_ALL);
  }
}

tac_status_t tac_observer_create(tac_observer_function_t function, void *user_data,
                                 tac_observer_t **out_observer) {
  TRY(process_check());
  CHECK_POINTER(function);
  CHECK_POINTER(out_observer);
  tac_observer_t *observer = malloc(sizeof *observer);
  if (!observer) return OUT_OF_MEMORY("an observer");
  handle_init(&observer->handle, HANDLE_OBSERVER, REF_USER);
  observer->function = function;
  observer->user_data = user_data;
  pthread_mutex_lock(&lock);
  observer->next = observers;
  observers = observer;
  observer_exists = true;
  pthread_mutex_unlock(&lock);
  *out_observer = observer;
  return TAC_OK;
}

tac_status_t tac_observer_flush(tac_observer_t *observer) {
  TRY(handle_check(observer, HANDLE_OBSERVER));
  observer_flush_all();
  return TAC_OK;
}

tac_status_t tac_observer_release(tac_observer_t *observer) {
  if (!observer) return TAC_OK;
  TRY(tac_observer_flush(observer));
  pthread_mutex_lock(&lock);
  tac_observer_t **link = &observers;
  while (*link != observer) link = &(*link)->next;
  *link = observer->next;
  observer_exists = observers != NULL;
  pthread_mutex_unlock(&lock);
  free(observer);
  return TAC_OK;
}

// The module's one export returns NULL, or why it cannot trace.
static tac_status_t load_trace_module(span_t file) {
  char path[PATH_MAX + 32];
  (void)snprintf(path, sizeof path, "%s/libtactus_trace.so", process_loader_folder());
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const char *(*start)(const char *path) = module ? dlsym(module, "tac_trace_start") : NULL;
  if (!start) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                SETTING_TRACE " is set, but the trace module did not load: %s", dlerror());
  }
  (void)snprintf(path, sizeof path, "%.*s", (int)MIN(file.length, PATH_MAX), file.text);
  const char *problem = start(path);
  return problem ? FAIL(TAC_ERROR_INVALID_ARGUMENT, SETTING_TRACE ": %s", problem) : TAC_OK;
}

static failure_t trace_failure;

static void start_trace(void) {
  if (!setting_is_on(SETTING_TRACE)) return;
  tac_status_t status = load_trace_module(setting_get(SETTING_TRACE));
  if (status != TAC_OK) failure_capture(&trace_failure, status);
}

tac_status_t observer_start_trace(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_trace);
  return failure_raise(&trace_failure);
}
