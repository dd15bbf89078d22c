// What atomic operations must do, worked out on the host. Values are bit patterns, widened with
// zeros.
#ifndef TACTUS_CONFORMANCE_ATOMICS_MODEL_H
#define TACTUS_CONFORMANCE_ATOMICS_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT, KIND_POINTER } atomics_kind_t;

// One operation (ATOMICS_LOAD and so on) on one type.
typedef struct {
  uint32_t operation;
  atomics_kind_t kind;
  uint32_t bits;
  uint64_t base;  // Pointers point into the allocation that starts here.
} atomics_model_t;

// What every cell starts as, and what a compare-exchange expects.
uint64_t atomics_model_initial(const atomics_model_t *model);

// Operands that differ between work-items, use all of the type's bits, and have both signs.
uint64_t atomics_model_operand(const atomics_model_t *model, uint32_t item);

// Whether `count` operations on one cell, done one at a time in some order, could have seen these
// values and left `final`.
bool atomics_model_explains(const atomics_model_t *model, size_t count, const uint64_t *operands,
                            const uint64_t *seen, uint64_t final);

#endif  // TACTUS_CONFORMANCE_ATOMICS_MODEL_H
