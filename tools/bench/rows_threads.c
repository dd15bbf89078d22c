// Eight threads, each launching on a queue of its own.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum { THREADS = 8 };

typedef struct team team_t;

typedef struct {
  team_t *team;
  side_t sides[2];
  pthread_t thread;
  sem_t go;
  char *failure;  // The worker's until it posts `done`.
} worker_t;

// The same threads run both sides.
struct team {
  bench_t *bench;
  uint32_t launches;  // Of one thread in one round.
  int side;           // The one to run at `go`, or -1 to end.
  int started;
  sem_t done;
  worker_t workers[THREADS];
};

static void *work_on(void *argument) {
  worker_t *worker = argument;
  team_t *team = worker->team;
  const raw_backend_t *raw = team->bench->raw;
  bool ok = !raw || !raw->bind || raw->bind(&team->bench->native);
  while (sem_wait(&worker->go) == 0 && team->side >= 0) {
    const side_t *side = &worker->sides[team->side];
    for (uint32_t i = 0; ok && i < team->launches; i++) ok = side->operation(side->state, i);
    ok = ok && side->drain(side->state, team->launches);
    if (!ok && !worker->failure) worker->failure = allocated(strdup(failure_message()));
    sem_post(&team->done);
  }
  return NULL;
}

static bool run_side(team_t *team, int side) {
  team->side = side;
  for (int i = 0; i < THREADS; i++) sem_post(&team->workers[i].go);
  for (int i = 0; i < THREADS; i++) sem_wait(&team->done);
  for (int i = 0; i < THREADS; i++) {
    if (team->workers[i].failure) return FAIL("%s", team->workers[i].failure);
  }
  return true;
}

static bool run_tactus(void *team, uint32_t index) {
  (void)index;
  return run_side(team, 0);
}

static bool run_raw(void *team, uint32_t index) {
  (void)index;
  return run_side(team, 1);
}

static bool start_worker(team_t *team, const row_t *row) {
  worker_t *worker = &team->workers[team->started];
  work_t *work;
  if (!work_open(team->bench, 0, &work) || !work_raw_side(row, work, &worker->sides[1]))
    return false;
  worker->sides[0] = work_side(row, work);
  worker->team = team;
  sem_init(&worker->go, 0, 0);
  int error = pthread_create(&worker->thread, NULL, work_on, worker);
  if (error) return FAIL("cannot start a thread: %s", strerror(error));
  team->started++;
  return true;
}

static bool run_threads(bench_t *bench, const row_t *row) {
  // A round must outlast the waking of the threads, also where no driver slows the launches.
  team_t team = {.bench = bench, .launches = bench->raw ? 512 : 16384};
  if (bench->quick) team.launches = 4;
  sem_init(&team.done, 0, 0);
  bool ok = true;
  while (ok && team.started < THREADS) ok = start_worker(&team, row);

  const side_t sides[2] = {{&team, .operation = run_tactus},
                           {&team, .operation = bench->raw ? run_raw : NULL}};
  measurement_t measurement;
  ok = ok && measure(sides, 1, 2 * bench->budget_ns, &measurement);
  if (ok) {
    report_measurement(bench, row->name, &measurement,
                       (scale_t){"M/s", 1e3 * THREADS * team.launches, true},
                       bench->raw ? bench->raw->calls[row->raw].description : NULL);
  }

  team.side = -1;
  for (int i = 0; i < team.started; i++) {
    sem_post(&team.workers[i].go);
    pthread_join(team.workers[i].thread, NULL);
    free(team.workers[i].failure);
  }
  return ok;
}

const row_t threads_row = {"threads",
                           "launches a second, run to their end, from 8 threads on 8 queues",
                           ON_DEVICES | ON_LOADER,
                           run_threads,
                           .operation = work_launch,
                           .drain = work_finish,
                           .raw = RAW_LAUNCH};
