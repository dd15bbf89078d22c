// A command that has been checked and put in the form that adapters take. Queues and graphs share
// these functions, so a command is refused in the same way by both.
#ifndef TACTUS_LOADER_COMMAND_COMMAND_H_
#define TACTUS_LOADER_COMMAND_COMMAND_H_

#include <tactus/adapter.h>

// It points to the caller's arguments or pattern until it is copied.
typedef struct {
  // A command with nothing to do is a MARKER here. A HOST_FUNCTION never reaches an adapter.
  tac_adapter_command_t native;
  tac_command_kind_t kind;  // What the caller asked for.
  union {
    tac_kernel_t *kernel;
    struct {
      tac_host_function_t function;
      void *user_data;
    } host;
  };
} command_t;

// A command that only waits and signals: a marker, barrier or tag.
static inline void command_init(command_t *command, tac_command_kind_t kind) {
  command->native.struct_size = sizeof command->native;
  command->native.kind = TAC_COMMAND_MARKER;
  command->kind = kind;
}

// What a kernel's launches are checked against, worked out once.
typedef struct {
  uint64_t value_bytes, local_bytes;
  // These are for launches of one dimension.
  uint64_t group_count;
  uint32_t group_size;         // 0 if the kernel requires one.
  uint32_t single_group_size;  // Up to this size the loader makes a launch one work-group.
} launch_limits_t;

launch_limits_t command_launch_limits(const tac_kernel_t *kernel);

// Arguments of another stride than ours are packed into *out_packed, which the caller frees, also
// after a failure.
tac_status_t command_from_launch(command_t *command, const tac_device_t *device,
                                 const tac_launch_t *launch, void **out_packed);
tac_status_t command_set_args(command_t *command, uint32_t count, uint32_t stride,
                              const tac_arg_t *args, void **out_packed);

tac_status_t command_from_copy(command_t *command, const tac_device_t *device,
                               const tac_copy_t *copy);
tac_status_t command_from_fill(command_t *command, const tac_device_t *device,
                               const tac_fill_t *fill);
tac_status_t command_from_prefetch(command_t *command, const tac_device_t *device,
                                   const void *pointer, size_t bytes);
tac_status_t command_from_host_function(command_t *command, tac_host_function_t function,
                                        void *user_data);
tac_status_t command_from_native(command_t *command, const tac_device_t *device,
                                 const tac_native_command_t *native);

// Stands between an adapter and a native function, so that the function's status is not taken for
// the driver's. command_native_result() turns the status of the adapter's call into the command's.
typedef struct {
  tac_adapter_command_t command;  // To be given in place of the original.
  tac_adapter_native_t original;
  tac_status_t status;
} native_call_t;

void command_begin_native(native_call_t *call, const command_t *command);
tac_status_t command_native_result(const native_call_t *call, tac_status_t status);

// Whether running it runs the program's own code.
static inline bool command_calls_program(const command_t *command) {
  tac_command_kind_t kind = command->native.kind;
  return kind == TAC_COMMAND_HOST_FUNCTION || kind == TAC_COMMAND_NATIVE;
}

// How many bytes it copies, fills or prefetches.
uint64_t command_bytes(const command_t *command);

// A copy keeps what the command points to in `payload`, which is aligned to 8 bytes.
size_t command_payload_bytes(const command_t *command);
void command_copy(command_t *copy, const command_t *command, void *payload);

// A copy in a buffer that is reused for the next. Zeroed, it has none.
typedef struct {
  command_t *command;
  size_t capacity;
} kept_command_t;

tac_status_t command_keep(kept_command_t *kept, const command_t *command);
void command_discard(kept_command_t *kept);

#endif  // TACTUS_LOADER_COMMAND_COMMAND_H_
