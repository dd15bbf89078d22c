#include "samples.h"

#include <math.h>
#include <stdlib.h>

#include "failure.h"

void samples_add(samples_t *samples, double value) {
  if (samples->count == samples->capacity) {
    samples->capacity = 2 * samples->capacity + 256;
    samples->values = allocated(realloc(samples->values, samples->capacity * sizeof(double)));
  }
  samples->values[samples->count++] = value;
}

static int compare(const void *left, const void *right) {
  double difference = *(const double *)left - *(const double *)right;
  return (difference > 0) - (difference < 0);
}

double samples_median(samples_t *samples) {
  if (!samples->count) return 0;
  qsort(samples->values, samples->count, sizeof(double), compare);
  return (samples->values[(samples->count - 1) / 2] + samples->values[samples->count / 2]) / 2;
}

double samples_percentile(samples_t *samples, size_t percent) {
  if (!samples->count) return 0;
  qsort(samples->values, samples->count, sizeof(double), compare);
  return samples->values[(samples->count * percent + 99) / 100 - 1];
}

double samples_median_error(samples_t *samples) {
  if (!samples->count) return 0;
  qsort(samples->values, samples->count, sizeof(double), compare);
  // How many samples fall below the true median is binomial, with a deviation of sqrt(n) / 2.
  double count = (double)samples->count;
  size_t outside = (size_t)fmax(0, (count - 1.96 * sqrt(count)) / 2);
  return (samples->values[samples->count - 1 - outside] - samples->values[outside]) / 2;
}

double samples_finish(samples_t *samples) {
  double median = samples_median(samples);
  free(samples->values);
  *samples = (samples_t){0};
  return median;
}
