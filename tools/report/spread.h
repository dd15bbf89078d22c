// How many durations there were of each length, in bounded memory. The lengths are exact until
// there are too many different ones; then neighbours are taken together.
#ifndef TACTUS_TOOLS_REPORT_SPREAD_H_
#define TACTUS_TOOLS_REPORT_SPREAD_H_

#include <stddef.h>
#include <stdint.h>

// Starts as zeros.
typedef struct {
  struct spread_bin {
    double value;  // The mean of those in it.
    uint64_t count;
  } * bins;
  size_t used, capacity;
  unsigned dropped_bits;  // Values that differ only in so many bits share a bin.
} spread_t;

// `room` is how many bins it may grow to, at least 64.
void spread_add(spread_t *spread, double value, size_t room);

// Adds all of `other`, and frees that.
void spread_absorb(spread_t *spread, spread_t *other, size_t room);

// These give 0 where there are no values.
double spread_median(spread_t *spread);
// The smallest value that at least `percent` of them do not exceed.
double spread_percentile(spread_t *spread, unsigned percent);

void spread_free(spread_t *spread);

#endif  // TACTUS_TOOLS_REPORT_SPREAD_H_
