// A piece of a string, not ended by a NUL. Nothing here depends on the locale, which is the
// program's.
#ifndef TACTUS_LOADER_BASE_SPAN_H_
#define TACTUS_LOADER_BASE_SPAN_H_

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *text;
  size_t length;
} span_t;

span_t span_of(const char *text);
span_t span_shrink(span_t span, size_t front, size_t back);
// Drops the blanks and line ends around it.
span_t span_trim(span_t span);

// Moves what precedes the first `separator` from *rest to *out_token, trimmed. Returns whether
// there was a separator, and so whether another token follows.
bool span_cut(span_t *rest, char separator, span_t *out_token);

bool span_is_number(span_t span);
int span_lower(char byte);

// These ignore letter case.
bool span_starts_with(span_t span, const char *prefix);
bool span_ends_with(span_t span, const char *suffix);
bool span_is(span_t span, const char *word);

#endif  // TACTUS_LOADER_BASE_SPAN_H_
