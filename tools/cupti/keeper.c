#include "keeper.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/macros.h"
#include "calibration.h"
#include "others.h"
#include "quiet_thread.h"

enum {
  MOST_ERRANDS = 256,
  LINGER_ROUNDS = 4,
  SHORTEST_PAUSE_NS = 1000000,
  LONGEST_PAUSE_NS = 50000000,
  NS_PER_SECOND = 1000000000
};

static pthread_mutex_t round_lock = PTHREAD_MUTEX_INITIALIZER;  // Taken before all others.
static sem_t bell;
static atomic_bool is_running, is_nudged, is_stopping;

static pthread_mutex_t errand_lock = PTHREAD_MUTEX_INITIALIZER;  // Guards these two, and no more.
static keeper_errand_t errands[MOST_ERRANDS];
static size_t errand_count;

void keeper_send(keeper_errand_t errand) {
  pthread_mutex_lock(&errand_lock);
  bool is_first = errand_count == 0;
  if (errand_count < MOST_ERRANDS && !is_stopping) {
    ledger_retain(errand.ticket);
    errands[errand_count++] = errand;
  }
  pthread_mutex_unlock(&errand_lock);
  keeper_nudge();
  if (is_first) sem_post(&bell);
}

static void run_errands(void) {
  keeper_errand_t taken[MOST_ERRANDS];
  pthread_mutex_lock(&errand_lock);
  size_t count = errand_count;
  memcpy(taken, errands, count * sizeof *errands);
  errand_count = 0;
  pthread_mutex_unlock(&errand_lock);
  for (size_t i = 0; i < count; i++) {
    taken[i].fetch(taken[i].ticket, taken[i].index, taken[i].observed_ns);
    ledger_release(taken[i].ticket);
  }
}

static void pause_until(uint64_t due_ns) {
  uint64_t now_ns = host_now_ns();
  uint64_t pause_ns = MIN(MAX(due_ns, now_ns + SHORTEST_PAUSE_NS) - now_ns, LONGEST_PAUSE_NS);
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  until.tv_nsec += (long)pause_ns;
  until.tv_sec += until.tv_nsec / NS_PER_SECOND;
  until.tv_nsec %= NS_PER_SECOND;
  sem_clockwait(&bell, CLOCK_MONOTONIC, &until);
}

// Returns whether there was anything to do.
static bool do_round(uint64_t *out_due_ns) {
  bool is_wanted = atomic_exchange(&is_nudged, false);
  pthread_mutex_lock(&round_lock);
  if (!is_stopping) {
    run_errands();
    *out_due_ns = calibration_renew();
    is_wanted |= others_report(MAP_IF_SURE) || *out_due_ns != UINT64_MAX;
  }
  pthread_mutex_unlock(&round_lock);
  return is_wanted;
}

static void *keep(void *unused) {
  pthread_setname_np(pthread_self(), "tactus-cupti");
  do {
    for (unsigned idle_rounds = 0; idle_rounds < LINGER_ROUNDS && !is_stopping;) {
      uint64_t due_ns = UINT64_MAX;
      idle_rounds = do_round(&due_ns) ? 0 : idle_rounds + 1;
      pause_until(due_ns);
    }
    is_running = false;
  } while (!is_stopping && is_nudged && !atomic_exchange(&is_running, true));
  return unused;
}

void keeper_init(void) {
  sem_init(&bell, 0, 0);
}

void keeper_nudge(void) {
  if (!is_nudged) is_nudged = true;
  if (is_running || is_stopping || atomic_exchange(&is_running, true)) return;
  if (quiet_thread_start(keep, NULL) != 0) is_running = false;
}

void keeper_stop(void) {
  is_stopping = true;
  sem_post(&bell);
  pthread_mutex_lock(&round_lock);
  run_errands();
  pthread_mutex_unlock(&round_lock);
}
