// The clock map against a clock whose truth is known.
#include "format/clock_map.h"

#include <stdlib.h>

#include "harness.h"

#define US 1000LL
#define MS 1000000LL
#define SECOND 1000000000LL
#define DAY (86400 * SECOND)
#define PPM 1000LL  // In parts per billion.

enum { ROUNDING_NS = 3 };

TEST_CASE(ticks, a_wrap_between_two_stamps) {
  int64_t start = ticks_unwrap(0xFFFFFFF0, 32, 0);
  CHECK_EQ(ticks_unwrap(0x10, 32, start) - start, 32);
  CHECK_EQ(ticks_unwrap(0xFFFFFFF0, 32, start), start);
  CHECK_EQ(ticks_unwrap(0xFFFFFFF0, 32, -100), -16);
}

TEST_CASE(ticks, any_number_of_wraps_and_junk_in_the_invalid_bits) {
  const uint32_t widths[] = {32, 36};
  for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
    int64_t range = ticks_range(widths[i]);
    CHECK_EQ(range, 1LL << widths[i]);
    for (int64_t wraps = 0; wraps < 100000; wraps = wraps * 3 + 1) {
      int64_t ticks = wraps * range + 12345;
      uint64_t raw = 12345 | 0xABCULL << 48;
      CHECK_EQ(ticks_unwrap(raw, widths[i], ticks), ticks);
      CHECK_EQ(ticks_unwrap(raw, widths[i], ticks - range + 1), ticks);
      CHECK_EQ(ticks_unwrap(raw, widths[i], ticks + 1), ticks + range);
    }
  }
}

TEST_CASE(ticks, a_64_bit_counter_may_pass_zero) {
  uint64_t origin = UINT64_MAX - 15;
  int64_t lowest = -ticks_range(64) / 2;
  CHECK_EQ(ticks_unwrap(0x10 - origin, 64, lowest), 32);
  CHECK_EQ(ticks_unwrap(UINT64_MAX - 20 - origin, 64, lowest), -5);
}

TEST_CASE(ticks, are_scaled_exactly) {
  const int64_t rate = 19200000;
  CHECK_EQ(ticks_to_ns(rate, rate), SECOND);
  CHECK_EQ(ticks_to_ns(-rate, rate), -SECOND);
  CHECK_EQ(ticks_to_ns(rate * 86400 * 3650 + 192, rate), 3650 * DAY + 10 * US);
  CHECK_EQ(ticks_from_ns(3650 * DAY + 10 * US, rate), rate * 86400 * 3650 + 192);
  CHECK_EQ(ticks_to_ns(INT64_MAX, 1), 1LL << 61);
  CHECK_EQ(ticks_to_ns(INT64_MIN, 1), -(1LL << 61));
}

// A device, its true relation to the host, and a map that is fed samples of it.
typedef struct {
  clock_map_t map;
  int64_t device_ns, host_ns;  // Now.
  int64_t rate_ppb;            // How much faster the host's clock runs.
  unsigned short random[3];
} world_t;

static world_t world_with(int64_t rate_ppb, unsigned short seed) {
  return (world_t){.host_ns = 400 * DAY, .rate_ppb = rate_ppb, .random = {1, seed, seed}};
}

static int64_t random_between(world_t *world, int64_t lowest, int64_t highest) {
  return lowest + (nrand48(world->random) << 31 | nrand48(world->random)) % (highest - lowest + 1);
}

// As likely to be small as large.
static int64_t random_size(world_t *world, int64_t lowest, int doublings) {
  int64_t size = lowest << random_between(world, 0, doublings);
  return random_between(world, size, 2 * size);
}

// Holds for as far back as the rate has not changed.
static int64_t truth(const world_t *world, int64_t device_ns) {
  int64_t distance = device_ns - world->device_ns;
  return world->host_ns + distance + (int64_t)((__int128)distance * world->rate_ppb / SECOND);
}

static void pass(world_t *world, int64_t duration_ns) {
  world->host_ns = truth(world, world->device_ns + duration_ns);
  world->device_ns += duration_ns;
}

