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
  SHORTEST_PAUSE_NS = 1000000,
  LONGEST_PAUSE_NS = 50000000,
  NS_PER_SECOND = 1000000000
};

static pthread_t thread;
static sem_t bell;
static atomic_bool is_awake, is_stopping;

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

static void *keep(void *unused) {
  for (bool was_idle = true; !is_stopping;) {
    run_errands();
    uint64_t due_ns = calibration_renew();
    if (others_report(MAP_IF_SURE) || due_ns != UINT64_MAX) {
      is_awake = true;
      was_idle = false;
      pause_until(due_ns);
    } else if (!was_idle) {  // Look once more, for work that came before it could ring.
      is_awake = false;
      was_idle = true;
    } else {
      sem_wait(&bell);
      was_idle = false;
    }
  }
  return unused;
}

bool keeper_start(void) {
  sem_init(&bell, 0, 0);
  return quiet_thread_start(&thread, keep, NULL, "tactus-cupti") == 0;
}

void keeper_nudge(void) {
  if (!is_awake && !atomic_exchange(&is_awake, true)) sem_post(&bell);
}

void keeper_stop(void) {
  is_stopping = true;
  sem_post(&bell);
  pthread_join(thread, NULL);
}
