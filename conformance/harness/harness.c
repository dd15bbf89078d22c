#include "harness.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "shim.h"

enum { MESSAGE_SIZE = 8192 };

// Where test_end() jumps to. Set only on the thread that runs the case, while it does.
static _Thread_local jmp_buf *case_exit;
static atomic_bool case_failed;
static void (*case_clean_up)(void);
static void (*run_clean_up)(void);

void test_set_clean_up(void (*after_case)(void), void (*after_run)(void)) {
  case_clean_up = after_case;
  run_clean_up = after_run;
}

int test_main(int argc, char **argv) {
  int status = shim_run_cases(argc, argv);
  if (status != 0 || !run_clean_up) return status;
  run_clean_up();
  return case_failed;
}

void harness_run_body(test_body_t body, void *context) {
  jmp_buf exit_point;
  case_failed = false;
  case_exit = &exit_point;
  if (setjmp(exit_point) == 0) body(context);
  case_exit = NULL;
  if (case_clean_up) case_clean_up();
}

void test_end(void) {
  if (case_exit) longjmp(*case_exit, 1);
  pthread_exit(NULL);
}

bool test_has_failed(void) {
  return case_failed;
}

void test_fail(const char *file, int line, const char *format, ...) {
  char message[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  case_failed = true;
  shim_report_failure(file, line, message);
}

void test_skip(const char *file, int line, const char *format, ...) {
  char reason[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  shim_report_skip(file, line, reason);
  test_end();
}

bool test_check(const char *file, int line, const char *expression, bool held) {
  if (!held) test_fail(file, line, "Expected %s", expression);
  return held;
}

static const char *sign(test_integer_t value) {
  return value < 0 ? "-" : "";
}

static uintmax_t magnitude(test_integer_t value) {
  return (uintmax_t)(value < 0 ? -value : value);
}

bool test_check_integers(const char *file, int line, const char *expression,
                         test_relation_t relation, test_integer_t left, test_integer_t right) {
  const bool holds[] = {[TEST_EQ] = left == right,
                        [TEST_NE] = left != right,
                        [TEST_LE] = left <= right,
                        [TEST_LT] = left < right};
  if (holds[relation]) return true;
  test_fail(file, line, "Expected %s\n   left: %s%ju\n  right: %s%ju", expression, sign(left),
            magnitude(left), sign(right), magnitude(right));
  return false;
}

static const char *printable(const char *text) {
  return text ? text : "(NULL)";
}

bool test_check_str_eq(const char *file, int line, const char *expression, const char *text,
                       const char *expected) {
  if (text && expected && strcmp(text, expected) == 0) return true;
  test_fail(file, line, "Expected %s to be \"%s\"\n  it is: \"%s\"", expression,
            printable(expected), printable(text));
  return false;
}

bool test_check_str_contains(const char *file, int line, const char *expression, const char *text,
                             const char *part) {
  if (text && part && strstr(text, part)) return true;
  test_fail(file, line, "Expected %s to contain \"%s\"\n  it is: \"%s\"", expression,
            printable(part), printable(text));
  return false;
}
