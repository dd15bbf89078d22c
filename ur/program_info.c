// What a program is asked for: kernels, globals, binaries and logs.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "context.h"
#include "device.h"
#include "program.h"
#include "report.h"

// Null unless the program is an executable on `device`. Needs the lock.
static const build_t *executable_on(ur_program_handle_t program, ur_device_handle_t device) {
  if (device->platform != program->context->platform) return NULL;
  const build_t *build = &program->builds[device->index];
  return build->type == UR_PROGRAM_BINARY_TYPE_EXECUTABLE ? build : NULL;
}

// Needs the lock.
static ur_result_t find_first_executable(ur_program_handle_t program,
                                         ur_device_handle_t *out_device) {
  for (uint32_t i = 0; i < program->device_count; i++) {
    *out_device = program->devices[i];
    if (executable_on(program, *out_device)) return UR_RESULT_SUCCESS;
  }
  return FAIL(INVALID_PROGRAM_EXECUTABLE, "the program is not built");
}

ur_result_t program_create_kernel(ur_program_handle_t program, ur_device_handle_t device,
                                  const char *name, tac_kernel_t **out_kernel) {
  *out_kernel = NULL;
  pthread_mutex_lock(&program->lock);
  const build_t *build = executable_on(program, device);
  tac_status_t status = build ? TAC_ERROR_NOT_FOUND : TAC_OK;
  for (uint32_t i = 0; status == TAC_ERROR_NOT_FOUND && i < build->module_count; i++) {
    status = tac_kernel_create(build->modules[i], name, out_kernel);
  }
  pthread_mutex_unlock(&program->lock);
  return from_tactus_or(status, TAC_ERROR_NOT_FOUND, UR_RESULT_ERROR_INVALID_KERNEL_NAME);
}

ur_result_t program_get_module(ur_program_handle_t program, tac_program_t **out_module,
                               ur_device_handle_t *out_device) {
  pthread_mutex_lock(&program->lock);
  ur_result_t result = find_first_executable(program, out_device);
  if (result == UR_RESULT_SUCCESS) {
    const build_t *build = executable_on(program, *out_device);
    *out_module = build->modules[0];
    if (build->module_count > 1)
      result = FAIL(UNSUPPORTED_FEATURE, "the program is several modules");
  }
  pthread_mutex_unlock(&program->lock);
  return result;
}

ur_result_t urProgramGetNativeHandle(ur_program_handle_t program, ur_native_handle_t *out_native) {
  tac_program_t *module;
  ur_device_handle_t device;
  void *native;
  // The driver makes its own object only in the build.
  if (program_get_module(program, &module, &device) != UR_RESULT_SUCCESS) {
    return UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
  }
  RETURN_IF_FAILED(from_tactus(tac_program_get_native(module, &native)));
  *out_native = (ur_native_handle_t)native;
  return UR_RESULT_SUCCESS;
}

ur_result_t urProgramGetGlobalVariablePointer(ur_device_handle_t device,
                                              ur_program_handle_t program, const char *name,
                                              size_t *out_bytes, void **out_pointer) {
  const char *symbol = metadata_global_symbol(&program->metadata, name);
  if (metadata_is_scattered(&program->metadata, name)) {
    report_cause(
        "the device global %s has device_image_scope, but is in several of the program's images, "
        "and a copy would reach any one. Compile for one architecture, and with the options "
        "from `tactus sycl-flags` or with -fsycl-device-code-split=off",
        symbol);
    return report_as_adapter_specific();
  }
  pthread_mutex_lock(&program->lock);
  const build_t *build = executable_on(program, device);
  tac_status_t status = TAC_ERROR_NOT_FOUND;
  for (uint32_t i = 0; build && status == TAC_ERROR_NOT_FOUND && i < build->module_count; i++) {
    status = tac_program_get_global(build->modules[i], symbol, out_pointer, out_bytes);
  }
  pthread_mutex_unlock(&program->lock);
  if (!build) return FAIL(INVALID_PROGRAM_EXECUTABLE, "the program is not built for the device");
  return from_tactus_or(status, TAC_ERROR_NOT_FOUND, UR_RESULT_ERROR_INVALID_VALUE);
}

// Of no bytes where the program has none for the device. Needs the lock.
static image_t binary_on(ur_program_handle_t program, ur_device_handle_t device) {
  const build_t *build = &program->builds[device->index];
  const void *data;
  size_t bytes;
  if (build->module_count == 1 &&
      tac_program_get_binary(build->modules[0], &data, &bytes) == TAC_OK) {
    return (image_t){(void *)data, bytes};
  }
  return build->binary;
}

