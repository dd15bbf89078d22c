#include "spread.h"

#include <stdlib.h>
#include <string.h>

#include "failure.h"

// Fewer change no whole number of nanoseconds that is worth telling apart.
enum { FIRST_DROPPED_BITS = 32 };

static int compare(const void *left, const void *right) {
  double a = ((const struct spread_bin *)left)->value;
  double b = ((const struct spread_bin *)right)->value;
  return (a > b) - (a < b);
}

static uint64_t key_of(const spread_t *spread, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits >> spread->dropped_bits;
}

// The bins are sorted.
static void join_neighbours(spread_t *spread) {
  struct spread_bin *last = spread->bins;
  for (size_t i = 1; i < spread->used; i++) {
    struct spread_bin bin = spread->bins[i];
    if (key_of(spread, bin.value) == key_of(spread, last->value)) {
      last->count += bin.count;
      last->value += (bin.value - last->value) * (double)bin.count / (double)last->count;
    } else {
      *++last = bin;
    }
  }
  spread->used = (size_t)(last - spread->bins) + 1;
}

static void sort(spread_t *spread) {
  if (!spread->used) return;
  qsort(spread->bins, spread->used, sizeof *spread->bins, compare);
  join_neighbours(spread);
}

static void make_room(spread_t *spread, size_t room) {
  sort(spread);
  if (spread->used * 2 < spread->capacity) return;
  if (spread->capacity * 2 <= room) {
    spread->capacity = spread->capacity ? spread->capacity * 2 : 2;
    spread->bins = allocated(realloc(spread->bins, spread->capacity * sizeof *spread->bins));
    return;
  }
  while (spread->used * 2 > spread->capacity) {
    spread->dropped_bits = spread->dropped_bits ? spread->dropped_bits + 1 : FIRST_DROPPED_BITS;
    join_neighbours(spread);
  }
}

static void add_bin(spread_t *spread, struct spread_bin bin, size_t room) {
  if (spread->used == spread->capacity) make_room(spread, room);
  spread->bins[spread->used++] = bin;
}

void spread_add(spread_t *spread, double value, size_t room) {
  add_bin(spread, (struct spread_bin){value, 1}, room);
}

void spread_absorb(spread_t *spread, spread_t *other, size_t room) {
  for (size_t i = 0; i < other->used; i++) add_bin(spread, other->bins[i], room);
  spread_free(other);
}

static uint64_t sort_and_count(spread_t *spread) {
  sort(spread);
  uint64_t count = 0;
  for (size_t i = 0; i < spread->used; i++) count += spread->bins[i].count;
  return count;
}

// From 0.
static double value_at(const spread_t *spread, uint64_t rank) {
  for (size_t i = 0; i < spread->used; rank -= spread->bins[i++].count) {
    if (rank < spread->bins[i].count) return spread->bins[i].value;
  }
  return 0;
}

double spread_median(spread_t *spread) {
  uint64_t count = sort_and_count(spread);
  return (value_at(spread, (count - 1) / 2) + value_at(spread, count / 2)) / 2;
}

double spread_percentile(spread_t *spread, unsigned percent) {
  return value_at(spread, (sort_and_count(spread) * percent + 99) / 100 - 1);
}

void spread_free(spread_t *spread) {
  free(spread->bins);
  *spread = (spread_t){0};
}
