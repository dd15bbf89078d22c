#include "kernel_table.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The event at `offset`, where its comma is, or NULL.
static json_t *read_event(int file, off_t offset) {
  for (size_t size = TRACE_PAGE_BYTES;; size *= 4) {
    char *text = malloc(size);
    ssize_t length = text ? pread(file, text, size, offset + 2) : -1;
    bool is_whole = length < (ssize_t)size || memchr(text, '\n', size);
    json_t *event = NULL;
    if (length > 0 && is_whole)
      event = json_loadb(text, (size_t)length, JSON_DISABLE_EOF_CHECK, NULL);
    free(text);
    if (is_whole) return event;
  }
}

// Learns the names that other processes have given since the last look.
static void catch_up(kernel_table_t *table, off_t last_name) {
  for (json_int_t at = last_name; at > 0 && at != table->last_name;) {
    json_t *event = read_event(table->file->descriptor, at);
    const char *name = NULL;
    const char *full_name = NULL;
    bool is_new = json_unpack(event, "{s{ss ss sI}}", "args", "name", &name, "full_name",
                              &full_name, "previous_at", &at) == 0 &&
                  !names_find(&table->names, full_name);
    if (!is_new || !names_add(&table->names, full_name, name)) at = 0;
    json_decref(event);
  }
  table->last_name = last_name;
}

static bool write_name(kernel_table_t *table, const char *name, const char *full_name) {
  json_t *event = json_pack("{ss ss si si s{ss ss sI}}", "ph", "M", "name", "kernel_name", "pid",
                            getpid(), "tid", getpid(), "args", "name", name, "full_name", full_name,
                            "previous_at", (json_int_t)table->last_name);
  char *encoded = json_dumps(event, JSON_COMPACT);
  char *line = NULL;
  int length = encoded ? asprintf(&line, ",\n%s", encoded) : -1;
  errno = ENOMEM;
  bool ok = length > 0 && trace_file_write(table->file, &table->place, line, (size_t)length);
  if (ok) table->last_name = table->place.first;
  if (length > 0) free(line);
  free(encoded);
  json_decref(event);
  return ok;
}

static const char *give_name(kernel_table_t *table, const char *full_name, bool is_cpp) {
  catch_up(table, trace_file_lock_names(table->file));
  errno = ENOMEM;
  const char *name = names_find(&table->names, full_name);
  if (!name) {
    name = names_choose(&table->names, full_name, is_cpp);
    if (name && !write_name(table, name, full_name)) name = NULL;
  }
  int error = errno;
  trace_file_unlock_names(table->file, table->last_name);
  errno = error;
  return name;
}

const char *kernel_table_name(kernel_table_t *table, const char *symbol) {
  const char *known = json_string_value(json_object_get(table->encoded, symbol));
  if (known) return known;
  json_t *full_name = names_full_name(symbol);
  bool is_cpp = strncmp(symbol, "_Z", 2) == 0;
  const char *name = full_name ? give_name(table, json_string_value(full_name), is_cpp) : NULL;
  json_decref(full_name);
  if (!name) return NULL;
  json_t *string = json_string(name);
  char *encoded = json_dumps(string, JSON_ENCODE_ANY);
  if (!table->encoded) table->encoded = json_object();
  json_object_set_new_nocheck(table->encoded, symbol, json_string(encoded));
  free(encoded);
  json_decref(string);
  errno = ENOMEM;
  return json_string_value(json_object_get(table->encoded, symbol));
}

void kernel_table_free(kernel_table_t *table) {
  names_free(&table->names);
  json_decref(table->encoded);
}
