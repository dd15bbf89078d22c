#include "base/span.h"

#include <string.h>

span_t span_of(const char *text) {
  return (span_t){text, strlen(text)};
}

span_t span_shrink(span_t span, size_t front, size_t back) {
  return (span_t){span.text + front, span.length - front - back};
}

int span_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

bool span_starts_with(span_t span, const char *prefix) {
  for (size_t i = 0; prefix[i]; i++) {
    if (i == span.length || span_lower(span.text[i]) != span_lower(prefix[i])) return false;
  }
  return true;
}

bool span_ends_with(span_t span, const char *suffix) {
  size_t size = strlen(suffix);
  return size <= span.length && span_starts_with(span_shrink(span, span.length - size, 0), suffix);
}

bool span_is(span_t span, const char *word) {
  return span.length == strlen(word) && span_starts_with(span, word);
}

span_t span_trim(span_t span) {
  static const char blanks[] = " \t\r\n\v\f";
  while (span.length && strchr(blanks, span.text[0])) span = span_shrink(span, 1, 0);
  while (span.length && strchr(blanks, span.text[span.length - 1])) span.length--;
  return span;
}

bool span_cut(span_t *rest, char separator, span_t *out_token) {
  const char *found = memchr(rest->text, separator, rest->length);
  size_t size = found ? (size_t)(found - rest->text) : rest->length;
  *out_token = span_trim((span_t){rest->text, size});
  *rest = span_shrink(*rest, found ? size + 1 : size, 0);
  return found != NULL;
}

bool span_is_number(span_t span) {
  for (size_t i = 0; i < span.length; i++) {
    if (span.text[i] < '0' || span.text[i] > '9') return false;
  }
  return span.length > 0;
}
