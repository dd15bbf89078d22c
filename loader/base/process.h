// What the loader needs of its process: the clocks, threads, and what fork and exit mean for it.
#ifndef TACTUS_LOADER_BASE_PROCESS_H_
#define TACTUS_LOADER_BASE_PROCESS_H_

#include <stdatomic.h>
#include <tactus/tactus.h>
#include <time.h>

#include "base/macros.h"

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

// Set only in the child of a fork, before it has a second thread.
extern bool process_forked;

static inline uint64_t process_read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

// The clock of the timeline.
static inline uint64_t process_now_ns(void) {
  return process_read_clock(CLOCK_MONOTONIC_RAW);
}

// The clock of sleeps and time-outs, since the kernel cannot sleep by the raw one.
static inline uint64_t process_uptime_ns(void) {
  return process_read_clock(CLOCK_MONOTONIC);
}

void process_sleep(uint64_t duration_ns);

// Sleeps while *word is `value`, until it is woken or the time is up. May return early.
void process_sleep_on(_Atomic uint32_t *word, uint32_t value, uint64_t duration_ns);
void process_wake(_Atomic uint32_t *word);
void process_wake_one(_Atomic uint32_t *word);

// The signals that a thread blocks: the part of a sigset_t that Linux uses.
typedef uint64_t signal_mask_t;

signal_mask_t process_signal_mask(void);
// Returns the old one.
signal_mask_t process_set_signal_mask(signal_mask_t mask);

uint64_t process_thread_id(void);

// TAC_ERROR_FORKED in a child that cannot use Tactus.
tac_status_t process_check(void);

// Call before a driver or a thread is started: from then on, a forked child is refused.
void process_begin_use(void);

// Call after a driver has started, so that the exit is noticed before that driver shuts down.
void process_watch_exit(void);
// It runs once, at that moment.
void process_set_last_call(void (*last_call)(void));

// Housekeeping is driver work that nobody waits for: polling, calibrating, destroying. It is
// refused once the process exits, and the exit waits briefly for any that has begun.
bool process_begin_housekeeping(void);
void process_end_housekeeping(void);
bool process_is_exiting(void);
// For an object whose destruction was refused: it stays reachable, so a leak checker sees no loss.
void process_leave_behind(void *object);

// The same for running the program's commands, which goes on again once an exit handler has waited.
bool process_begin_work(void);
void process_note_wait(void);

// The folder that holds this library, or "" if that is unknown.
const char *process_loader_folder(void);

#endif  // TACTUS_LOADER_BASE_PROCESS_H_
