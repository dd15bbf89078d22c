// The calling thread's error message, and TACTUS_LOG.
#ifndef TACTUS_LOADER_BASE_ERROR_H_
#define TACTUS_LOADER_BASE_ERROR_H_

#include <pthread.h>
#include <tactus/tactus.h>

#include "base/macros.h"

// Sets the thread's message, logs it, and returns `status`. An argument may be the old message.
__attribute__((cold, format(printf, 3, 4))) tac_status_t error_set(tac_status_t status,
                                                                   int64_t native_code,
                                                                   const char *format, ...);

// Writes a line to standard error if TACTUS_LOG asks for it.
__attribute__((format(printf, 1, 2))) void error_log(const char *format, ...);

#define FAIL(status, ...) ((void)error_set(status, 0, __VA_ARGS__), status)
#define OUT_OF_MEMORY(what) FAIL(TAC_ERROR_OUT_OF_HOST_MEMORY, "out of host memory for %s", what)

// Returns from the calling function unless `call` succeeds.
#define TRY(call)                                  \
  do {                                             \
    tac_status_t tried_ = (call);                  \
    if (UNLIKELY(tried_ != TAC_OK)) return tried_; \
  } while (0)

// A failure kept for whoever asks later, on any thread.
typedef struct {
  tac_status_t status;
  int64_t native_code;
  char *message;  // Owned. NULL if there was no memory for it.
} failure_t;

// Keeps `status` and the thread's current message in an empty `failure`.
__attribute__((cold, noinline)) void failure_capture(failure_t *failure, tac_status_t status);
// Makes it the thread's error and returns its status; TAC_OK for an empty one.
__attribute__((cold, noinline)) tac_status_t failure_raise_set(const failure_t *failure);
static inline tac_status_t failure_raise(const failure_t *failure) {
  return failure->status == TAC_OK ? TAC_OK : failure_raise_set(failure);
}
OUT_OF_LINE void failure_clear(failure_t *failure);

// The first failure of several threads. Zeroed, it is empty.
typedef struct {
  pthread_mutex_t lock;
  failure_t failure;
} first_failure_t;

// As failure_capture, unless it has one.
OUT_OF_LINE void first_failure_note(first_failure_t *first, tac_status_t status);
// As failure_raise, and empties it.
tac_status_t first_failure_take(first_failure_t *first);

#endif  // TACTUS_LOADER_BASE_ERROR_H_
