// A growing list of measurements, and its order statistics.
#ifndef TACTUS_TOOLS_SAMPLES_H_
#define TACTUS_TOOLS_SAMPLES_H_

#include <stddef.h>

// Starts as zeros.
typedef struct {
  double *values;
  size_t count, capacity;
} samples_t;

void samples_add(samples_t *samples, double value);

// These sort the samples, and give 0 where there are none.
double samples_median(samples_t *samples);
// The smallest sample that at least `percent` of them do not exceed.
double samples_percentile(samples_t *samples, size_t percent);
// Half the width of the median's 95% confidence interval, whatever the distribution.
double samples_median_error(samples_t *samples);

// Frees the samples, and returns their median.
double samples_finish(samples_t *samples);

#endif  // TACTUS_TOOLS_SAMPLES_H_
