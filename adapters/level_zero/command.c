#include "command.h"

#include "kernel.h"
#include "transfer.h"

bool command_is_single(const list_t *list, const tac_adapter_command_t *command) {
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    return true;
  case TAC_COMMAND_COPY:
    return transfer_copy_is_single(&command->as.copy);
  case TAC_COMMAND_FILL:
    return transfer_fill_is_single(list, &command->as.fill);
  default:
    return false;
  }
}

tac_status_t command_append(list_t *list, const tac_adapter_command_t *command, sync_t sync) {
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    return kernel_append(list, &command->as.launch, sync);
  case TAC_COMMAND_COPY:
    return transfer_copy(list, &command->as.copy, sync);
  case TAC_COMMAND_FILL:
    return transfer_fill(list, &command->as.fill, sync);
  case TAC_COMMAND_PREFETCH:
    return list_appended(list, NO_SYNC,
                         CALL(zeCommandListAppendMemoryPrefetch, list->handle,
                              command->as.prefetch.pointer, command->as.prefetch.bytes));
  default:
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "a command list cannot hold a command of kind %d",
                        (int)command->kind);
  }
}