// The caller passes an array of pointers to room for each binary; a null one is skipped.
static ur_result_t answer_binaries(ur_program_handle_t program, answer_t answer) {
  size_t bytes = program->device_count * sizeof(unsigned char *);
  if (answer.bytes) *answer.bytes = bytes;
  if (!answer.value) return UR_RESULT_SUCCESS;
  if (answer.capacity < bytes) return FAIL(INVALID_SIZE, "each device's binary needs a pointer");
  for (uint32_t i = 0; i < program->device_count; i++) {
    unsigned char *destination = ((unsigned char **)answer.value)[i];
    image_t binary = binary_on(program, program->devices[i]);
    if (destination && binary.data) memcpy(destination, binary.data, binary.bytes);
  }
  return UR_RESULT_SUCCESS;
}

static ur_result_t answer_binary_sizes(ur_program_handle_t program, answer_t answer) {
  size_t sizes[program->device_count];
  for (uint32_t i = 0; i < program->device_count; i++) {
    sizes[i] = binary_on(program, program->devices[i]).bytes;
  }
  return answer_bytes(answer, sizes, sizeof sizes);
}

static ur_result_t answer_kernels(ur_program_handle_t program, bool count_only, answer_t answer) {
  ur_device_handle_t device;
  RETURN_IF_FAILED(find_first_executable(program, &device));
  const build_t *build = executable_on(program, device);
  char *names = NULL;
  size_t length;
  FILE *stream = open_memstream(&names, &length);
  if (!stream) return OUT_OF_MEMORY("kernel names");
  bool known = true;
  for (uint32_t i = 0; i < build->module_count && known; i++) {
    tac_program_info_t info = {.struct_size = sizeof info};
    known = tac_program_get_info(build->modules[i], &info) == TAC_OK && info.kernel_names;
    if (known && info.kernel_names[0]) {
      fprintf(stream, "%s%s", ftell(stream) ? ";" : "", info.kernel_names);
    }
  }
  ur_result_t result;
  if (fclose(stream) != 0) {
    result = OUT_OF_MEMORY("kernel names");
  } else if (!known) {
    result = FAIL(UNSUPPORTED_ENUMERATION, "the driver does not list a program's kernels");
  } else {
    size_t count = length > 0;
    for (size_t i = 0; i < length; i++) count += names[i] == ';';
    result = count_only ? ANSWER(answer, size_t, count) : answer_string(answer, names);
  }
  free(names);
  return result;
}

// Needs the lock.
static ur_result_t answer_query(ur_program_handle_t program, ur_program_info_t query,
                                answer_t answer) {
  switch (query) {
  case UR_PROGRAM_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, program->handle.references);
  case UR_PROGRAM_INFO_CONTEXT:
    return ANSWER(answer, ur_context_handle_t, program->context);
  case UR_PROGRAM_INFO_NUM_DEVICES:
    return ANSWER(answer, uint32_t, program->device_count);
  case UR_PROGRAM_INFO_DEVICES:
    return answer_bytes(answer, program->devices, program->device_count * sizeof *program->devices);
  case UR_PROGRAM_INFO_IL:
    return answer_bytes(answer, program->il.data, program->il.bytes);
  case UR_PROGRAM_INFO_BINARY_SIZES:
    return answer_binary_sizes(program, answer);
  case UR_PROGRAM_INFO_BINARIES:
    return answer_binaries(program, answer);
  case UR_PROGRAM_INFO_NUM_KERNELS:
  case UR_PROGRAM_INFO_KERNEL_NAMES:
    return answer_kernels(program, query == UR_PROGRAM_INFO_NUM_KERNELS, answer);
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urProgramGetInfo(ur_program_handle_t program, ur_program_info_t query, size_t capacity,
                             void *out_value, size_t *out_bytes) {
  pthread_mutex_lock(&program->lock);
  ur_result_t result = answer_query(program, query, (answer_t){capacity, out_value, out_bytes});
  pthread_mutex_unlock(&program->lock);
  return result;
}

static ur_result_t answer_build_query(const build_t *build, ur_program_build_info_t query,
                                      answer_t answer) {
  switch (query) {
  case UR_PROGRAM_BUILD_INFO_STATUS:
    return ANSWER(answer, ur_program_build_status_t, build->status);
  case UR_PROGRAM_BUILD_INFO_OPTIONS:
    return answer_string(answer, build->options ? build->options : "");
  case UR_PROGRAM_BUILD_INFO_LOG:
    return answer_string(answer, build->log ? build->log : "");
  case UR_PROGRAM_BUILD_INFO_BINARY_TYPE:
    return ANSWER(answer, ur_program_binary_type_t, build->type);
  default:
    return REFUSE_QUERY(query);
  }
}

ur_result_t urProgramGetBuildInfo(ur_program_handle_t program, ur_device_handle_t device,
                                  ur_program_build_info_t query, size_t capacity, void *out_value,
                                  size_t *out_bytes) {
  RETURN_IF_FAILED(context_check_device(program->context, device));
  pthread_mutex_lock(&program->lock);
  ur_result_t result = answer_build_query(&program->builds[device->index], query,
                                          (answer_t){capacity, out_value, out_bytes});
  pthread_mutex_unlock(&program->lock);
  return result;
}
