// Gives each kernel a short name that no other has.
#ifndef TACTUS_TOOLS_TRACE_NAMES_H_
#define TACTUS_TOOLS_TRACE_NAMES_H_

#include <jansson.h>
#include <stdbool.h>

// Starts as zeros. All text in it is UTF-8.
typedef struct {
  json_t *short_names;  // By full name.
  json_t *full_names;   // By short name.
  json_t *attempts;     // By best name: the last attempt that was made for it.
} names_t;

// These return NULL or false when memory runs out.

// A kernel's full name, as a JSON string.
json_t *names_full_name(const char *symbol);

// The short name that the kernel has been given, or NULL. It lasts as long as the table.
const char *names_find(const names_t *names, const char *full_name);

// Gives it one. `is_cpp` says that the full name is a declaration, and not just text.
const char *names_choose(names_t *names, const char *full_name, bool is_cpp);

// Takes note of a name that was given elsewhere.
bool names_add(names_t *names, const char *full_name, const char *name);

void names_free(names_t *names);

#endif  // TACTUS_TOOLS_TRACE_NAMES_H_
