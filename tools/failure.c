#include "failure.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local char message[8192];

const char *failure_message(void) {
  return message;
}

void failure_set_list(const char *format, va_list arguments) {
  vsnprintf(message, sizeof message, format, arguments);
}

void failure_set(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  failure_set_list(format, arguments);
  va_end(arguments);
}

void die(int exit_code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("tactus: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(exit_code);
}

void *allocated(void *pointer) {
  if (!pointer) die(EXIT_FAILED, "out of memory");
  return pointer;
}

char *text_format_list(const char *format, va_list arguments) {
  char *text = NULL;
  return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = text_format_list(format, arguments);
  va_end(arguments);
  return text;
}
