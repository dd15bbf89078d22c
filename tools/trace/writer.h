// An observer that writes a trace. Enqueues can be waiting while an observer runs, so this one only
// copies the record; a thread of its own encodes and writes, at least ten times a second. Any
// thread may call it.
#ifndef TACTUS_TOOLS_TRACE_WRITER_H_
#define TACTUS_TOOLS_TRACE_WRITER_H_

#include <tactus/tactus.h>

typedef struct trace_writer trace_writer_t;

// `on_failure` is optional, and is called once, when commands start to be dropped. Returns NULL
// with the cause in errno.
trace_writer_t *trace_writer_open(const char *path, void (*on_failure)(int error));

// A tac_observer_function_t, whose user data is the writer. It waits only while the file is a whole
// batch behind.
void trace_writer_observe(const tac_command_record_t *record, void *user_data);

// Returns 0, or the errno of the failure since which commands have been dropped.
int trace_writer_flush(trace_writer_t *writer);

// Flushes, and returns the same.
int trace_writer_close(trace_writer_t *writer);

#endif  // TACTUS_TOOLS_TRACE_WRITER_H_
