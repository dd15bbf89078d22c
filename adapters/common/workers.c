#include "workers.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

// After this long without a job a worker ends, so that none outlives the program's threads.
enum { IDLE_SECONDS = 2 };
enum { TIMER_SLACK_NS = 5000 };  // Jobs that poll sleep for tens of microseconds.

static struct {
  pthread_mutex_t lock;  // Guards the rest. No other lock is taken under it.
  pthread_cond_t posted;
  job_t *first, *last;
  unsigned count;
  unsigned idle;  // Waiting for a job, or just started.
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER};

static _Thread_local bool is_worker;

static void *work(void *unused);

static int add_worker(void) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
  sigset_t blocked;
  sigset_t old;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &old);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, work, NULL);
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  if (error != 0) return error;
  pthread_detach(thread);
  pool.count++;
  pool.idle++;
  return 0;
}

// If no thread can be had, the first job waits for a busy worker, or for the next try.
static void find_worker(void) {
  if (pool.idle > 0) {
    pthread_cond_signal(&pool.posted);
  } else {
    (void)add_worker();
  }
}

// Returns NULL when this worker is no longer needed.
static job_t *await_job(void) {
  while (!pool.first) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    int timed_out = pthread_cond_clockwait(&pool.posted, &pool.lock, CLOCK_MONOTONIC, &deadline);
    if (timed_out && !pool.first) return NULL;
  }
  job_t *job = pool.first;
  pool.first = job->next;
  return job;
}

static void *work(void *unused) {
  is_worker = true;
  prctl(PR_SET_NAME, WORKER_NAME);
  prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
  pthread_mutex_lock(&pool.lock);
  for (job_t *job = await_job(); job; job = await_job()) {
    pool.idle--;
    if (pool.first) find_worker();
    pthread_mutex_unlock(&pool.lock);
    job->run(job);
    pthread_mutex_lock(&pool.lock);
    pool.idle++;
  }
  pool.idle--;
  pool.count--;
  pthread_mutex_unlock(&pool.lock);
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
