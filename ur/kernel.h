// A kernel, with the arguments that UR sets one by one and Tactus takes at the launch.
//
// Each argument has a slot of its own from the start, so setting one takes no lock, and allocates
// only when its value is larger than ever before.
#ifndef TACTUS_UR_KERNEL_H_
#define TACTUS_UR_KERNEL_H_

#include "buffer.h"
#include "device.h"
#include "metadata.h"
#include "report.h"

typedef struct arg_slot_t {
  void *storage;  // for a value
  size_t capacity;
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
  ur_platform_handle_t platform;
  ur_native_handle_t owned;  // a native kernel that the client has handed over, or 0
  const variant_t *first;    // any that exists
  tac_arg_t *args;           // one allocation holds this and the next two
  ur_mem_handle_t *buffers;  // those that may still move; the launch looks up their addresses
  arg_slot_t *slots;
  uint32_t slot_count;
  atomic_uint arg_count;  // as the driver says, or else as far as arguments have been set
  atomic_bool has_movable_buffers;
  variant_t variants[];  // by the device's index
};

static inline ur_result_t kernel_get_variant(ur_kernel_handle_t kernel, ur_device_handle_t device,
                                             const variant_t **out_variant) {
  if (device->platform != kernel->platform || !kernel->variants[device->index].tactus) {
    return FAIL(INVALID_KERNEL, "the kernel %s is not built for %s", kernel->first->info.name,
                device->info.id);
  }
  *out_variant = &kernel->variants[device->index];
  return UR_RESULT_SUCCESS;
}

ur_result_t kernel_refuse_arg(ur_kernel_handle_t kernel, uint32_t index, size_t bytes);

// Checks an argument's index and size. A value is not copied.
static inline ur_result_t kernel_make_arg(ur_kernel_handle_t kernel, uint32_t index,
                                          tac_arg_kind_t kind, size_t bytes, const void *value,
                                          tac_arg_t *out_arg) {
  *out_arg = (tac_arg_t){kind, (uint32_t)bytes, value};
  bool fits = kind == TAC_ARG_POINTER || (bytes > 0 && bytes <= UINT32_MAX);
  if (index < kernel->slot_count && fits) return UR_RESULT_SUCCESS;
  ur_result_t result = kernel_refuse_arg(kernel, index, bytes);
  if (result == UR_RESULT_SUCCESS) __builtin_unreachable();
  return result;
}

// A buffer's address; or null, and the buffer as `out_movable`, if the launch must look it up. An
// empty accessor has no buffer.
static inline const void *kernel_address_of(ur_mem_handle_t buffer, ur_mem_handle_t *out_movable) {
  bool can_move = buffer && buffers_can_move(buffer->context);
  *out_movable = can_move ? buffer : NULL;
  return buffer && !can_move ? buffer_address(buffer) : NULL;
}

// Copies one argument that is set in the kernel into both arrays. True if it is a movable buffer.
static inline bool kernel_copy_arg(ur_kernel_handle_t kernel, uint32_t index, tac_arg_t *args,
                                   ur_mem_handle_t *buffers) {
  args[index] = kernel->args[index];
  buffers[index] = kernel->buffers[index];
  return buffers[index] != NULL;
}

// Sets an argument for later launches, with a copy of a value.
ur_result_t kernel_set_arg(ur_kernel_handle_t kernel, uint32_t index, tac_arg_kind_t kind,
                           size_t bytes, const void *value);
ur_result_t kernel_set_buffer(ur_kernel_handle_t kernel, uint32_t index, ur_mem_handle_t buffer);

// Says that this thread's launch had more work-items in a group than the driver allows.
void kernel_note_oversized_group(const variant_t *variant);

#endif  // TACTUS_UR_KERNEL_H_
