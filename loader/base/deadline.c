#include "base/deadline.h"

#include "base/worker.h"

// A deadline is watched for this long after it was last set, in case it is set again.
#define LINGER_NS (2 * NS_PER_MS)

enum { DUE_LIMIT = 64 };  // Expired by one tick.

static deadline_t *_Atomic arrivals;
static atomic_bool is_ticking;
// These two belong to the ticking job.
static deadline_t *watched;
static uint64_t next_tick_ns;

typedef struct {
  deadline_t *items[DUE_LIMIT];
  size_t count;
} due_t;

// Returns whether it is still to be watched.
static bool look_at(deadline_t *deadline, uint64_t now_ns, due_t *due) {
  uint64_t due_ns = deadline->due_ns;
  if (due_ns == 0) {
    if (now_ns < deadline->set_ns + LINGER_NS) return true;
    deadline->is_watched = false;
    return deadline->due_ns != 0 && !atomic_exchange(&deadline->is_watched, true);
  }
  if (due_ns <= now_ns && due->count < DUE_LIMIT &&
      atomic_compare_exchange_strong(&deadline->due_ns, &due_ns, now_ns + DEADLINE_TICK_NS)) {
    due->items[due->count++] = deadline;
  }
  return true;
}

static void look_at_all(uint64_t now_ns, due_t *due) {
  deadline_t *lists[] = {watched, atomic_exchange(&arrivals, NULL)};
  watched = NULL;
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    while (lists[i]) {
      deadline_t *deadline = lists[i];
      lists[i] = deadline->next;
      if (!look_at(deadline, now_ns, due)) continue;
      deadline->next = watched;
      watched = deadline;
    }
  }
}

static void tick(job_t *job) {
  due_t due = {.count = 0};
  while (due.count == 0) {
    uint64_t now_ns = process_now_ns();
    if (now_ns < next_tick_ns) process_sleep(next_tick_ns - now_ns);
    now_ns = process_now_ns();
    next_tick_ns = now_ns + DEADLINE_TICK_NS;
    if (process_is_exiting()) return;
    bool has_just_woken = !watched;
    look_at_all(now_ns, &due);
    if (has_just_woken) next_tick_ns = now_ns + DEADLINE_TICK_NS / 4;  // That took long enough.
    if (watched) continue;
    is_ticking = false;
    if (!arrivals || atomic_exchange(&is_ticking, true)) return;
  }
  worker_post(job);  // Another worker ticks on, since what is due may block this one.
  for (size_t i = 0; i < due.count; i++) atomic_load (&due.items[i]->expire)(due.items[i]);
}

OUT_OF_LINE static void watch(deadline_t *deadline) {
  static job_t ticker = {.run = tick};
  if (atomic_exchange(&deadline->is_watched, true)) return;
  deadline->next = arrivals;
  while (!atomic_compare_exchange_weak(&arrivals, &deadline->next, deadline)) continue;
  if (!atomic_exchange(&is_ticking, true)) worker_post(&ticker);
}

void deadline_set(deadline_t *deadline, uint64_t due_ns, void (*expire)(deadline_t *deadline)) {
  atomic_store_explicit(&deadline->expire, expire, memory_order_relaxed);
  atomic_store_explicit(&deadline->set_ns, due_ns, memory_order_relaxed);
  deadline->due_ns = due_ns;
  if (UNLIKELY(!deadline->is_watched)) watch(deadline);
}

bool deadline_is_ticking(void) {
  return atomic_load_explicit(&is_ticking, memory_order_relaxed);
}
