// Outside text as a JSON string, for the command and the trace module.
#ifndef TACTUS_TOOLS_JSON_TEXT_H_
#define TACTUS_TOOLS_JSON_TEXT_H_

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

// JSON cannot hold a path or a name that is not UTF-8, so its high bytes become '?'. Returns NULL
// only when memory runs out.
static inline json_t *json_text(const char *text) {
  json_t *string = json_string(text);
  char *copy = string ? NULL : strdup(text);
  if (!copy) return string;
  for (char *byte = copy; *byte; byte++) {
    if (*byte & 0x80) *byte = '?';
  }
  string = json_string(copy);
  free(copy);
  return string;
}

#endif  // TACTUS_TOOLS_JSON_TEXT_H_
