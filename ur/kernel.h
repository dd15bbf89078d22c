// A kernel, with the arguments that UR sets one by one and Tactus takes at the launch.
//
// Each argument has a slot of its own from the start, so setting one takes no lock, and allocates
// only when its value is larger than ever before.
#ifndef TACTUS_UR_KERNEL_H_
#define TACTUS_UR_KERNEL_H_

#include "metadata.h"

typedef struct arg_slot_t {
  void *storage;  // for a value
  size_t capacity;
  ur_mem_handle_t buffer;  // if it may still move; then the launch looks up its address
} arg_slot_t;

// A kernel on one device.
typedef struct variant_t {
  tac_kernel_t *tactus;  // null if the program was not built for the device
  tac_kernel_info_t info;
  group_limits_t limits;  // from the driver and the metadata together
} variant_t;

struct ur_kernel_handle_t_ {
  handle_t handle;
  ur_program_handle_t program;  // retained
  const variant_t *first;       // any that exists
  tac_arg_t *args;
  arg_slot_t *slots;
  uint32_t slot_count;
  atomic_uint arg_count;  // as the driver says, or else as far as arguments have been set
  atomic_bool has_movable_buffers;
  variant_t variants[];  // by the device's index
};

ur_result_t kernel_get_variant(ur_kernel_handle_t kernel, ur_device_handle_t device,
                               const variant_t **out_variant);

#endif  // TACTUS_UR_KERNEL_H_
