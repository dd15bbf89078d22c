#include "workers.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <time.h>

#include "quiet_thread.h"

// After this long without a job a worker ends, so that none outlives the program's threads.
enum { IDLE_SECONDS = 2 };
enum { TIMER_SLACK_NS = 5000 };  // Jobs that poll sleep for tens of microseconds.

typedef struct sleeper {
  LIST_ENTRY(sleeper) link;
  pthread_cond_t bell;
  bool is_woken;
} sleeper_t;

static struct {
  pthread_mutex_t lock;  // Guards the rest. No other lock is taken under it.
  job_t *first, *last;
  // The last to fall asleep is woken first, so that those that are not needed stay idle, and end.
  LIST_HEAD(, sleeper) sleepers;
  unsigned count;
  unsigned coming;  // Started or woken, and yet to look for a job.
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool is_worker;

static void *work(void *unused);

static int add_worker(void) {
  int error = quiet_thread_start(work, NULL);
  if (error != 0) return error;
  pool.count++;
  pool.coming++;
  return 0;
}

// If no thread can be had, the first job waits for a busy worker, or for the next try.
static void find_worker(void) {
  sleeper_t *sleeper = LIST_FIRST(&pool.sleepers);
  if (sleeper) {
    LIST_REMOVE(sleeper, link);
    sleeper->is_woken = true;
    pool.coming++;
    pthread_cond_signal(&sleeper->bell);
  } else if (pool.coming == 0) {
    (void)add_worker();
  }
}

// Returns false if nobody woke it in time.
static bool doze(sleeper_t *self) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += IDLE_SECONDS;
  self->is_woken = false;
  LIST_INSERT_HEAD(&pool.sleepers, self, link);
  for (int timed_out = 0; !self->is_woken && !timed_out;) {
    timed_out = pthread_cond_clockwait(&self->bell, &pool.lock, CLOCK_MONOTONIC, &deadline);
  }
  if (self->is_woken) {
    pool.coming--;
  } else {
    LIST_REMOVE(self, link);
  }
  return self->is_woken;
}

static void *work(void *unused) {
  sleeper_t self = {.bell = PTHREAD_COND_INITIALIZER};
  is_worker = true;
  prctl(PR_SET_NAME, WORKER_NAME);
  prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
  pthread_mutex_lock(&pool.lock);
  pool.coming--;
  while (pool.first || doze(&self)) {
    job_t *job = pool.first;
    if (!job) continue;
    pool.first = job->next;
    if (pool.first) find_worker();
    pthread_mutex_unlock(&pool.lock);
    job->run(job);
    pthread_mutex_lock(&pool.lock);
  }
  pool.count--;
  pthread_mutex_unlock(&pool.lock);
  pthread_cond_destroy(&self.bell);
  return unused;
}

int worker_try_start(void) {
  pthread_mutex_lock(&pool.lock);
  int error = pool.count > 0 ? 0 : add_worker();
  pthread_mutex_unlock(&pool.lock);
  return error;
}

void worker_post(job_t *job) {
  job->next = NULL;
  pthread_mutex_lock(&pool.lock);
  *(pool.first ? &pool.last->next : &pool.first) = job;
  pool.last = job;
  find_worker();
  pthread_mutex_unlock(&pool.lock);
}

void worker_retry(void) {
  pthread_mutex_lock(&pool.lock);
  if (pool.first) find_worker();
  pthread_mutex_unlock(&pool.lock);
}

bool worker_is_this_thread(void) {
  return is_worker;
}
