#include "demangle.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/span.h"

// The C++ ABI's demangler, from the C++ runtime library.
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

enum { ROUGH_ARGUMENTS = 8 };

static const char *after(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

char *demangle(const char *symbol) {
  if (!after(symbol, "_Z")) return strdup(symbol);
  char *text = __cxa_demangle(symbol, NULL, NULL, NULL);
  // SYCL makes a kernel's twin by adding this to its mangled name.
  const char *twin = text ? NULL : strstr(symbol, "_with_offset");
  char *stem = twin ? strndup(symbol, (size_t)(twin - symbol)) : NULL;
  if (stem) text = __cxa_demangle(stem, NULL, NULL, NULL);
  free(stem);
  if (!text) return strdup(symbol);
  // SYCL names a kernel after the typeinfo name of a class.
  const char *type = after(text, "typeinfo name for ");
  if (type) memmove(text, type, strlen(type) + 1);
  return text;
}

// Reads the identifier at *at, which is its length and then its letters, if there is one.
static bool take_identifier(const char **at, span_t *out_identifier) {
  if (**at < '1' || **at > '9') return false;
  char *letters = NULL;
  size_t length = strtoul(*at, &letters, 10);
  if (strnlen(letters, length) < length) return false;
  *out_identifier = (span_t){letters, length};
  *at = letters + length;
  return true;
}

// Steps over one code, with any number in it that is not an identifier's length.
static const char *skip_code(const char *at) {
  static const char digits[] = "0123456789";
  if (*at == 'S' || *at == 'T' || *at == 'A') {
    size_t length = strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (length <= 2 && at[1 + length] == '_') return at + length + 2;
  }
  size_t letters = *at == 'L' && islower((unsigned char)at[1]) ? 2 : 1;
  const char *end = at + letters + strspn(at + letters, digits);
  bool is_value = letters == 2 || (*end == 'E' && *at != 'N') || (*end == '_' && *at == 'E');
  return is_value ? end : at + 1;
}

// Prints the identifier at `at`, and in a nested name those that follow it. Returns their end.
static const char *print_scopes(FILE *text, const char *at) {
  const char *separator = "";
  bool is_nested = strchr("NK_", at[-1]);
  for (span_t name; (is_nested || !*separator) && take_identifier(&at, &name); separator = "::") {
    if (after(name.text, "_GLOBAL__N")) name = span_of("(anonymous namespace)");
    fprintf(text, "%s%.*s", separator, (int)name.length, name.text);
  }
  return at;
}

// What a function holds: a class, where its name comes at once, or else presumably a lambda.
static const char *print_local_type(FILE *text, const char *at) {
  fputs("::", text);
  if (at[0] == 'E' && isdigit((unsigned char)at[1])) return print_scopes(text, at + 1);
  fputs("{lambda()}", text);
  return at;
}

// Of the rest, a function that has a type in it says most. Only where there is none do the other
// names count.
static int print_arguments(FILE *text, const char *at, bool only_functions) {
  int count = 0;
  while (*at && count < ROUGH_ARGUMENTS) {
    bool is_function = *at == 'Z';
    const char *name = is_function ? at + strspn(at, "ZNKL") : at;
    span_t first;
    const char *end = name;
    if (!take_identifier(&end, &first)) {
      at = skip_code(at);
    } else if (is_function == only_functions) {
      fputs(count++ ? ", " : "<", text);
      at = print_scopes(text, name);
      if (is_function) at = print_local_type(text, at);
    } else {
      at = end;
    }
  }
  return count;
}

char *demangle_roughly(const char *symbol) {
  const char *at = after(symbol, "_ZTS") ? symbol + 4 : after(symbol, "_Z");
  if (at) at += strspn(at, "ZNKL");
  const char *end = at;
  span_t first;
  if (!at || !take_identifier(&end, &first)) return strdup(symbol);
  char *name = NULL;
  size_t length = 0;
  FILE *text = open_memstream(&name, &length);
  if (!text) return NULL;
  at = print_scopes(text, at);
  if (print_arguments(text, at, true) || print_arguments(text, at, false)) fputc('>', text);
  if (fclose(text) == 0) return name;
  free(name);
  return NULL;
}
