// Runs the kernels of atomics.h. There are thousands of cases, so each device keeps one queue, one
// allocation and its programs for all of them. For the cases' own thread only.
#ifndef TACTUS_CONFORMANCE_ATOMICS_RIG_H
#define TACTUS_CONFORMANCE_ATOMICS_RIG_H

#include "atomics.h"
#include "tactus/tactus.h"

#define ATOMICS_MAX_ITEMS 4096

typedef enum {
  PROGRAM_INT32,
  PROGRAM_INT64,
  PROGRAM_FLOAT32,
  PROGRAM_FLOAT64,
  PROGRAM_MESSAGE,
  PROGRAM_COUNT
} atomics_program_t;

typedef struct atomics_rig {
  tac_device_t *device;
  // Powers of two: an ordinary launch, its groups, and what is sure to be within one sub-group.
  uint32_t items, group_size, sub_group_size;
  tac_queue_t *queue;
  char *memory;
  void *staging;
  tac_kernel_t *kernels[PROGRAM_COUNT];  // Each is built when a case first needs it.
  bool was_tried[PROGRAM_COUNT];
  struct atomics_rig *next;
} atomics_rig_t;

atomics_rig_t *atomics_rig_of(tac_device_t *device);

// Runs the program's kernel on `items` work-items. `arrays` are its pointer arguments, of which the
// first `items` values go to the device, in the program's width, and come back.
void atomics_rig_run(atomics_rig_t *rig, atomics_program_t program, const atomics_request *request,
                     uint32_t items, uint64_t arrays[][ATOMICS_MAX_ITEMS]);

#endif  // TACTUS_CONFORMANCE_ATOMICS_RIG_H
