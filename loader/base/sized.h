// Structs that cross the ABI. Each is read and written by the size that the other side gave, which
// may be that of an older or a newer release.
#ifndef TACTUS_LOADER_BASE_SIZED_H_
#define TACTUS_LOADER_BASE_SIZED_H_

#include <tactus/adapter.h>

#include "base/error.h"

// Each struct with the last field of its first release. An entry never changes.
#define SIZED_STRUCTS(X)                     \
  X(tac_adapter_device_desc_t, stamp_bits)   \
  X(tac_allocation_t, alignment)             \
  X(tac_clock_info_t, drift_uncertainty_ppb) \
  X(tac_copy_t, source_slice_pitch)          \
  X(tac_device_info_t, max_group_registers)  \
  X(tac_fill_t, row_pitch)                   \
  X(tac_graph_info_t, memory_bytes)          \
  X(tac_kernel_info_t, private_memory_bytes) \
  X(tac_launch_t, shared_block_bytes)        \
  X(tac_memory_info_t, bytes)                \
  X(tac_native_command_t, user_data)         \
  X(tac_native_device_t, context)            \
  X(tac_observer_desc_t, user_data)          \
  X(tac_pool_desc_t, keep_bytes)             \
  X(tac_pool_info_t, peak_used_bytes)        \
  X(tac_program_desc_t, reserved)            \
  X(tac_program_info_t, kernel_names)        \
  X(tac_queue_desc_t, submit_time)           \
  X(tac_queue_info_t, recording)             \
  X(tac_spec_constant_t, value)              \
  X(tac_times_t, shift_ns)                   \
  X(tac_unavailable_t, reason)               \
  X(tac_arg_t, value)

// The sizes that a struct can have: from `first` on, of which this library knows `known` bytes.
typedef struct {
  uint32_t first, known;
} sizes_t;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type.
#define FIRST_SIZE_CASE(type, last) , type : offsetof(type, last) + sizeof(((type *)0)->last)
#define SIZES_OF(pointer) \
  ((sizes_t){_Generic(*(pointer)SIZED_STRUCTS(FIRST_SIZE_CASE)), sizeof *(pointer)})

#define CHECK_POINTER(pointer) \
  TRY((pointer) ? TAC_OK : FAIL(TAC_ERROR_INVALID_ARGUMENT, "%s is null", #pointer))

// Checks the size that a caller gave for a struct, or for the items of an array.
OUT_OF_LINE tac_status_t struct_check_size(size_t size, sizes_t sizes, const char *name);

// Copies a caller's struct of `size` bytes, with zeros for the fields that it lacks. Refuses it if
// it sets one that this library does not know.
OUT_OF_LINE tac_status_t struct_adapt(void *copy, const void *input, size_t size, sizes_t sizes,
                                      const char *name);

// Refuses a value in a field that has no meaning yet, so that a later release can give it one.
tac_status_t struct_check_unset(uint32_t field, const char *name);

// Leaves `input` pointing at a struct of this library's size, which lasts to the end of the block.
#define CHECK_INPUT(input)                                                                       \
  __typeof__((void)0, *(input)) input##_adapted;                                                 \
  do {                                                                                           \
    CHECK_POINTER(input);                                                                        \
    if (UNLIKELY((input)->struct_size != sizeof *(input))) {                                     \
      TRY(struct_adapt(&input##_adapted, input, (input)->struct_size, SIZES_OF(input), #input)); \
      (input) = &input##_adapted;                                                                \
    }                                                                                            \
  } while (0)

#define CHECK_OUTPUT(output)                                                    \
  do {                                                                          \
    CHECK_POINTER(output);                                                      \
    if ((output)->struct_size != sizeof *(output)) {                            \
      TRY(struct_check_size((output)->struct_size, SIZES_OF(output), #output)); \
    }                                                                           \
  } while (0)

static inline tac_status_t check_flags(uint32_t flags, uint32_t known, const char *what) {
  if ((flags & ~known) == 0) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, "unknown %s flags 0x%x", what, flags & ~known);
}

// Fills `size` bytes from a value of `known` bytes, with zeros past its end.
void struct_fit(void *copy, size_t size, const void *value, size_t known);

// Fills a result that has passed CHECK_OUTPUT from `value`, keeping its struct_size.
void struct_write(void *output, const void *value, size_t known);

// Copies a struct that starts with its size from an adapter.
void struct_read(void *copy, size_t known, const void *source);

// Copies `count` items from an array of another stride. The caller frees it, also after a failure.
OUT_OF_LINE tac_status_t struct_pack(const void *items, size_t count, size_t stride, sizes_t sizes,
                                     const char *name, void **out_packed);

#endif  // TACTUS_LOADER_BASE_SIZED_H_
