#include "program.h"

#include <stdlib.h>

void program_clear(const tac_adapter_program_t *parts) {
  if (parts->module && !parts->is_wrapped) {
    CLEAN_UP_ON_DEVICE(parts->device, module_unload, parts->module);
  }
  free(parts->linked);
  free(parts->log);
  free(parts->kernel_names);
}

tac_status_t program_create(tac_adapter_program_t *parts, tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t *program = malloc(sizeof *program);
  tac_status_t status = program ? TAC_OK : ADAPTER_OUT_OF_MEMORY("a program");
  if (program && parts->module) status = vendor_kernel_names(parts, &parts->kernel_names);
  if (status != TAC_OK) {
    program_clear(parts);
    free(program);
    return status;
  }
  *program = *parts;
  out_desc->program = program;
  out_desc->native = parts->module;
  out_desc->log = parts->log;
  out_desc->kernel_names = parts->kernel_names;
  return TAC_OK;
}

tac_status_t program_fail(driver_result_t result, const void *slot, const char *log) {
  const tac_status_t status = vendor_status(result);
  const char *cause = status == TAC_ERROR_INVALID_IMAGE ? "the image is not one for this device"
                                                        : "the program did not build";
  return adapter_loader->fail(status, result, "%s: %s%s%s", cause,
                              driver_describe(result, slot).text, *log ? "\n" : "", log);
}

tac_status_t program_wrap(tac_adapter_device_t *device, void *native,
                          tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t parts = {.device = device, .module = native, .is_wrapped = true};
  RETURN_ON_DEVICE(device, program_create(&parts, out_desc));
}

void program_destroy(tac_adapter_program_t *program) {
  program_clear(program);
  free(program);
}

tac_status_t program_get_binary(tac_adapter_program_t *program, const void **out_image,
                                size_t *out_bytes) {
  if (!program->image) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver gives no image of a wrapped module");
  }
  *out_image = program->image;
  *out_bytes = program->image_bytes;
  return TAC_OK;
}

static tac_status_t find_global(driver_module_t module, const char *name, void **out_pointer,
                                size_t *out_bytes) {
  driver_address_t address = 0;
  const driver_result_t result = driver.module_get_global(&address, out_bytes, module, name);
  if (program_lacks_name(result)) {
    return adapter_loader->fail(TAC_ERROR_NOT_FOUND, result, "the program has no global '%s': %s",
                                name, driver_describe(result, &driver.module_get_global).text);
  }
  TRY(driver_check(result, &driver.module_get_global));
  *out_pointer = (void *)(uintptr_t)address;
  return TAC_OK;
}

tac_status_t program_get_global(tac_adapter_program_t *program, const char *name,
                                void **out_pointer, size_t *out_bytes) {
  if (!program->module && program->is_wrapped) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver does not tell a native kernel's module");
  }
  if (!program->module) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_STATE, "a program has no globals until it is linked");
  }
  RETURN_ON_DEVICE(program->device, find_global(program->module, name, out_pointer, out_bytes));
}
