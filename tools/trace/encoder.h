// Turns finished commands into events of the Chrome trace format, in a file. Its memory does not
// grow with their number. One thread at a time may call it.
#ifndef TACTUS_TOOLS_TRACE_ENCODER_H_
#define TACTUS_TOOLS_TRACE_ENCODER_H_

#include <tactus/tactus.h>

typedef struct trace_encoder trace_encoder_t;

// Returns NULL with the cause in errno.
trace_encoder_t *trace_encoder_open(const char *path);

// A failed command gets no span, but a mark at its `end_ns`.
void trace_encoder_add(trace_encoder_t *encoder, const tac_command_record_t *record);

// Returns 0, or the errno of the failure since which commands have been dropped.
int trace_encoder_flush(trace_encoder_t *encoder);

// Does not flush.
void trace_encoder_close(trace_encoder_t *encoder);

#endif  // TACTUS_TOOLS_TRACE_ENCODER_H_
