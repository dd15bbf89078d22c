#include "base/lock.h"

#define FIRST_SLEEP_NS (200 * NS_PER_US)
#define LONGEST_SLEEP_NS (10 * NS_PER_MS)

OUT_OF_LINE void lock_await(lock_t *lock) {
  for (uint64_t sleep_ns = FIRST_SLEEP_NS;; sleep_ns = MIN(sleep_ns * 2, LONGEST_SLEEP_NS)) {
    lock->has_sleepers = 1;  // Also when it then wins the lock, for those that still sleep.
    if (!atomic_exchange(&lock->is_held, 1)) return;
    process_sleep_on(&lock->is_held, 1, sleep_ns);
  }
}

OUT_OF_LINE void lock_release_and_wake(lock_t *lock) {
  lock->has_sleepers = 0;
  lock->is_held = 0;
  process_wake_one(&lock->is_held);
}
