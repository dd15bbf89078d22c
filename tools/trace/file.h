// A trace file: a JSON array of events, one to a line, that is complete after every write.
//
// The file is whole pages of events, padded with blanks, and then the closing bracket. A write that
// is cut short by SIGKILL stops at the end of a page, so at worst the bracket is missing, which the
// trace format allows. The blanks of a page are for whoever added it, to fill without a lock.
//
// Processes that have one file open at the same time share it. Whoever opens it alone empties it,
// unless that process started it itself, before an exec.
#ifndef TACTUS_TOOLS_TRACE_FILE_H_
#define TACTUS_TOOLS_TRACE_FILE_H_

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { TRACE_PAGE_BYTES = 4096 };

// For one thread at a time. Closing any descriptor of the file gives up this process's share in it.
typedef struct {
  int descriptor;
  bool is_new;  // This process created it.
  char *pages;
  size_t capacity;
} trace_file_t;

// Where one writer's events went. Starts as zeros.
typedef struct {
  off_t first;  // Of the last write.
  off_t next;   // The blanks from here to the end of the page are its own.
} trace_place_t;

// Each function returns false or NULL with the cause in errno.

// `pattern` with `process` for each "%p" and '%' for each "%%". The caller frees it.
char *trace_path_expand(const char *pattern, const char *process);

// As strerror, in words that suit the errors of these functions.
const char *trace_file_explain(int error);

// Whether the error is a full disk or a limit, which must not stop the program.
bool trace_file_lacks_room(int error);

// Says on standard error that events are being dropped.
void trace_file_warn(const char *path, int error);

// Opens a trace, an empty file or a new one, and changes nothing. Other processes that open it wait
// until trace_file_begin or trace_file_close.
bool trace_file_open(trace_file_t *file, const char *path);
bool trace_file_begin(trace_file_t *file);
void trace_file_close(trace_file_t *file);

// Writes events, each after ",\n". If this fails, the file is whole and has the first so many.
bool trace_file_write(trace_file_t *file, trace_place_t *place, const char *events, size_t bytes);

// Restores a missing bracket.
bool trace_file_mend(trace_file_t *file);

// The events that name kernels form a list, whose head is in the file's first event. Between these
// two calls no other process adds to it. 0 stands for none.
off_t trace_file_lock_names(trace_file_t *file);
void trace_file_unlock_names(trace_file_t *file, off_t last_name);

#endif  // TACTUS_TOOLS_TRACE_FILE_H_
