#include "report.h"

#include <ctype.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGE_BYTES 1024

typedef struct logger_t {
  ur_logger_callback_t callback;
  void *user_data;
  ur_logger_level_t level;
} logger_t;

static pthread_mutex_t logger_lock = PTHREAD_MUTEX_INITIALIZER;
static logger_t logger;

static _Thread_local struct {
  char message[MESSAGE_BYTES];
  int32_t native_code;
  bool is_adapter_specific;
} last_error;

// As for the loader's switches: the value's first word decides, whatever is around it.
static bool is_log_wanted(void) {
  static const char *const denials[] = {"", "0", "off", "no", "false"};
  const char *word = secure_getenv("TACTUS_UR_LOG");
  if (!word) return false;
  while (*word && !isalnum((unsigned char)*word)) word++;
  size_t length = 0;
  while (isalnum((unsigned char)word[length])) length++;
  for (size_t i = 0; i < COUNT_OF(denials); i++) {
    if (strlen(denials[i]) == length && strncasecmp(word, denials[i], length) == 0) return false;
  }
  return true;
}

static void log_message(ur_logger_level_t level, const char *message) {
  if (is_log_wanted()) {
    fprintf(stderr, "tactus: %s: %s\n", backend.name, message);
  }
  pthread_mutex_lock(&logger_lock);
  logger_t current = logger;
  pthread_mutex_unlock(&logger_lock);
  if (current.callback && level >= current.level) {
    current.callback(level, message, current.user_data);
  }
}

void report_log(ur_logger_level_t level, const char *format, ...) {
  char message[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  log_message(level, message);
}

void report_cause(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(last_error.message, sizeof last_error.message, format, arguments);
  va_end(arguments);
  last_error.native_code = 0;
  last_error.is_adapter_specific = false;
  log_message(UR_LOGGER_LEVEL_ERROR, last_error.message);
}

// The SYCL runtime's exception has only the code, but it prints warnings.
static void warn_of_first_loss(void) {
  static atomic_flag has_warned = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&has_warned)) return;
  report_log(UR_LOGGER_LEVEL_WARN, "Tactus has lost a device: %s", last_error.message);
}

ur_result_t report_failure(tac_status_t status) {
  int32_t native_code = (int32_t)tac_error_native_code();
  report_cause("%s", tac_error_message());
  last_error.native_code = native_code;
  switch (status) {
  case TAC_ERROR_INVALID_ARGUMENT:
    return UR_RESULT_ERROR_INVALID_VALUE;
  case TAC_ERROR_INVALID_STATE:
    return UR_RESULT_ERROR_INVALID_OPERATION;
  case TAC_ERROR_INVALID_IMAGE:
    return UR_RESULT_ERROR_INVALID_BINARY;
  case TAC_ERROR_INVALID_LAUNCH:
    return UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE;
  case TAC_ERROR_UNSUPPORTED:
    return UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
  case TAC_ERROR_OUT_OF_HOST_MEMORY:
    return UR_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  case TAC_ERROR_OUT_OF_DEVICE_MEMORY:
    return UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  case TAC_ERROR_LIMIT:
    return UR_RESULT_ERROR_OUT_OF_RESOURCES;
  case TAC_ERROR_CANCELLED:
    return UR_RESULT_ERROR_IN_EVENT_LIST_EXEC_STATUS;
  case TAC_ERROR_DEVICE_LOST:
    warn_of_first_loss();
    return UR_RESULT_ERROR_DEVICE_LOST;
  default:
    return report_as_adapter_specific();
  }
}

ur_result_t report_as_adapter_specific(void) {
  last_error.is_adapter_specific = true;
  return UR_RESULT_ERROR_ADAPTER_SPECIFIC;
}

ur_result_t answer_bytes(answer_t answer, const void *value, size_t bytes) {
  if (answer.value) {
    if (answer.capacity < bytes) {
      return FAIL(INVALID_SIZE, "the answer takes %zu bytes, and has %zu", bytes, answer.capacity);
    }
    if (bytes) memcpy(answer.value, value, bytes);
  }
  if (answer.bytes) *answer.bytes = bytes;
  return UR_RESULT_SUCCESS;
}

ur_result_t answer_string(answer_t answer, const char *text) {
  return answer_bytes(answer, text, strlen(text) + 1);
}

ur_result_t answer_sizes(answer_t answer, const uint32_t sizes[3]) {
  size_t wide[] = {sizes[0], sizes[1], sizes[2]};
  return answer_bytes(answer, wide, sizeof wide);
}

// The SYCL runtime takes this call's result for that of the failed one: after a success here it
// would drop a failed copy without a word.
ur_result_t urAdapterGetLastError(UNUSED ur_adapter_handle_t adapter, const char **out_message,
                                  int32_t *out_code) {
  *out_message = last_error.message;
  *out_code = last_error.native_code;
  return last_error.is_adapter_specific ? UR_RESULT_ERROR_ADAPTER_SPECIFIC : UR_RESULT_SUCCESS;
}

ur_result_t urAdapterSetLoggerCallback(UNUSED ur_adapter_handle_t adapter,
                                       ur_logger_callback_t callback, void *user_data,
                                       ur_logger_level_t level) {
  pthread_mutex_lock(&logger_lock);
  logger = (logger_t){callback, user_data, level};
  pthread_mutex_unlock(&logger_lock);
  return UR_RESULT_SUCCESS;
}

ur_result_t urAdapterSetLoggerCallbackLevel(UNUSED ur_adapter_handle_t adapter,
                                            ur_logger_level_t level) {
  pthread_mutex_lock(&logger_lock);
  logger.level = level;
  pthread_mutex_unlock(&logger_lock);
  return UR_RESULT_SUCCESS;
}
