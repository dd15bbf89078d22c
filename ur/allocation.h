// The memory that a platform's pointers point into, whether from Tactus or from the driver itself.
#ifndef TACTUS_UR_ALLOCATION_H_
#define TACTUS_UR_ALLOCATION_H_

#include "api.h"

#define ALLOCATION_ALIGNMENT 256U  // the least that the plugin asks for

typedef struct allocation_t {
  tac_memory_kind_t kind;
  ur_device_handle_t device;
  char *base;
  size_t bytes;
} allocation_t;

// `alignment` is 0 or a power of two.
ur_result_t allocation_create(ur_device_handle_t device, tac_memory_kind_t kind, size_t bytes,
                              size_t alignment, void **out_pointer);

// Does not wait. The memory is not used again until earlier work has ended.
ur_result_t allocation_free(void *pointer);

// The allocation of the context's platform that holds `pointer`, or TAC_MEMORY_UNKNOWN and zeros.
allocation_t allocation_find(ur_context_handle_t context, const void *pointer);

// Fails if the range starts in an allocation of Tactus and runs past its end.
ur_result_t allocation_check_range(const void *pointer, size_t bytes);

#endif  // TACTUS_UR_ALLOCATION_H_
