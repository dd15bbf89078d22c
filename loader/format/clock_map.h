// One device's clock as a function onto the host's: arithmetic only, in integers.
//
// The function is piecewise linear, continuous and non-decreasing. A new sample never changes what
// has been committed, beyond rounding; the function bends from there to meet it. So stamps that are
// in order on the device stay in order, whenever they are mapped. There are two exceptions: a
// device clock that jumps, and a past so distant that its knots have been thinned out.
#ifndef TACTUS_LOADER_FORMAT_CLOCK_MAP_H_
#define TACTUS_LOADER_FORMAT_CLOCK_MAP_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CLOCK_MAP_KNOTS = 256 };

// The device read device_ns when the host read host_ns, give or take uncertainty_ns.
typedef struct {
  int64_t device_ns, host_ns, uncertainty_ns;
} clock_point_t;

// All zeros is an empty map.
typedef struct {
  clock_point_t knots[CLOCK_MAP_KNOTS];  // By device_ns. Old ones are thinned out.
  size_t knot_count;
  clock_point_t last;      // The newest sample.
  clock_point_t base;      // The sample from which the rate is measured.
  int64_t committed_ns;    // The latest device time whose mapping is fixed.
  int64_t rate_ppb;        // How much faster the host's clock runs.
  int64_t rate_error_ppb;  // A bound on the error of that.
  // For a counter that wraps, where a stamp cannot tell on which side of a jump it was taken.
  bool forgets_at_jumps;
} clock_map_t;

void clock_map_add(clock_map_t *map, clock_point_t sample);

// These need at least one sample.
clock_point_t clock_map_at(const clock_map_t *map, int64_t device_ns);
void clock_map_commit(clock_map_t *map, int64_t device_ns);
// A rough inverse, good enough to count a counter's wraps.
int64_t clock_map_device_ns_near(const clock_map_t *map, int64_t host_ns);
// For how long after the newest sample the map is about as good as that sample.
int64_t clock_map_horizon_ns(const clock_map_t *map);

// The narrowest pair that agrees with a burst of samples, at the device time of the last. An upper
// bound comes from seeing a stamp and always holds; a lower bound that contradicts one is dropped.
clock_point_t clock_map_combine(const clock_map_t *map, const clock_point_t *samples, size_t count);

// Tick counts, with 128-bit intermediates. Results are held within +-2^61.
int64_t ticks_to_ns(int64_t ticks, uint64_t ticks_per_second);
int64_t ticks_from_ns(int64_t ns, uint64_t ticks_per_second);

// How many values a counter of `bits` bits has. Wider than 61 bits counts as 61, which never wraps.
int64_t ticks_range(uint32_t bits);

// The smallest count from `lowest` up whose low `bits` bits are those of `raw`.
int64_t ticks_unwrap(uint64_t raw, uint32_t bits, int64_t lowest);

#endif  // TACTUS_LOADER_FORMAT_CLOCK_MAP_H_
