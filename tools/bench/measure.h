// Times one or two sides in short batches that take turns, so that both meet the same machine.
#ifndef TACTUS_TOOLS_BENCH_MEASURE_H_
#define TACTUS_TOOLS_BENCH_MEASURE_H_

#include <stdbool.h>
#include <stdint.h>

typedef bool (*operation_t)(void *state, uint32_t index);

// A batch is `prepare`, then `operation` for each index, then `drain`. The first and the last are
// optional, and are given the size of the batch.
typedef struct {
  void *state;
  operation_t prepare, operation, drain;
} side_t;

// Per operation.
typedef struct {
  double caller_ns;      // The median over the batches.
  double drained_ns;     // The same with `drain`, which shows work that was only put off.
  double background_ns;  // The mean CPU time of the process's other threads.
} cost_t;

typedef struct {
  cost_t costs[2];
  double ratio;        // The median of the first side's time over the second's, round by round.
  double ratio_error;  // At 95% confidence.
  uint32_t rounds;
} measurement_t;

// Warms both sides, then runs rounds for about `budget_ns`. The second side may have no operation.
bool measure(const side_t sides[2], uint32_t batch, uint64_t budget_ns, measurement_t *out);

#endif  // TACTUS_TOOLS_BENCH_MEASURE_H_
