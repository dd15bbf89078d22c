// Copies and fills, broken into the steps that the driver has, for a stream or for a graph. All of
// these are called with the device current.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_TRANSFER_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_TRANSFER_H_

#include "device.h"

// Where the steps go, one after another: into place.graph if there is one, else to `stream`.
typedef struct {
  const tac_adapter_device_t *device;
  driver_stream_t stream;
  driver_place_t place;
  driver_node_t last_node;
  size_t node_count;
} transfer_target_t;

typedef enum {
  TRANSFER_ASYNCHRONOUS,
  // A small upload of pageable memory. The driver reads it during the call and does not wait.
  TRANSFER_STAGED,
  // The call waits for the stream and for the transfer itself.
  TRANSFER_BLOCKING,
  // The same, for one row from the device into pageable memory.
  TRANSFER_DOWNLOAD,
  // The same, for a fill that the calling thread makes.
  TRANSFER_BY_HOST,
} transfer_manner_t;

// A COPY or FILL command, with what the driver knows of its memory: here TAC_MEMORY_UNKNOWN is
// pageable memory alone.
typedef struct {
  transfer_manner_t manner;
  bool is_fill;
  bool uploads_pattern;
  union {
    tac_adapter_copy_t copy;
    tac_adapter_fill_t fill;
  };
} transfer_t;

// `pageable` may be NULL. A copy of one row to there is spared asking what memory that is.
tac_status_t transfer_prepare(const tac_adapter_device_t *device,
                              const tac_adapter_command_t *command, const void *pageable,
                              transfer_t *out_transfer);

// A graph takes only an asynchronous transfer.
tac_status_t transfer_run(const transfer_t *transfer, transfer_target_t *target);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_TRANSFER_H_
