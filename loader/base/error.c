#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"

enum { SHORT_MESSAGE_BYTES = 512 };

// A message that outgrows `text`, such as a build log, is also kept whole under `long_message`.
static _Thread_local struct {
  int64_t native_code;
  bool is_long;
  char text[SHORT_MESSAGE_BYTES];
} current;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t long_message;
static bool has_key;
static bool logging;

static void initialize(void) {
  has_key = pthread_key_create(&long_message, free) == 0;
  logging = setting_is_on(SETTING_LOG);
}

static bool keep_long_message(const char *format, va_list arguments) {
  char *text = NULL;
  if (!has_key || vasprintf(&text, format, arguments) < 0) return false;
  void *old = pthread_getspecific(long_message);
  bool kept = pthread_setspecific(long_message, text) == 0;
  free(kept ? old : text);
  return kept;
}

tac_status_t error_set(tac_status_t status, int64_t native_code, const char *format, ...) {
  pthread_once(&once, initialize);
  char text[SHORT_MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  va_start(arguments, format);
  current.is_long = length >= SHORT_MESSAGE_BYTES && keep_long_message(format, arguments);
  va_end(arguments);
  memcpy(current.text, text, sizeof text);
  current.native_code = native_code;
  if (status != TAC_NOT_READY) error_log("%s: %s", tac_status_name(status), tac_error_message());
  return status;
}

void error_log(const char *format, ...) {
  pthread_once(&once, initialize);
  if (!logging) return;
  va_list arguments;
  va_start(arguments, format);
  flockfile(stderr);
  (void)fputs("tactus: ", stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
  funlockfile(stderr);
  va_end(arguments);
}

void failure_capture(failure_t *failure, tac_status_t status) {
  *failure = (failure_t){status, current.native_code, strdup(tac_error_message())};
}

tac_status_t failure_raise_set(const failure_t *failure) {
  return error_set(failure->status, failure->native_code, "%s",
                   failure->message ? failure->message : tac_status_name(failure->status));
}

void failure_clear(failure_t *failure) {
  if (failure->status == TAC_OK) return;
  free(failure->message);
  *failure = (failure_t){0};
}

void first_failure_note(first_failure_t *first, tac_status_t status) {
  pthread_mutex_lock(&first->lock);
  if (first->failure.status == TAC_OK) failure_capture(&first->failure, status);
  pthread_mutex_unlock(&first->lock);
}

tac_status_t first_failure_take(first_failure_t *first) {
  pthread_mutex_lock(&first->lock);
  tac_status_t status = failure_raise(&first->failure);
  failure_clear(&first->failure);
  pthread_mutex_unlock(&first->lock);
  return status;
}

const char *tac_error_message(void) {
  // The long one is freed as the thread ends, which may be before the thread's last call.
  const char *whole = current.is_long ? pthread_getspecific(long_message) : NULL;
  return whole ? whole : current.text;
}

int64_t tac_error_native_code(void) {
  return current.native_code;
}

const char *tac_status_name(tac_status_t status) {
#define NAME(status) [status] = #status
  static const char *const names[] = {
      NAME(TAC_OK),
      NAME(TAC_NOT_READY),
      NAME(TAC_ERROR_INVALID_ARGUMENT),
      NAME(TAC_ERROR_INVALID_HANDLE),
      NAME(TAC_ERROR_INVALID_STATE),
      NAME(TAC_ERROR_INVALID_SELECTOR),
      NAME(TAC_ERROR_INVALID_IMAGE),
      NAME(TAC_ERROR_INVALID_LAUNCH),
      NAME(TAC_ERROR_BUILD_FAILED),
      NAME(TAC_ERROR_NOT_FOUND),
      NAME(TAC_ERROR_UNSUPPORTED),
      NAME(TAC_ERROR_UNAVAILABLE),
      NAME(TAC_ERROR_OUT_OF_HOST_MEMORY),
      NAME(TAC_ERROR_OUT_OF_DEVICE_MEMORY),
      NAME(TAC_ERROR_LIMIT),
      NAME(TAC_ERROR_CANCELLED),
      NAME(TAC_ERROR_DEVICE_LOST),
      NAME(TAC_ERROR_DRIVER),
      NAME(TAC_ERROR_FORKED),
  };
#undef NAME
  return (size_t)status < sizeof names / sizeof *names ? names[status] : "an unknown status";
}
