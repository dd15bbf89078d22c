// A demangled name is read as text: scopes joined by "::", each a word, a lambda or an operator,
// with <arguments> and (parameters) after it. Any other text comes out as it is, cut to length.
#include "short_name.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/span.h"

enum { DEEPEST = 4, DETAILED_ATTEMPT = 1 };

// ---- Reading ----

static bool starts_with(span_t span, const char *prefix) {
  return span.length >= strlen(prefix) && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

static span_t from(span_t span, size_t offset) {
  if (offset > span.length) offset = span.length;
  return (span_t){span.text + offset, span.length - offset};
}

// Where `mark` first stands outside all brackets, or the length.
static size_t find(span_t span, const char *mark) {
  size_t depth = 0;
  for (size_t i = 0; i < span.length; i++) {
    char letter = span.text[i];
    if (depth == 0 && letter == *mark && starts_with(from(span, i), mark)) return i;
    if (strchr("<({[", letter)) depth++;
    if (strchr(">)}]", letter) && depth > 0) depth--;
  }
  return span.length;
}

// Takes what comes before `separator` off the front.
static span_t take(span_t *rest, const char *separator) {
  span_t first = {rest->text, find(*rest, separator)};
  *rest = from(*rest, first.length + strlen(separator));
  return first;
}

// What is between the first such pair of brackets.
static span_t inside(span_t span, const char *open, const char *close) {
  take(&span, open);
  span = take(&span, close);
  while (span.length && span.text[span.length - 1] == ' ') span.length--;
  return span;
}

static span_t word_of(span_t scope) {
  span_t word = take(&scope, "<");
  word = take(&word, "(");
  return take(&word, "[");
}

static span_t last_scope(span_t name) {
  span_t scope = name;
  while (name.length) scope = take(&name, "::");
  return scope;
}

static bool is_lambda(span_t scope) {
  return starts_with(scope, "{lambda");
}

// These say nothing that the lambda or the name beside them does not.
static bool is_filler(span_t scope) {
  return starts_with(scope, "operator()") || starts_with(scope, "(anonymous namespace)");
}

// Only a function template has one.
static span_t without_return_type(span_t name) {
  size_t blank = find(name, " ");
  span_t rest = from(name, blank + 1);
  bool has_one = blank < find(name, "(") && find(rest, "<") < rest.length;
  return has_one ? rest : name;
}

// ---- Kernels that a library makes of its user's ----

static bool is_of_sycl_library(span_t name) {
  return starts_with(name, "sycl::") || starts_with(name, "oneapi::dpl::");
}

static bool is_users(span_t type) {
  static const char *const built_in[] = {"bool",     "char",   "short",    "int",  "long",
                                         "float",    "double", "void",     "true", "false",
                                         "unsigned", "signed", "_Float16", "half", "__int128"};
  if (starts_with(type, "(anonymous namespace)")) return true;
  if (is_of_sycl_library(type) || starts_with(type, "std::")) return false;
  size_t length = 0;
  while (length < type.length &&
         (isalnum((unsigned char)type.text[length]) || type.text[length] == '_')) {
    length++;
  }
  for (size_t i = 0; i < sizeof built_in / sizeof *built_in; i++) {
    if (strlen(built_in[i]) == length && starts_with(type, built_in[i])) return false;
  }
  return length > 0 && !isdigit((unsigned char)*type.text);
}

// NOLINTBEGIN(misc-no-recursion): no deeper than DEEPEST.

// The first of the user's types among the template arguments that are nested so deep.
static bool find_users_type(span_t name, int depth, span_t *out_type) {
  while (name.length) {
    span_t arguments = inside(take(&name, "::"), "<", ">");
    while (arguments.length) {
      *out_type = take(&arguments, ", ");
      if (depth ? find_users_type(*out_type, depth - 1, out_type) : is_users(*out_type))
        return true;
    }
  }
  return false;
}

// What the library's kernel does for the user's: "" if it only wraps it.
static span_t role_of(span_t name) {
  span_t role = {"", 0};
  while (name.length) {
    span_t scope = take(&name, "::");
    if (is_lambda(scope) || is_filler(scope)) break;
    role = word_of(scope);
    if (starts_with(role, "redu") || starts_with(role, "NDRangeReduction")) {
      return span_of("reduction");
    }
    if (role.length < scope.length) break;
  }
  while (starts_with(role, "_")) role = from(role, 1);
  return role;
}

static bool only_wraps(span_t role) {
  return starts_with(role, "RoundedRangeKernel") || starts_with(role, "pf_kernel_wrapper");
}

// ---- Printing ----

// Keeps one byte more than a name may have, which shows that it does not fit.
typedef struct {
  char text[SHORT_NAME_BYTES + 2];
  size_t length;
} line_t;

static void add_span(line_t *line, span_t span) {
  size_t room = sizeof line->text - 1 - line->length;
  size_t length = span.length < room ? span.length : room;
  memcpy(line->text + line->length, span.text, length);
  line->length += length;
}

static void add(line_t *line, const char *text) {
  add_span(line, span_of(text));
}

static void add_name(line_t *line, span_t name, int depth, bool is_qualified);

static void add_list(line_t *line, span_t list, int depth) {
  while (list.length && line->length <= SHORT_NAME_BYTES) {
    span_t item = take(&list, ", ");
    // An enumerator comes as "(type)3".
    if (starts_with(item, "(") && isdigit((unsigned char)item.text[item.length - 1])) {
      item = from(item, inside(item, "(", ")").length + 2);
    }
    add_name(line, item, depth, false);
    if (list.length) add(line, ", ");
  }
}

static void add_scope(line_t *line, span_t scope, int depth, bool is_last) {
  span_t word = word_of(scope);
  span_t rest = from(scope, word.length);
  if (starts_with(word, "__sycl_kernel_")) word = from(word, strlen("__sycl_kernel_"));
  add_span(line, word.length ? word : scope);
  if (!word.length || !starts_with(rest, "<") || (depth == 0 && !is_last)) return;
  add(line, "<");
  if (depth > 0) add_list(line, inside(rest, "<", ">"), depth - 1);
  add(line, depth > 0 ? ">" : "...>");
  rest = from(rest, 1);
  take(&rest, ">");
  if (!starts_with(rest, "(")) add_span(line, rest);  // Such as the star of a pointer.
}

// "#2.3" is the third lambda within the function's second. A last ".1" is left out.
static void add_lambdas(line_t *line, span_t scopes) {
  add(line, "lambda");
  size_t needed = 0;
  while (scopes.length) {
    span_t scope = take(&scopes, "::");
    if (!is_lambda(scope)) continue;
    span_t number = inside(scope, "{", "}");
    take(&number, "#");
    if (!number.length) return;
    add(line, needed ? "." : "#");
    add_span(line, number);
    if (!needed || number.length != 1 || *number.text != '1') needed = line->length;
  }
  line->length = needed;
}

// Unqualified, it keeps only the last scope that has a name.
static void add_name(line_t *line, span_t name, int depth, bool is_qualified) {
  span_t named = {"", 0};
  span_t lambdas = {"", 0};
  for (span_t rest = name; rest.length;) {
    span_t from_here = rest;
    span_t scope = take(&rest, "::");
    if (is_lambda(scope) && !lambdas.length) lambdas = from_here;
    if (is_lambda(scope) || is_filler(scope)) continue;
    if (is_qualified && named.length) {
      add_scope(line, named, depth, false);
      add(line, "::");
    }
    named = scope;
    lambdas.length = 0;
  }
  add_scope(line, named, depth, !lambdas.length);
  if (named.length && lambdas.length) add(line, "::");
  if (lambdas.length) add_lambdas(line, lambdas);
}

// NOLINTEND(misc-no-recursion)

// The fullest form of the name that has room for `suffix`, or else its beginning.
static short_name_t fit(span_t name, const line_t *suffix) {
  size_t room = SHORT_NAME_BYTES - suffix->length;
  line_t line = {0};
  add_name(&line, name, DEEPEST, true);
  for (int depth = DEEPEST; depth > 0 && line.length > room; depth--) {
    line.length = 0;
    add_name(&line, name, depth, false);
  }
  if (line.length == 0) add_span(&line, name);
  if (line.length > room) {
    line.length = room - strlen("...");
    while (line.length && (line.text[line.length] & 0xC0) == 0x80) line.length--;  // UTF-8.
    add(&line, "...");
  }
  add_span(&line, (span_t){suffix->text, suffix->length});
  short_name_t result = {{0}};
  memcpy(result.text, line.text, line.length);
  return result;
}

short_name_t short_name(const char *full_name, unsigned attempt) {
  span_t name = without_return_type(span_of(full_name));
  span_t role = {"", 0};
  for (int depth = 0; depth < DEEPEST && is_of_sycl_library(name); depth++) {
    span_t type;
    if (!find_users_type(name, depth, &type)) continue;
    role = role_of(name);
    name = type;
  }
  if (is_of_sycl_library(name) && only_wraps(role_of(name))) {  // Round one of the library's own.
    role = role_of(name);
    for (span_t arguments = inside(name, "<", ">"); arguments.length;)
      name = take(&arguments, ", ");
  }

  line_t suffix = {0};
  span_t parameters = inside(last_scope(name), "(", ")");
  if (role.length && (attempt == DETAILED_ATTEMPT || !only_wraps(role))) {
    add(&suffix, " (");
    add_span(&suffix, role);
    add(&suffix, ")");
  } else if (attempt == DETAILED_ATTEMPT && parameters.length) {
    add(&suffix, "(");
    add_list(&suffix, parameters, 1);
    add(&suffix, ")");
  }
  if (suffix.length > SHORT_NAME_BYTES / 2) suffix.length = 0;
  if (attempt > DETAILED_ATTEMPT) {
    char number[16];
    snprintf(number, sizeof number, " #%u", attempt);
    add(&suffix, number);
  }
  return fit(name, &suffix);
}
