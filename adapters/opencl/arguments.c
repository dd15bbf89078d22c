#include "arguments.h"

#include <stdlib.h>
#include <string.h>

#include "buffer.h"
#include "device.h"

static uint8_t parameter_kind(cl_kernel native, cl_uint index) {
  cl_kernel_arg_address_qualifier space = 0;
  cl_kernel_arg_access_qualifier access = 0;
  ocl.clGetKernelArgInfo(native, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                         NULL);
  if (space == 0) return 0;
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) return TAC_ARG_LOCAL;
  if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) return TAC_ARG_VALUE;
  // Images and pipes are global too, and only they have an access qualifier.
  ocl.clGetKernelArgInfo(native, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                         NULL);
  return access == CL_KERNEL_ARG_ACCESS_NONE ? TAC_ARG_POINTER : 0;
}

tac_status_t ocl_parameters_read(ocl_parameters_t *parameters, const tac_adapter_device_t *device,
                                 cl_kernel native, const char *kernel_name) {
  cl_uint count = 0;
  TRY(OCL_CALL(clGetKernelInfo, native, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
  *parameters = (ocl_parameters_t){device, kernel_name, count, calloc((size_t)count + 1, 1)};
  if (!parameters->kinds) return ADAPTER_OUT_OF_MEMORY("a kernel's parameters");
  for (cl_uint i = 0; i < count; i++) parameters->kinds[i] = parameter_kind(native, i);
  return TAC_OK;
}

void ocl_parameters_free(ocl_parameters_t *parameters) {
  free(parameters->kinds);
}

// A pointer and a value of its size stand for each other, as on the other backends. Unconverted,
// the driver would take such a value for a cl_mem, and follow it.
static tac_arg_t convert(const tac_arg_t *given, tac_arg_kind_t wanted) {
  tac_arg_t arg = *given;
  if (wanted == TAC_ARG_VALUE && given->kind == TAC_ARG_POINTER) {
    arg = (tac_arg_t){TAC_ARG_VALUE, sizeof given->value, &given->value};
  } else if (wanted == TAC_ARG_POINTER && given->kind == TAC_ARG_VALUE &&
             given->bytes == sizeof(void *)) {
    arg.kind = TAC_ARG_POINTER;
    memcpy(&arg.value, given->value, sizeof arg.value);
  }
  return arg;
}

static bool goes_as_object(const tac_adapter_device_t *device, const tac_arg_t *arg) {
  if (arg->kind != TAC_ARG_POINTER) return false;
  return arg->value ? ocl_buffer_find(arg->value).buffer != NULL : device->has_fragile_svm;
}

ocl_layout_t ocl_arguments_layout(const ocl_parameters_t *parameters, const tac_arg_t *args) {
  ocl_layout_t layout = {0};
  if (!parameters->device->has_fragile_svm) return layout;
  for (uint32_t i = 0; i < parameters->count; i++) {
    tac_arg_t arg = convert(&args[i], parameters->kinds[i]);
    if (goes_as_object(parameters->device, &arg)) layout.bits[i / 64] |= UINT64_C(1) << i % 64;
  }
  return layout;
}

static tac_status_t set_argument(const ocl_parameters_t *parameters, cl_kernel native,
                                 cl_uint index, const tac_arg_t *given) {
  static const char *const kinds[] = {[TAC_ARG_VALUE] = "a value",
                                      [TAC_ARG_POINTER] = "a pointer",
                                      [TAC_ARG_LOCAL] = "local memory"};
  const tac_adapter_device_t *device = parameters->device;
  tac_arg_kind_t wanted = parameters->kinds[index];
  tac_arg_t arg = convert(given, wanted);
  if (wanted && wanted != arg.kind) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                        "argument %u of kernel \"%s\" must be %s, not %s", index,
                        parameters->kernel_name, kinds[wanted], kinds[arg.kind]);
  }
  const char *call = "clSetKernelArg";
  cl_int error = CL_SUCCESS;
  if (goes_as_object(device, &arg)) {
    ocl_place_t place;
    cl_mem view = NULL;
    TRY(ocl_buffer_locate(device->platform, arg.value, 0, &place));
    TRY(ocl_buffer_view(&place, &view));
    error = ocl.clSetKernelArg(native, index, sizeof view, &view);
  } else if (arg.kind == TAC_ARG_VALUE) {
    error = ocl.clSetKernelArg(native, index, arg.bytes, arg.value);
  } else if (arg.kind == TAC_ARG_LOCAL) {
    error = ocl.clSetKernelArg(native, index, arg.bytes ? arg.bytes : 1, NULL);  // 0 is refused.
  } else if (device->uses_usm) {
    call = "clSetKernelArgMemPointerINTEL";
    error = device->platform->clSetKernelArgMemPointerINTEL(native, index, arg.value);
  } else {
    call = "clSetKernelArgSVMPointer";
    error = ocl.clSetKernelArgSVMPointer(native, index, arg.value);
  }
  tac_status_t status = ocl_check(call, error);
  if (status != TAC_ERROR_INVALID_ARGUMENT) return status;
  return OCL_FAIL_BECAUSE(status, call, error,
                          "argument %u of kernel \"%s\" has the wrong size or kind", index,
                          parameters->kernel_name);
}

tac_status_t ocl_arguments_set(const ocl_parameters_t *parameters, cl_kernel native,
                               const tac_arg_t *args) {
  for (cl_uint i = 0; i < parameters->count; i++)
    TRY(set_argument(parameters, native, i, &args[i]));
  return TAC_OK;
}
