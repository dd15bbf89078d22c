// A queue's lock. Every enqueue takes it, so it costs one atomic instruction where a mutex has two.
//
// Releasing looks for sleepers and then does a plain store. One that arrives in between misses its
// wake-up, so no sleep is long.
#ifndef TACTUS_LOADER_BASE_LOCK_H_
#define TACTUS_LOADER_BASE_LOCK_H_

#include "base/process.h"

// Zeroed, it is free.
typedef struct {
  _Atomic uint32_t is_held;
  _Atomic uint32_t has_sleepers;
} lock_t;

void lock_await(lock_t *lock);
void lock_release_and_wake(lock_t *lock);

static inline bool lock_try(lock_t *lock) {
  return !atomic_exchange_explicit(&lock->is_held, 1, memory_order_acquire);
}

static inline void lock_acquire(lock_t *lock) {
  if (UNLIKELY(!lock_try(lock))) lock_await(lock);
}

static inline void lock_release(lock_t *lock) {
  if (UNLIKELY(atomic_load_explicit(&lock->has_sleepers, memory_order_relaxed))) {
    lock_release_and_wake(lock);
  } else {
    atomic_store_explicit(&lock->is_held, 0, memory_order_release);
  }
}

#endif  // TACTUS_LOADER_BASE_LOCK_H_
