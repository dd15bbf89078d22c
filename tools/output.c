#include "output.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>

#include "failure.h"

enum { MAX_COLUMNS = 16 };

void output_json(FILE *file, const json_t *result) {
  json_dumpf(result, file, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
  fputc('\n', file);
}

const char *text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

double number_at(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

char *text_disarm(char *text) {
  for (char *byte = text; *byte; byte++) {
    if (iscntrl((unsigned char)*byte)) *byte = ' ';
  }
  return text;
}

void progress_clear(void) {
  if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

void progress_show(const char *format, ...) {
  fflush(stdout);
  progress_clear();
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  if (!isatty(STDERR_FILENO)) fputc('\n', stderr);
}

table_t table_start(const char *alignments, const char *const *headings) {
  table_t table = {alignments, allocated(json_array())};
  for (size_t i = 0; alignments[i]; i++) table_add(&table, "%s", headings[i]);
  return table;
}

void table_add(table_t *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = text_format_list(format, arguments);
  va_end(arguments);
  json_array_append_new(table->cells, allocated(json_string_nocheck(text_disarm(text))));
  free(text);
}

void table_add_duration(table_t *table, double nanoseconds) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  size_t unit = 0;
  double value = nanoseconds;
  for (; unit < 3 && fabs(value) >= 1000; unit++) value /= 1000;
  table_add(table, "%.4g %s", unit ? value : round(value * 10) / 10, units[unit]);
}

void table_finish(table_t *table, FILE *file) {
  size_t columns = strlen(table->alignments);
  size_t widths[MAX_COLUMNS] = {0};
  size_t index;
  json_t *cell;
  json_array_foreach(table->cells, index, cell) {
    size_t *width = &widths[index % columns];
    if (json_string_length(cell) > *width) *width = json_string_length(cell);
  }
  size_t blanks = 0;  // Held back until text follows, so that no line ends in them.
  json_array_foreach(table->cells, index, cell) {
    size_t column = index % columns;
    size_t padding = widths[column] - json_string_length(cell);
    bool right = table->alignments[column] == 'r';
    blanks += right ? padding : 0;
    if (json_string_length(cell)) {
      fprintf(file, "%*s%s", (int)blanks, "", json_string_value(cell));
      blanks = 0;
    }
    blanks += 2 + (right ? 0 : padding);
    if (column == columns - 1) {
      fputc('\n', file);
      blanks = 0;
    }
  }
  json_decref(table->cells);
}

void table_finish_apart(table_t *table, FILE *file) {
  if (json_array_size(table->cells) == strlen(table->alignments)) {
    json_array_clear(table->cells);
  } else {
    fputc('\n', file);
  }
  table_finish(table, file);
}
