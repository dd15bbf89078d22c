// Writes a trace. Enqueues can be waiting while an observer runs, so adding an item only copies
// it; a thread of the writer's own encodes and writes, at least ten times a second. Any thread may
// call it.
#ifndef TACTUS_TOOLS_TRACE_WRITER_H_
#define TACTUS_TOOLS_TRACE_WRITER_H_

#include "encoder.h"

typedef struct trace_writer trace_writer_t;

// `on_failure` is optional, and is called once, when items start to be dropped. Returns NULL with
// the cause in errno.
trace_writer_t *trace_writer_open(const char *path, void (*on_failure)(int error));

// Waits only while the file is a whole batch behind. A command's strings must last.
void trace_writer_add(trace_writer_t *writer, trace_item_t item);

// Returns 0, or the errno of the failure since which items have been dropped.
int trace_writer_flush(trace_writer_t *writer);

// Flushes, and returns the same.
int trace_writer_close(trace_writer_t *writer);

#endif  // TACTUS_TOOLS_TRACE_WRITER_H_
