// What the subcommands print. Each builds its result as JSON, and draws its tables from that, so
// the two forms cannot disagree.
#ifndef TACTUS_TOOLS_OUTPUT_H_
#define TACTUS_TOOLS_OUTPUT_H_

#include <stdint.h>
#include <stdio.h>

#include "json_text.h"

void output_json(FILE *file, const json_t *result);

// Fields of an object; "" and 0 where it has none.
const char *text_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);

// Turns control characters into blanks, so that a name cannot break a line or give orders to the
// terminal. Returns `text`.
char *text_disarm(char *text);

// Says on standard error what is being done. A terminal shows one line, which the next replaces.
__attribute__((format(printf, 1, 2))) void progress_show(const char *format, ...);
void progress_clear(void);

typedef struct {
  const char *alignments;  // 'l' or 'r' for each column.
  json_t *cells;           // Row after row.
} table_t;

// Starts a table with one heading for each column.
table_t table_start(const char *alignments, const char *const *headings);
__attribute__((format(printf, 2, 3))) void table_add(table_t *table, const char *format, ...);
// Adds a time in the unit that suits it, such as "3.61 us".
void table_add_duration(table_t *table, double nanoseconds);
// Prints the table and frees it.
void table_finish(table_t *table, FILE *file);
// The same after a blank line, but one that has no rows is not printed.
void table_finish_apart(table_t *table, FILE *file);

#endif  // TACTUS_TOOLS_OUTPUT_H_
