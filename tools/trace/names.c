#include "names.h"

#include "demangle.h"
#include "json_text.h"
#include "short_name.h"

json_t *names_full_name(const char *symbol) {
  char *text = demangle(symbol);
  json_t *name = text ? json_text(text) : NULL;
  free(text);
  return name;
}

const char *names_find(const names_t *names, const char *full_name) {
  return json_string_value(json_object_get(names->short_names, full_name));
}

static bool put(json_t **table, const char *key, json_t *value) {
  if (!*table) *table = json_object();
  return json_object_set_new(*table, key, value) == 0;
}

bool names_add(names_t *names, const char *full_name, const char *name) {
  return put(&names->full_names, name, json_string(full_name)) &&
         (names_find(names, full_name) || put(&names->short_names, full_name, json_string(name)));
}

const char *names_choose(names_t *names, const char *full_name, bool is_cpp) {
  char *readable = demangle_roughly(full_name);
  if (!readable) return NULL;
  short_name_t best = short_name(readable, 0);
  if (!is_cpp && strlen(full_name) <= SHORT_NAME_BYTES)
    memcpy(best.text, full_name, strlen(full_name) + 1);
  // Numbers that have been tried are not tried again, however many kernels are alike.
  unsigned last = (unsigned)json_integer_value(json_object_get(names->attempts, best.text));
  short_name_t name = best;
  for (bool is_first = true; json_object_get(names->full_names, name.text); is_first = false) {
    if (!is_first) last = last ? last + 1 : 2;
    name = short_name(readable, is_first ? 1 : last);
  }
  free(readable);
  bool ok = put(&names->attempts, best.text, json_integer(last)) &&
            names_add(names, full_name, name.text);
  return ok ? names_find(names, full_name) : NULL;
}

void names_free(names_t *names) {
  json_decref(names->short_names);
  json_decref(names->full_names);
  json_decref(names->attempts);
  *names = (names_t){0};
}
