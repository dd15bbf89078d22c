// Turns finished commands and ranges into events of the Chrome trace format. Its memory does not
// grow with their number. One thread at a time may call it.
#ifndef TACTUS_TOOLS_TRACE_ENCODER_H_
#define TACTUS_TOOLS_TRACE_ENCODER_H_

#include <tactus/tactus.h>

#include "file.h"

// The most that one call writes.
enum { TRACE_ENCODED_BYTES = 4 * TRACE_PAGE_BYTES };

typedef enum {
  TRACE_PROCESS,    // Its name.
  TRACE_COMMAND,    // Of Tactus. A failed one gets no span, but a mark at its `end_ns`.
  TRACE_CUDA_WORK,  // Of others, as an exact_listener_t gets it.
  TRACE_RANGE,
  TRACE_FREE_RANGE,  // One that need not nest in its thread's others.
  TRACE_MARK,        // A range's start alone.
  TRACE_NO_CUDA,     // Why the work of others is missing.
} trace_item_kind_t;

typedef struct {
  trace_item_kind_t kind;
  union {
    const tac_command_record_t *command;
    const tac_range_record_t *range;
    const char *text;
  };
} trace_item_t;

typedef struct trace_encoder trace_encoder_t;

// Kernels' names go straight into `file`. Returns NULL when memory runs out.
trace_encoder_t *trace_encoder_create(trace_file_t *file);
void trace_encoder_free(trace_encoder_t *encoder);

// Writes the item's events at `out`, and returns their end; or NULL with the cause in errno.
char *trace_encode(trace_encoder_t *encoder, trace_item_t item, char *out);

#endif  // TACTUS_TOOLS_TRACE_ENCODER_H_
