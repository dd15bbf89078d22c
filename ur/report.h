// What an entry point hands back: failures with their causes, and the answers to queries.
#ifndef TACTUS_UR_REPORT_H_
#define TACTUS_UR_REPORT_H_

#include "backend.h"

#define RETURN_IF_FAILED(call)                        \
  do {                                                \
    ur_result_t result_ = (call);                     \
    if (result_ != UR_RESULT_SUCCESS) return result_; \
  } while (0)

// Sends a message to the client's logger, and to stderr under TACTUS_UR_LOG.
__attribute__((format(printf, 2, 3))) void report_log(ur_logger_level_t level, const char *format,
                                                      ...);

// Logs the cause of a failure and keeps it for urAdapterGetLastError.
__attribute__((format(printf, 1, 2))) void report_cause(const char *format, ...);

// Reports the cause and yields UR_RESULT_ERROR_<code>.
#define FAIL(code, ...) (report_cause(__VA_ARGS__), (ur_result_t)UR_RESULT_ERROR_##code)
#define OUT_OF_MEMORY(what) FAIL(OUT_OF_HOST_MEMORY, "out of host memory for %s", what)
// For a query of the calling entry point that has no answer.
#define REFUSE_QUERY(query) \
  FAIL(UNSUPPORTED_ENUMERATION, "%s has no answer to the query %d", __func__, (int)(query))

// Reports the thread's last Tactus error, and gives the result that stands for `status`.
ur_result_t report_failure(tac_status_t status);

// Yields the result which has the client fetch the cause that was just reported.
ur_result_t report_as_adapter_specific(void);

static inline ur_result_t from_tactus(tac_status_t status) {
  if (status == TAC_OK) return UR_RESULT_SUCCESS;
  ur_result_t result = report_failure(status);
  if (result == UR_RESULT_SUCCESS) __builtin_unreachable();
  return result;
}

// The same, for a call that has a result of its own for the status `special`.
static inline ur_result_t from_tactus_or(tac_status_t status, tac_status_t special,
                                         ur_result_t special_result) {
  ur_result_t result = from_tactus(status);
  return status == special ? special_result : result;
}

// Where the answer to a query goes: the last three parameters of every ur*GetInfo.
typedef struct answer_t {
  size_t capacity;
  void *value;
  size_t *bytes;
} answer_t;

ur_result_t answer_bytes(answer_t answer, const void *value, size_t bytes);
ur_result_t answer_string(answer_t answer, const char *text);
// As size_t[3].
ur_result_t answer_sizes(answer_t answer, const uint32_t sizes[3]);

#define ANSWER(answer, type, value) answer_bytes(answer, (__typeof__(type)[]){value}, sizeof(type))

#endif  // TACTUS_UR_REPORT_H_
