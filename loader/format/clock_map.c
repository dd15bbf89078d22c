#include "format/clock_map.h"

#include <stdlib.h>

enum {
  BILLION = 1000000000,
  UNKNOWN_RATE_PPB = 200000,  // Until the rate is measured: twice what a crystal is allowed.
  WANDER_PPB = 2000,          // How far a measured rate may stray, as with temperature.
  JUMP_PPB = 10000000,        // Off by more than this is a jump, not a drift.
  GENTLE_SLEW = 1000,         // A small correction is spread over this many times its size,
  STEEP_SLEW = 20,            // and a large one over no fewer than this.
  SLEW_NS = 10000000,
  DRIFT_BUDGET_NS = 2000,  // What drift may add to the uncertainty before a new sample is due.
  MAX_HORIZON_NS = 250000000,
  NOISY_NS = 12000,  // More than the uncertainty of an undisturbed sample.
  MAX_COUNTER_BITS = 61,
};
static const int64_t BASELINE_NS = 10LL * BILLION;  // The rate is measured over about this long.

static int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}
static int64_t larger(int64_t a, int64_t b) {
  return a > b ? a : b;
}

// value * numerator / denominator.
static int64_t scale(int64_t value, int64_t numerator, int64_t denominator) {
  const int64_t limit = 1LL << MAX_COUNTER_BITS;
  int64_t product = 0;
  if (!__builtin_mul_overflow(value, numerator, &product)) {
    return larger(-limit, smaller(product / denominator, limit));
  }
  __int128 wide = (__int128)value * numerator / denominator;
  if (wide > limit) return limit;
  return wide < -limit ? -limit : (int64_t)wide;
}

static int64_t rate_error(const clock_map_t *map) {
  return map->knot_count > 0 ? map->rate_error_ppb : UNKNOWN_RATE_PPB;
}

// Follows the measured rate from a point, in either direction.
static clock_point_t extend(const clock_map_t *map, clock_point_t from, int64_t device_ns) {
  int64_t distance = device_ns - from.device_ns;
  return (clock_point_t){
      device_ns,
      from.host_ns + distance + scale(distance, map->rate_ppb, BILLION),
      from.uncertainty_ns + scale(llabs(distance), rate_error(map), BILLION),
  };
}

static clock_point_t interpolate(clock_point_t left, clock_point_t right, int64_t device_ns) {
  int64_t span = right.device_ns - left.device_ns;
  int64_t distance = device_ns - left.device_ns;
  int64_t wander = scale(smaller(distance, span - distance), WANDER_PPB, BILLION);
  return (clock_point_t){
      device_ns,
      left.host_ns + scale(distance, right.host_ns - left.host_ns, span),
      left.uncertainty_ns + scale(distance, right.uncertainty_ns - left.uncertainty_ns, span) +
          wander,
  };
}

clock_point_t clock_map_at(const clock_map_t *map, int64_t device_ns) {
  size_t after = map->knot_count;  // From the end, where nearly all stamps are.
  while (after > 0 && map->knots[after - 1].device_ns > device_ns) after--;
  if (after == 0) return extend(map, map->knots[0], device_ns);
  if (after == map->knot_count) return extend(map, map->knots[after - 1], device_ns);
  return interpolate(map->knots[after - 1], map->knots[after], device_ns);
}

void clock_map_commit(clock_map_t *map, int64_t device_ns) {
  map->committed_ns = larger(map->committed_ns, device_ns);
}

int64_t clock_map_device_ns_near(const clock_map_t *map, int64_t host_ns) {
  size_t i = map->knot_count - 1;
  while (i > 0 &&
         llabs(map->knots[i - 1].host_ns - host_ns) <= llabs(map->knots[i].host_ns - host_ns)) {
    i--;
  }
  int64_t distance = host_ns - map->knots[i].host_ns;
  return map->knots[i].device_ns + distance - scale(distance, map->rate_ppb, BILLION);
}

int64_t clock_map_horizon_ns(const clock_map_t *map) {
  int64_t budget = larger(DRIFT_BUDGET_NS, map->last.uncertainty_ns / 2);
  return smaller(scale(budget, BILLION, map->rate_error_ppb), MAX_HORIZON_NS);
}

static int64_t earliest(clock_point_t point) {
  return point.host_ns - point.uncertainty_ns;
}
static int64_t latest(clock_point_t point) {
  return point.host_ns + point.uncertainty_ns;
}

static clock_point_t between(int64_t device_ns, int64_t earliest_ns, int64_t latest_ns) {
  int64_t half = (latest_ns - earliest_ns + 1) / 2;
  return (clock_point_t){device_ns, earliest_ns + half, half};
}

// Where the function goes for a sample: towards the early edge of a noisy one. Commands that read
// early can be moved up whole. Those that read late pile up against the time at which they were
// seen to have ended, and lose their durations.
static clock_point_t lean(clock_point_t sample) {
  int64_t step = smaller(sample.uncertainty_ns, 2 * larger(sample.uncertainty_ns - NOISY_NS, 0));
  return (clock_point_t){sample.device_ns, sample.host_ns - step, sample.uncertainty_ns + step};
}

clock_point_t clock_map_combine(const clock_map_t *map, const clock_point_t *samples,
                                size_t count) {
  int64_t device_ns = samples[count - 1].device_ns;
  int64_t upper = INT64_MAX;
  for (size_t i = 0; i < count; i++) {
    upper = smaller(upper, latest(extend(map, samples[i], device_ns)));
  }
  int64_t lower = INT64_MIN;
  for (size_t i = 0; i < count; i++) {
    int64_t bound = earliest(extend(map, samples[i], device_ns));
    if (bound <= upper) lower = larger(lower, bound);
  }
  return between(device_ns, lower, upper);
}