static void sample(world_t *world, int64_t uncertainty_ns) {
  int64_t error = random_between(world, -uncertainty_ns, uncertainty_ns);
  clock_map_add(&world->map,
                (clock_point_t){world->device_ns, world->host_ns + error, uncertainty_ns});
}

// Maps a stamp as the loader does, and checks it against the truth.
static clock_point_t read_stamp(world_t *world, int64_t device_ns) {
  clock_point_t point = clock_map_at(&world->map, device_ns);
  clock_map_commit(&world->map, device_ns);
  CHECK_LE(llabs(point.host_ns - truth(world, device_ns)), point.uncertainty_ns + ROUNDING_NS);
  return point;
}

static void check_short_kernel(world_t *world) {
  int64_t start = read_stamp(world, world->device_ns - 10 * US).host_ns;
  CHECK_LE(llabs(read_stamp(world, world->device_ns).host_ns - start - 10 * US), US / 10);
}

TEST_CASE(clock_map, a_duration_does_not_age) {
  const int64_t ages[] = {SECOND, 3600 * SECOND, DAY, 30 * DAY, 3650 * DAY};
  for (int64_t rate = -100 * PPM; rate <= 100 * PPM; rate += 100 * PPM) {
    world_t world = world_with(rate, 0);
    sample(&world, 3 * US);
    for (size_t i = 0; i < sizeof ages / sizeof *ages; i++) {
      pass(&world, ages[i]);
      sample(&world, 3 * US);
      check_short_kernel(&world);
      CHECK_LE(clock_map_at(&world.map, world.device_ns).uncertainty_ns, 4 * US);
    }
  }
}

TEST_CASE(clock_map, measures_drift_and_stays_precise_for_ten_minutes) {
  for (int64_t rate = -100 * PPM; rate <= 100 * PPM; rate += 200 * PPM) {
    world_t world = world_with(rate, 0);
    sample(&world, 3 * US);
    int64_t first_horizon = clock_map_horizon_ns(&world.map);
    for (int second = 0; second < 600; second++) {
      pass(&world, SECOND);
      sample(&world, 3 * US);
      CHECK_LE(llabs(world.map.rate_ppb - rate), world.map.rate_error_ppb);
      pass(&world, clock_map_horizon_ns(&world.map));
      CHECK_LE(read_stamp(&world, world.device_ns).uncertainty_ns, 6 * US);
    }
    CHECK_LE(llabs(world.map.rate_ppb - rate), PPM);
    CHECK_LT(first_horizon * 10, clock_map_horizon_ns(&world.map));
    CHECK_LE(llabs(clock_map_device_ns_near(&world.map, world.host_ns + 3600 * SECOND) -
                   world.device_ns - 3600 * (SECOND - rate)),
             10 * MS);
  }
}

TEST_CASE(clock_map, a_noisy_sample_does_no_harm) {
  world_t world = world_with(PPM, 0);
  sample(&world, 2 * US);
  pass(&world, 10 * MS);
  sample(&world, 5 * MS);
  CHECK_LE(read_stamp(&world, world.device_ns).uncertainty_ns, 5 * US);
}

TEST_CASE(clock_map, recovers_from_a_noisy_start) {
  world_t world = world_with(PPM, 0);
  sample(&world, 5 * MS);
  for (int i = 0; i < 30; i++) {
    read_stamp(&world, world.device_ns);
    pass(&world, 10 * MS);
    sample(&world, 2 * US);
  }
  CHECK_LE(read_stamp(&world, world.device_ns).uncertainty_ns, 3 * US);
  check_short_kernel(&world);
}

TEST_CASE(clock_map, noisy_samples_make_it_neither_late_nor_slow) {
  world_t world = world_with(0, 1);
  int64_t error = INT64_MIN + MS;
  for (int i = 0; i < 100; i++) {
    sample(&world, 5 * MS - 40 * US * i);
    pass(&world, 10 * US);
    int64_t previous_error = error;
    error = read_stamp(&world, world.device_ns).host_ns - world.host_ns;
    CHECK_LE(error, US);
    CHECK_LE(previous_error - ROUNDING_NS, error);
  }
}

