// Native commands: the program's own function, which an adapter calls.
#include "command/command.h"
#include "device/device.h"

tac_status_t command_from_native(command_t *command, const tac_device_t *device,
                                 const tac_native_command_t *native) {
  CHECK_INPUT(native);
  CHECK_POINTER(native->function);
  TRY(check_flags(native->flags, TAC_NATIVE_BUILDS_GRAPH, "native command"));
  TRY(device_require(device, device_has(device, TAC_CAP_NATIVE_COMMANDS), "native commands"));
  command_init(command, TAC_COMMAND_NATIVE);
  command->native.kind = TAC_COMMAND_NATIVE;
  command->native.as.native = (tac_adapter_native_t){
      .function = native->function, .user_data = native->user_data, .flags = native->flags};
  return TAC_OK;
}

static tac_status_t call_original(const tac_native_target_t *target, void *user_data) {
  native_call_t *call = user_data;
  call->status = call->original.function(target, call->original.user_data);
  return call->status == TAC_OK ? TAC_OK : TAC_ERROR_CANCELLED;
}

void command_begin_native(native_call_t *call, const command_t *command) {
  *call = (native_call_t){command->native, command->native.as.native, TAC_OK};
  call->command.as.native.function = call_original;
  call->command.as.native.user_data = call;
}

tac_status_t command_native_result(const native_call_t *call, tac_status_t status) {
  if (call->status == TAC_OK) return status;
  status = call->status == TAC_NOT_READY ? TAC_ERROR_DRIVER : call->status;
  return FAIL(status, "the native function failed with %s", tac_status_name(call->status));
}