// Makes `knot` the last one.
static void end_with(clock_map_t *map, clock_point_t knot) {
  while (map->knot_count > 0 && map->knots[map->knot_count - 1].device_ns >= knot.device_ns) {
    map->knot_count--;
  }
  if (map->knot_count == CLOCK_MAP_KNOTS) {
    size_t kept = 0;
    for (size_t i = 0; i < CLOCK_MAP_KNOTS; i++) {
      if (i >= CLOCK_MAP_KNOTS / 2 || i % 2 == 0) map->knots[kept++] = map->knots[i];
    }
    map->knot_count = kept;
  }
  map->knots[map->knot_count++] = knot;
}

static void restart(clock_map_t *map, clock_point_t sample) {
  map->rate_error_ppb = rate_error(map);
  map->knot_count = 0;
  map->committed_ns = INT64_MIN;
  map->base = sample;
  end_with(map, lean(sample));
}

// Each stamp is mapped from the sample on its own side of the break.
static void add_after_jump(clock_map_t *map, clock_point_t sample, bool device_is_ahead) {
  int64_t gap = sample.device_ns - map->last.device_ns;
  int64_t edge = larger(map->committed_ns, map->last.device_ns + (device_is_ahead ? gap / 2 : 0));
  if (map->forgets_at_jumps || edge + 1 >= sample.device_ns) {
    restart(map, sample);
    return;
  }
  end_with(map, clock_map_at(map, edge));
  end_with(map, extend(map, lean(sample), edge + 1));
  end_with(map, lean(sample));
  map->base = sample;
}

static int64_t rate_between(clock_point_t from, clock_point_t to) {
  int64_t span = to.device_ns - from.device_ns;
  return scale(to.host_ns - from.host_ns - span, BILLION, span);
}

static void measure_rate(clock_map_t *map, clock_point_t sample) {
  int64_t span = sample.device_ns - map->base.device_ns;
  int64_t error =
      scale(map->base.uncertainty_ns + sample.uncertainty_ns, BILLION, span) + WANDER_PPB;
  bool is_due = span > BASELINE_NS;
  if (error < map->rate_error_ppb * (is_due ? 2 : 1)) {
    map->rate_ppb = rate_between(map->base, sample);
    map->rate_error_ppb = error;
  }
  if (is_due || sample.uncertainty_ns * 4 < map->base.uncertainty_ns) map->base = sample;
}

// Leads the function from `pivot`, which must not move, onto the line through the sample.
static void bend(clock_map_t *map, clock_point_t pivot, clock_point_t sample, bool was_right) {
  clock_point_t aim = extend(map, sample, pivot.device_ns);
  int64_t correction = llabs(aim.host_ns - pivot.host_ns);
  int64_t bound = correction + aim.uncertainty_ns;
  pivot.uncertainty_ns = was_right ? smaller(pivot.uncertainty_ns, bound) : bound;
  int64_t slew =
      smaller(scale(correction, GENTLE_SLEW, 1), larger(SLEW_NS, scale(correction, STEEP_SLEW, 1)));
  end_with(map, pivot);
  end_with(map, extend(map, sample, larger(sample.device_ns, pivot.device_ns + slew + 1)));
}

void clock_map_add(clock_map_t *map, clock_point_t sample) {
  if (map->knot_count == 0) {
    restart(map, sample);
    map->last = sample;
    return;
  }
  clock_point_t predicted = extend(map, map->last, sample.device_ns);
  int64_t elapsed = sample.device_ns - map->last.device_ns;
  int64_t miss = llabs(sample.host_ns - predicted.host_ns) - sample.uncertainty_ns;
  if (miss > map->last.uncertainty_ns + scale(llabs(elapsed), JUMP_PPB, BILLION)) {
    add_after_jump(map, sample, sample.host_ns < predicted.host_ns);
    map->last = sample;
    return;
  }
  if (elapsed <= 0) return;

  clock_point_t pivot = clock_map_at(map, larger(map->committed_ns, map->last.device_ns));
  bool was_right = miss <= predicted.uncertainty_ns;
  if (was_right) {
    // A noisy sample only narrows.
    if (sample.uncertainty_ns > smaller(predicted.uncertainty_ns, NOISY_NS)) {
      sample = between(sample.device_ns, larger(earliest(sample), earliest(predicted)),
                       smaller(latest(sample), latest(predicted)));
    }
    measure_rate(map, sample);
  } else {  // The rate has changed: measure it anew.
    int64_t noise = scale(map->last.uncertainty_ns + sample.uncertainty_ns, BILLION, elapsed);
    if (noise < UNKNOWN_RATE_PPB) map->rate_ppb = rate_between(map->last, sample);
    map->rate_error_ppb = UNKNOWN_RATE_PPB;
    map->base = sample;
  }
  bend(map, pivot, lean(sample), was_right);
  map->last = sample;
}

int64_t ticks_to_ns(int64_t ticks, uint64_t ticks_per_second) {
  return ticks_per_second == BILLION ? ticks : scale(ticks, BILLION, (int64_t)ticks_per_second);
}

int64_t ticks_from_ns(int64_t ns, uint64_t ticks_per_second) {
  return scale(ns, (int64_t)ticks_per_second, BILLION);
}

int64_t ticks_range(uint32_t bits) {
  return 1LL << smaller(bits, MAX_COUNTER_BITS);
}

int64_t ticks_unwrap(uint64_t raw, uint32_t bits, int64_t lowest) {
  return lowest + (int64_t)((raw - (uint64_t)lowest) & (uint64_t)(ticks_range(bits) - 1));
}
