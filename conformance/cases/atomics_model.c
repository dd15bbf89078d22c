#include "atomics_model.h"

#include <stdlib.h>

#include "atomics.h"
#include "harness.h"

typedef union {
  uint32_t bits32;
  uint64_t bits64;
  float real32;
  double real64;
} pun_t;

static uint64_t cut(const atomics_model_t *model, uint64_t value) {
  return model->bits == 32 ? (uint32_t)value : value;
}

static double to_real(const atomics_model_t *model, uint64_t bits) {
  if (model->bits == 32) return (pun_t){.bits32 = (uint32_t)bits}.real32;
  return (pun_t){.bits64 = bits}.real64;
}

static uint64_t from_real(const atomics_model_t *model, double real) {
  if (model->bits == 32) return (pun_t){.real32 = (float)real}.bits32;
  return (pun_t){.real64 = real}.bits64;
}

uint64_t atomics_model_initial(const atomics_model_t *model) {
  if (model->kind == KIND_POINTER) return model->base;
  if (model->kind == KIND_FLOAT) return from_real(model, model->bits == 32 ? 0.25 : 0x1p-30);
  return cut(model, 0x35a6c9533ca9569a);
}

uint64_t atomics_model_operand(const atomics_model_t *model, uint32_t item) {
  uint64_t scattered = (item + 1ULL) * 0x9e3779b97f4a7c15;
  uint64_t bit = 1ULL << (scattered >> 40) % model->bits;
  bool is_step = model->operation == ATOMICS_ADD || model->operation == ATOMICS_SUB;
  if (model->kind == KIND_POINTER) return (is_step ? 0 : model->base) + 8 * (item + 1ULL);
  // Halves, so small that no sum is rounded.
  if (model->kind == KIND_FLOAT) return from_real(model, (double)(scattered >> 56) - 127.5);
  if (model->operation == ATOMICS_AND) return cut(model, ~bit);
  if (model->operation == ATOMICS_OR) return bit;
  return cut(model, scattered);
}

static bool is_less(const atomics_model_t *model, uint64_t a, uint64_t b) {
  if (model->kind == KIND_FLOAT) return to_real(model, a) < to_real(model, b);
  uint64_t sign = model->kind == KIND_SIGNED ? 1ULL << (model->bits - 1) : 0;
  return (a ^ sign) < (b ^ sign);
}

static uint64_t apply(const atomics_model_t *model, uint64_t value, uint64_t operand) {
  bool is_real = model->kind == KIND_FLOAT;
  switch (model->operation) {
  case ATOMICS_LOAD:
    return value;
  case ATOMICS_COMPARE_EXCHANGE:
    return value == atomics_model_initial(model) ? operand : value;
  case ATOMICS_ADD:
    if (is_real) return from_real(model, to_real(model, value) + to_real(model, operand));
    return cut(model, value + operand);
  case ATOMICS_SUB:
    if (is_real) return from_real(model, to_real(model, value) - to_real(model, operand));
    return cut(model, value - operand);
  case ATOMICS_MIN:
    return is_less(model, operand, value) ? operand : value;
  case ATOMICS_MAX:
    return is_less(model, value, operand) ? operand : value;
  case ATOMICS_AND:
    return value & operand;
  case ATOMICS_OR:
    return value | operand;
  case ATOMICS_XOR:
    return value ^ operand;
  default:
    return operand;
  }
}

// An operation leads from the value that it saw to the value that it left.
typedef struct {
  uint64_t from, to;
  size_t taken;  // In the first step from each value: how many of those have been walked.
} step_t;

static int compare_steps(const void *a, const void *b) {
  uint64_t left = ((const step_t *)a)->from;
  uint64_t right = ((const step_t *)b)->from;
  return (left > right) - (left < right);
}

// A step from `value` that has not been walked yet, or NULL.
static const step_t *take_step(step_t *steps, size_t count, uint64_t value) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (steps[middle].from < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  size_t next = low < count ? low + steps[low].taken : count;
  if (next == count || steps[low].from != value || steps[next].from != value) return NULL;
  steps[low].taken++;
  return &steps[next];
}

// Whether one walk from `initial` to `final` uses every step once (Hierholzer's method). The walk
// is found backwards, so each dead end must be where the part found so far begins.
static bool steps_form_a_walk(step_t *steps, size_t count, uint64_t *trail, uint64_t initial,
                              uint64_t final) {
  qsort(steps, count, sizeof *steps, compare_steps);
  size_t depth = 0;
  size_t walked = 0;
  trail[0] = initial;
  for (uint64_t wanted = final;; wanted = trail[--depth]) {
    for (const step_t *step = NULL; (step = take_step(steps, count, trail[depth])); walked++) {
      trail[++depth] = step->to;
    }
    if (trail[depth] != wanted) return false;
    if (depth == 0) return walked == count;
  }
}

bool atomics_model_explains(const atomics_model_t *model, size_t count, const uint64_t *operands,
                            const uint64_t *seen, uint64_t final) {
  if (model->operation == ATOMICS_STORE) {  // It sees nothing, and any of them may be the last.
    size_t i = 0;
    while (i < count && operands[i] != final) i++;
    return i < count;
  }
  step_t *steps = calloc(count, sizeof *steps);
  uint64_t *trail = calloc(count + 1, sizeof *trail);
  REQUIRE(steps && trail);
  for (size_t i = 0; i < count; i++) {
    steps[i] = (step_t){.from = seen[i], .to = apply(model, seen[i], operands[i])};
  }
  bool explained = steps_form_a_walk(steps, count, trail, atomics_model_initial(model), final);
  free(steps);
  free(trail);
  return explained;
}