TEST_CASE(clock_map, follows_a_change_of_rate) {
  world_t world = world_with(100 * PPM, 0);
  for (int i = 0; i < 200; i++) {
    if (i == 100) world.rate_ppb = -100 * PPM;
    pass(&world, 250 * MS);
    sample(&world, 2 * US);
    check_short_kernel(&world);
  }
  CHECK_LE(llabs(world.map.rate_ppb + 100 * PPM), PPM);
}

// The device's clock leaps ahead, stands still (as in suspend), or starts again from an earlier
// time.
TEST_CASE(clock_map, follows_a_jump) {
  const int64_t jumps[][2] = {{30 * DAY, 0}, {0, 3600 * SECOND}, {-DAY, 0}};
  for (size_t i = 0; i < 2 * sizeof jumps / sizeof *jumps; i++) {
    world_t world = world_with(0, 0);
    world.map.forgets_at_jumps = i % 2;
    sample(&world, 2 * US);
    pass(&world, MS);
    int64_t stamp = world.device_ns;
    int64_t before = read_stamp(&world, stamp).host_ns;
    pass(&world, MS);
    world.device_ns += jumps[i / 2][0];
    world.host_ns += jumps[i / 2][1];
    sample(&world, 2 * US);
    check_short_kernel(&world);
    if (!world.map.forgets_at_jumps && jumps[i / 2][0] >= 0) {
      CHECK_EQ(clock_map_at(&world.map, stamp).host_ns, before);
    }
  }
}

TEST_CASE(clock_map, a_burst_is_narrower_than_its_samples) {
  const clock_map_t map = {0};
  const clock_point_t burst[] = {{0, 1400, 600}, {100, 700, 600}, {200, 5000, 5000}};
  clock_point_t point = clock_map_combine(&map, burst, 3);
  CHECK_EQ(point.device_ns, 200);
  CHECK_EQ(point.host_ns, 1200);
  CHECK_EQ(point.uncertainty_ns, 200);
  const clock_point_t contradicting[] = {{0, 1000, 100}, {0, 2000, 100}};
  CHECK_EQ(clock_map_combine(&map, contradicting, 2).host_ns, 1000);
}

static void check_never_decreases(const clock_map_t *map) {
  for (size_t i = 0; i < map->knot_count; i++) {
    const clock_point_t *knot = &map->knots[i];
    CHECK(i == 0 || (knot[-1].device_ns < knot->device_ns && knot[-1].host_ns <= knot->host_ns));
    CHECK_LE(clock_map_at(map, knot->device_ns - 1).host_ns, knot->host_ns);
    CHECK_LE(knot->host_ns, clock_map_at(map, knot->device_ns + 1).host_ns);
  }
}

// Samples come at any pace and with any noise. Stamps are read early, late or not at all, and the
// rate wanders by 1 ppm.
static void run_random_history(unsigned short seed) {
  world_t world = world_with(0, seed);
  int64_t rate = world.rate_ppb = random_between(&world, -100 * PPM, 100 * PPM);
  sample(&world, random_size(&world, 100, 15));
  clock_point_t newest = read_stamp(&world, 0);
  for (int step = 0; step < 2000 && !test_has_failed(); step++) {
    world.rate_ppb = rate + random_between(&world, -PPM / 2, PPM / 2);
    int64_t began = world.device_ns;
    pass(&world, random_size(&world, 10 * US, step % 100 == 0 ? 38 : 15));
    if (random_between(&world, 0, 2) > 0) sample(&world, random_size(&world, 100, 15));
    CHECK_LE(llabs(clock_map_at(&world.map, newest.device_ns).host_ns - newest.host_ns),
             ROUNDING_NS);
    if (random_between(&world, 0, 2) == 0) continue;
    clock_point_t point = read_stamp(&world, random_between(&world, began, world.device_ns));
    CHECK_LE(newest.host_ns, point.host_ns);
    newest = point;
    if (step % 100 == 99) check_never_decreases(&world.map);
  }
}

TEST_CASE(clock_map, never_decreases_and_is_within_its_uncertainty) {
  for (unsigned short seed = 0; seed < 200 && !test_has_failed(); seed++) {
    run_random_history(seed);
    if (test_has_failed()) FAIL_CHECK("with the seed %u", seed);
  }
}
