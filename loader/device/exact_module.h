// What libtactus_cupti.so offers the loader and the trace module: the times that CUPTI gives for
// CUDA's kernels, copies and fills, on the timeline's clock.
//
// Work that a thread submits between `begin` and `end` belongs to a ticket. All other work goes to
// the listener, so nothing is told twice. Every function is thread-safe.
#ifndef TACTUS_LOADER_DEVICE_EXACT_MODULE_H_
#define TACTUS_LOADER_DEVICE_EXACT_MODULE_H_

#include <tactus/tactus.h>

#define EXACT_MODULE_FILE "libtactus_cupti.so"
#define EXACT_MODULE_SYMBOL "tac_exact_module"

typedef struct exact_ticket exact_ticket_t;

typedef struct {
  int64_t start_ns, end_ns, uncertainty_ns;
  int64_t gain_ns;  // As in clock_reading_t.
} exact_times_t;

typedef enum {
  EXACT_KNOWN,
  EXACT_PENDING,  // `fetch` may bring it.
  EXACT_LOST,
} exact_state_t;

typedef struct {
  // The record has no `device`: `lane` is CUDA's number for it, and `queue_id` is the stream's. Its
  // `thread_id` is 0 if the call that submitted it was not seen.
  void (*on_work)(const tac_command_record_t *record);
  void (*on_exit)(void);  // After the last.
} exact_listener_t;

typedef struct {
  // Takes CUPTI, the first time, and with a CUcontext also gets its device ready. Returns NULL, or
  // why there are no exact times, which is never freed.
  const char *(*start)(void *context);
  // NULL, or why new work gets no times after all.
  const char *(*failure)(void);

  // A ticket for `launches` kernels that run one after another; with 0, for one command that is any
  // number of transfers. NULL when memory runs out. It must be released that often, or once.
  // `lane` stands for their stream, and is NULL for work whose times nobody will read.
  exact_ticket_t *(*begin)(const void *lane, uint32_t launches);
  void (*end)(void);
  void (*retain)(exact_ticket_t *ticket);
  void (*release)(exact_ticket_t *ticket);

  // For work that is known to have ended at `observed_ns`. Only `fetch` waits, and never for work.
  exact_state_t (*read)(exact_ticket_t *ticket, uint32_t index, uint64_t observed_ns,
                        exact_times_t *out_times);
  exact_state_t (*fetch)(exact_ticket_t *ticket, uint32_t index, uint64_t observed_ns);
  // Has a thread of the module's do that, unless it has enough to do.
  void (*fetch_later)(exact_ticket_t *ticket, uint32_t index, uint64_t observed_ns);

  // Comes before `start`, and does not take CUPTI.
  void (*listen)(const exact_listener_t *listener);
  // Tells the listener of the work that has ended.
  void (*drain)(void);
} exact_module_t;

TAC_API extern const exact_module_t tac_exact_module;

#endif  // TACTUS_LOADER_DEVICE_EXACT_MODULE_H_
