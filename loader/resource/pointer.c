// What is known of a pointer, and advice about it.
#include "device/device.h"
#include "device/registry.h"

tac_status_t tac_memory_get_info(const void *pointer, tac_memory_info_t *out_info) {
  TRY(process_check());
  CHECK_OUTPUT(out_info);
  tac_memory_info_t info = registry_look_up(pointer);
  struct_write(out_info, &info, sizeof info);
  return TAC_OK;
}

static tac_status_t describe(tac_device_t *device, const void *pointer, tac_memory_info_t *info) {
  *info = registry_look_up(pointer);
  // The driver would describe a pool's free memory too.
  if (!pointer || info->device || !device->adapter->memory_identify || registry_covers(pointer)) {
    return TAC_OK;
  }
  TRY(device_open(device));
  tac_adapter_device_t *owner = NULL;
  info->struct_size = sizeof *info;
  TRY(device_note(device, device->adapter->memory_identify(device->native, pointer, info, &owner)));
  info->device = info->kind == TAC_MEMORY_UNKNOWN ? NULL : device;
  const backend_t *backend = device->backend;
  for (uint32_t i = 0; info->device && owner && i < backend->device_count; i++) {
    if (backend->devices[i].native == owner) info->device = &backend->devices[i];
  }
  return TAC_OK;
}

tac_status_t tac_device_get_memory_info(tac_device_t *device, const void *pointer,
                                        tac_memory_info_t *out_info) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_OUTPUT(out_info);
  tac_memory_info_t info;
  TRY(describe(device, pointer, &info));
  struct_write(out_info, &info, sizeof info);
  return TAC_OK;
}

tac_status_t tac_memory_advise(tac_device_t *device, const void *pointer, size_t bytes,
                               tac_advice_t advice) {
  TRY(handle_check(device, HANDLE_DEVICE));
  if ((unsigned)advice > TAC_ADVICE_ACCESSED_BY_DEVICE) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a kind of advice", (int)advice);
  }
  tac_memory_kind_t kind = TAC_MEMORY_UNKNOWN;
  TRY(registry_classify(device, pointer, bytes, "advised range", &kind));
  tac_memory_info_t info;
  TRY(describe(device, pointer, &info));
  bool is_foreign = !registry_covers(pointer);
  size_t room = info.bytes - ((uintptr_t)pointer - (uintptr_t)info.base);
  if (!info.device || (is_foreign && info.base && bytes > room)) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the advised range is not inside an allocation");
  }
  if (is_foreign) kind = info.kind;
  if (kind != TAC_MEMORY_SHARED || bytes == 0 || !device->adapter->memory_advise) return TAC_OK;
  TRY(device_open(device));
  registry_note_advice(pointer);
  return device_note(device,
                     device->adapter->memory_advise(device->native, pointer, bytes, advice));
}
