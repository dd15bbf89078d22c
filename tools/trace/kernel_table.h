// The names of a trace's kernels. All the processes that share the file agree on them, and each
// full name is written once. One thread at a time may call it.
#ifndef TACTUS_TOOLS_TRACE_KERNEL_TABLE_H_
#define TACTUS_TOOLS_TRACE_KERNEL_TABLE_H_

#include "file.h"
#include "names.h"

// Starts as zeros, but for the file.
typedef struct {
  trace_file_t *file;
  trace_place_t place;
  off_t last_name;  // Of those in the file, the last that `names` has.
  names_t names;
  json_t *encoded;  // By symbol.
} kernel_table_t;

// The kernel's short name, in quotes and escaped, which lasts as long as the table. Returns NULL
// with the cause in errno.
const char *kernel_table_name(kernel_table_t *table, const char *symbol);

void kernel_table_free(kernel_table_t *table);

#endif  // TACTUS_TOOLS_TRACE_KERNEL_TABLE_H_
