// How the command's functions fail: they return false, and leave the cause here for whoever
// reports it.
//
//   return TRY(tac_queue_launch(...)) && TRY(tac_queue_finish(queue));
#ifndef TACTUS_TOOLS_FAILURE_H_
#define TACTUS_TOOLS_FAILURE_H_

#include <stdarg.h>
#include <tactus/tactus.h>

// The exit codes of every subcommand.
enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

// The calling thread's last failure.
const char *failure_message(void);

__attribute__((format(printf, 1, 0))) void failure_set_list(const char *format, va_list arguments);
__attribute__((format(printf, 1, 2))) void failure_set(const char *format, ...);

#define FAIL(...) (failure_set(__VA_ARGS__), false)

static inline bool TRY(tac_status_t status) {
  return status == TAC_OK || FAIL("%s: %s", tac_status_name(status), tac_error_message());
}

// Prints "tactus: " and the message on standard error, and ends the process.
__attribute__((format(printf, 2, 3))) _Noreturn void die(int exit_code, const char *format, ...);

// Returns `pointer`, the result of an allocation; ends the process if it is NULL.
__attribute__((returns_nonnull)) void *allocated(void *pointer);

// Formats into new memory, which the caller frees.
__attribute__((format(printf, 1, 0))) char *text_format_list(const char *format, va_list arguments);
__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);

#endif  // TACTUS_TOOLS_FAILURE_H_
