// A trace file: a JSON array of events, one to a line, that is complete after every append.
//
// The file is whole pages of events, padded with blanks, and then the closing bracket. A write that
// is cut short by SIGKILL stops at the end of a page, so at worst the bracket is missing, which the
// trace format allows.
//
// Processes that have one file open at the same time share it. Whoever opens it alone empties it.
#ifndef TACTUS_TOOLS_TRACE_FILE_H_
#define TACTUS_TOOLS_TRACE_FILE_H_

#include <stdbool.h>
#include <stddef.h>

enum { TRACE_PAGE_BYTES = 4096, TRACE_END_BYTES = 3 };

// Each function returns false, NULL or -1 with the cause in errno.

// `pattern` with `process` for each "%p" and '%' for each "%%". The caller frees it.
char *trace_path_expand(const char *pattern, const char *process);

// Returns a descriptor. Closing any descriptor of the file gives up this process's share in it.
int trace_file_open(const char *path);

// `pages` is whole pages of events, each after a comma, and has room for TRACE_END_BYTES more. If
// this fails the file is as it was. Appending nothing restores a missing bracket.
bool trace_file_append(int file, char *pages, size_t bytes);

#endif  // TACTUS_TOOLS_TRACE_FILE_H_
