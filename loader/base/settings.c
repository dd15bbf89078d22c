#include "base/settings.h"

#include <stdlib.h>
#include <string.h>

static bool is_padding(char c) {
  return c != '\0' && strchr(" \t\r\n\"'", c) != NULL;
}

span_t setting_trim(span_t span) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  if (span.length >= 3 && memcmp(span.text, byte_order_mark, 3) == 0) {
    span = (span_t){span.text + 3, span.length - 3};
  }
  while (span.length > 0 && is_padding(span.text[0])) {
    span = (span_t){span.text + 1, span.length - 1};
  }
  while (span.length > 0 && is_padding(span.text[span.length - 1])) span.length--;
  return span;
}

const char *setting_get_whole(const char *name) {
  const char *value = secure_getenv(name);
  return value ? value : "";
}

span_t setting_get(const char *name) {
  const char *value = setting_get_whole(name);
  return setting_trim((span_t){value, strlen(value)});
}

bool setting_is_word(span_t span, const char *word) {
  if (span.length != strlen(word)) return false;
  for (size_t i = 0; i < span.length; i++) {
    int c = span.text[i] == '_' || span.text[i] == ' ' ? '-' : span_lower(span.text[i]);
    if (c != word[i]) return false;
  }
  return true;
}

bool setting_is_on(const char *name) {
  span_t value = setting_get(name);
  return value.length > 0 && !setting_is_word(value, "0") && !setting_is_word(value, "off") &&
         !setting_is_word(value, "no") && !setting_is_word(value, "false");
}
