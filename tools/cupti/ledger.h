// Lends CUPTI its buffers, and finds out whose each record in them is: a ticket's, or another's.
//
// CUPTI makes a record inside the driver call that submits the work, and fills in its times later,
// in order within a buffer. It hands buffers back in order, when they are wholly filled in; those
// that an earlier one holds up are read in place. So that no ticket waits for unrelated work, each
// has a buffer to itself. That costs a launch 5 us, so a lane that has CUDA to itself shares them,
// and all work without a ticket counts as one lane.
#ifndef TACTUS_TOOLS_CUPTI_LEDGER_H_
#define TACTUS_TOOLS_CUPTI_LEDGER_H_

#include "activity.h"
#include "device/exact_module.h"
#include "library.h"

// For CUPTI to call.
void ledger_lend_buffer(uint8_t **out_buffer, size_t *out_bytes, size_t *out_most_records);
void ledger_take_buffer(CUcontext context, uint32_t stream, uint8_t *data, size_t bytes,
                        size_t used);

// Round each driver call that may submit work.
void ledger_enter_call(uint32_t call_id);
void ledger_leave_call(void);

// After a flush, takes the records that have their times from the buffers that CUPTI still has.
// `ended` is optional: a ticket whose work had ended before that flush.
void ledger_read_in_place(exact_ticket_t *ended);

// Until the first of these, all work shares its buffers.
void ledger_note_lane(const void *lane, uint32_t commands);
bool ledger_has_lanes(void);
// Whether the next record would go into a shared buffer, and should not.
bool ledger_must_use_up_buffer(void);

// As in exact_module_t.
exact_ticket_t *ledger_begin(uint32_t launches);
void ledger_end(void);
void ledger_retain(exact_ticket_t *ticket);
void ledger_release(exact_ticket_t *ticket);

typedef struct {
  raw_span_t span;
  uint32_t device;
  uint64_t submit_ns;
  bool is_unrecorded;   // No record of its launches has come.
  uint64_t missing_ns;  // For how long, after their end, one has been looked for in vain.
} ticket_entry_t;

exact_state_t ledger_read(exact_ticket_t *ticket, uint32_t index, ticket_entry_t *out_entry);

// Work that no ticket has claimed.
typedef struct {
  activity_t *items;
  size_t count, capacity;
} activities_t;

// From now on it is kept.
void ledger_keep_others(void);
// Whether there may be any that has not been taken.
bool ledger_has_others(void);
// Moves it to the end of `list`.
void ledger_take_others(activities_t *list);

#endif  // TACTUS_TOOLS_CUPTI_LEDGER_H_
