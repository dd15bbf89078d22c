#include "session.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "writer.h"

static struct session {
  pthread_mutex_t lock;  // Held to open it.
  atomic_bool is_open;
  trace_writer_t *writer;
  char *path;
  char problem[PATH_MAX + 256];
  atomic_bool has_told;
} session = {.lock = PTHREAD_MUTEX_INITIALIZER};

// No call is left to return the failure from, and a trace that silently stops would mislead.
static void report_failure(int error) {
  trace_file_warn(session.path, error);
}

void session_flush(void) {
  if (session.is_open && session.writer) trace_writer_flush(session.writer);
}

// What is unwritten is the parent's to write, and the writer's thread is not here.
static void forget_in_child(void) {
  session = (struct session){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void watch_process(void) {
  pthread_atfork(NULL, NULL, forget_in_child);
  // The writer lives on, for what later exit handlers do.
  if (atexit(session_flush) != 0) report_failure(ENOMEM);
}

static void open_file(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  span_t setting = setting_get(SETTING_TRACE);
  char *pattern = strndup(setting.text, setting.length);
  char process[16];
  snprintf(process, sizeof process, "%d", getpid());
  session.path = pattern ? trace_path_expand(pattern, process) : NULL;
  session.writer = session.path ? trace_writer_open(session.path, report_failure) : NULL;
  if (session.writer) {
    pthread_once(&once, watch_process);
  } else if (trace_file_lacks_room(errno)) {
    report_failure(errno);
  } else {
    snprintf(session.problem, sizeof session.problem, "cannot write the trace '%s': %s",
             session.path ? session.path : "", trace_file_explain(errno));
  }
  free(pattern);
}

bool session_open(const char **out_problem) {
  if (!session.is_open) {
    pthread_mutex_lock(&session.lock);
    if (!session.is_open && setting_is_on(SETTING_TRACE)) open_file();
    session.is_open = true;
    pthread_mutex_unlock(&session.lock);
  }
  *out_problem = *session.problem ? session.problem : NULL;
  return session.writer;
}

bool session_start(void) {
  const char *problem = NULL;
  bool is_open = session_open(&problem);
  if (problem && !atomic_exchange(&session.has_told, true))
    fprintf(stderr, "tactus: %s\n", problem);
  return is_open;
}

void session_add(trace_item_t item) {
  if (session_start()) trace_writer_add(session.writer, item);
}
