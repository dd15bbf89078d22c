// A named range of a thread's time or of a queue's commands. It lives until it is closed and all
// that it holds has been reported, and is then reported itself.
#ifndef TACTUS_LOADER_ENGINE_RANGE_H_
#define TACTUS_LOADER_ENGINE_RANGE_H_

#include <tactus/tactus.h>

typedef struct range range_t;
typedef void (*range_report_t)(const tac_range_record_t *record);

// `*innermost` is the caller's to guard. A thread's range has no device.
tac_status_t range_push(range_t **innermost, const char *name, tac_device_t *device,
                        uint64_t queue_id);
tac_status_t range_pop(range_t **innermost, range_report_t report);

// A command is enqueued in it, and later has ended. `times` is NULL if it has none.
range_t *range_enter(range_t *range);
void range_leave(range_t *range, uint32_t lane, const tac_times_t *times, range_report_t report);

#endif  // TACTUS_LOADER_ENGINE_RANGE_H_
