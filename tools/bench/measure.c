#include "measure.h"

#include <math.h>
#include <time.h>

#include "failure.h"
#include "samples.h"

enum { LEAST_ROUNDS = 4, MOST_ROUNDS = 4000 };

typedef struct {
  samples_t caller, drained;
  double background_ns;
} tally_t;

static double clock_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

// The caller's own time is read on both sides, so that the reads do not count as background.
static double other_threads_ns(void) {
  double own = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  double all = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  return all - (own + clock_ns(CLOCK_THREAD_CPUTIME_ID)) / 2;
}

static bool run_batch(const side_t *side, uint32_t batch, tally_t *tally) {
  if (!side->operation) return true;
  if (side->prepare && !side->prepare(side->state, batch)) return false;
  double background = other_threads_ns();
  uint64_t start = tac_time_now_ns();
  for (uint32_t i = 0; i < batch; i++) {
    if (!side->operation(side->state, i)) return false;
  }
  uint64_t end = tac_time_now_ns();
  if (side->drain && !side->drain(side->state, batch)) return false;
  if (!tally) return true;
  samples_add(&tally->drained, (double)(tac_time_now_ns() - start) / batch);
  tally->background_ns += (other_threads_ns() - background) / batch;
  samples_add(&tally->caller, (double)(end - start) / batch);
  return true;
}

static bool warm(const side_t sides[2], uint32_t batch, uint64_t duration_ns) {
  uint64_t deadline = tac_time_now_ns() + duration_ns;
  do {
    if (!run_batch(&sides[0], batch, NULL) || !run_batch(&sides[1], batch, NULL)) return false;
  } while (tac_time_now_ns() < deadline);
  return true;
}

bool measure(const side_t sides[2], uint32_t batch, uint64_t budget_ns, measurement_t *out) {
  tally_t tallies[2] = {0};
  samples_t ratios = {0};
  bool ok = warm(sides, batch, budget_ns / 10);
  uint64_t deadline = tac_time_now_ns() + budget_ns;
  uint32_t rounds = 0;
  // Each side goes first equally often.
  while (ok && rounds < MOST_ROUNDS &&
         (rounds < LEAST_ROUNDS || rounds % 2 || tac_time_now_ns() < deadline)) {
    uint32_t first = rounds % 2;
    ok = run_batch(&sides[first], batch, &tallies[first]) &&
         run_batch(&sides[!first], batch, &tallies[!first]);
    // A side that runs twice in a row is warmer the second time, so a ratio spans both orders.
    if (ok && sides[1].operation && first) {
      const double *ours = &tallies[0].caller.values[rounds - 1];
      const double *theirs = &tallies[1].caller.values[rounds - 1];
      samples_add(&ratios, (ours[0] + ours[1]) / fmax(theirs[0] + theirs[1], 1e-3));
    }
    rounds++;
  }
  out->rounds = rounds;
  out->ratio_error = samples_median_error(&ratios);
  out->ratio = samples_finish(&ratios);
  for (int i = 0; i < 2; i++) {
    out->costs[i] =
        (cost_t){samples_finish(&tallies[i].caller), samples_finish(&tallies[i].drained),
                 rounds ? fmax(0, tallies[i].background_ns / rounds) : 0};
  }
  return ok;
}
