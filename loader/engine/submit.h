// Every call that the loader makes on a native lane. They are for whoever has that lane.
#ifndef TACTUS_LOADER_ENGINE_SUBMIT_H_
#define TACTUS_LOADER_ENGINE_SUBMIT_H_

#include "engine/lane.h"

// These give TAC_NOT_READY if the adapter would have to wait.

// A command without waits or an event.
tac_status_t submit_loose(lane_t *lane, const tac_adapter_command_t *command, uint32_t flags);
// A command after the record's waits, which signals the record's native event.
tac_status_t submit_record(tac_event_t *event, const tac_adapter_command_t *command, uint32_t flags,
                           tac_submit_time_t submit_time);

// It only waits and signals.
extern const tac_adapter_command_t submit_marker;

tac_status_t submit_flush(lane_t *lane);
// The adapter's lane_query, which it must have.
tac_status_t submit_query(lane_t *lane);

#endif  // TACTUS_LOADER_ENGINE_SUBMIT_H_
