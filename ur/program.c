// Creating, building and linking programs.
#include "program.h"

#include <stdlib.h>
#include <string.h>

#include "context.h"
#include "device.h"
#include "ownership.h"
#include "platform.h"
#include "program_spirv.h"
#include "report.h"

// Whether images are linked by the driver. For CUDA and HIP the SYCL compiler has already linked
// each image with its own copy of the device libraries, and those would clash.
static bool links_images(ur_device_handle_t device) {
  return device_has(device, TAC_CAP_LINK) &&
         device_takes(device, TAC_IMAGE_SPIRV | TAC_IMAGE_OPENCL_C);
}

static void *duplicate(const void *data, size_t bytes) {
  void *copy = malloc(bytes);
  return copy ? memcpy(copy, data, bytes) : NULL;
}

static ur_result_t copy_image(image_t *image, const void *data, size_t bytes) {
  if (bytes == 0) return FAIL(INVALID_SIZE, "the image is empty");
  free(image->data);
  *image = (image_t){duplicate(data, bytes), bytes};
  return image->data ? UR_RESULT_SUCCESS : OUT_OF_MEMORY("a program's image");
}

static void clear_build(build_t *build) {
  while (build->module_count) tac_program_release(build->modules[--build->module_count]);
  free(build->modules);
  free(build->options);
  free(build->log);
  *build = (build_t){.binary = build->binary,
                     .status = UR_PROGRAM_BUILD_STATUS_NONE,
                     .type = UR_PROGRAM_BINARY_TYPE_NONE};
}

// Takes over the reference to `module`.
static ur_result_t add_module(build_t *build, tac_program_t *module) {
  tac_program_t **modules = reallocarray(build->modules, build->module_count + 1, sizeof module);
  if (!modules) {
    tac_program_release(module);
    return OUT_OF_MEMORY("a program");
  }
  build->modules = modules;
  modules[build->module_count++] = module;
  return UR_RESULT_SUCCESS;
}

// Keeps what a call of Tactus has just made, or its message as the log.
static ur_result_t keep_outcome(build_t *build, tac_status_t status, tac_program_t *module,
                                ur_program_binary_type_t type, ur_result_t failure) {
  if (status != TAC_OK) {
    build->status = UR_PROGRAM_BUILD_STATUS_ERROR;
    build->log = strdup(tac_error_message());
    ur_result_t result = from_tactus(status);
    // The SYCL runtime shows the log only for these two results.
    bool is_of_the_image = status == TAC_ERROR_BUILD_FAILED || status == TAC_ERROR_INVALID_IMAGE ||
                           status == TAC_ERROR_INVALID_ARGUMENT || status == TAC_ERROR_UNSUPPORTED;
    return is_of_the_image ? failure : result;
  }
  RETURN_IF_FAILED(add_module(build, module));
  tac_program_info_t info = {.struct_size = sizeof info};
  if (!build->log && tac_program_get_info(module, &info) == TAC_OK) build->log = strdup(info.log);
  build->status = UR_PROGRAM_BUILD_STATUS_SUCCESS;
  build->type = type;
  return UR_RESULT_SUCCESS;
}

static ur_result_t add_device(ur_program_handle_t program, ur_device_handle_t device) {
  RETURN_IF_FAILED(context_check_device(program->context, device));
  for (uint32_t i = 0; i < program->device_count; i++) {
    if (program->devices[i] == device) return UR_RESULT_SUCCESS;
  }
  program->devices[program->device_count++] = device;
  return UR_RESULT_SUCCESS;
}

static ur_result_t add_metadata(ur_program_handle_t program,
                                const ur_program_properties_t *properties) {
  for (uint32_t i = 0; properties && i < properties->count; i++) {
    const ur_program_metadata_t *item = &properties->pMetadatas[i];
    ur_result_t result = metadata_add(&program->metadata, item);
    if (result == UR_RESULT_ERROR_OUT_OF_HOST_MEMORY) return OUT_OF_MEMORY("a program's metadata");
    if (result != UR_RESULT_SUCCESS) {
      return FAIL(INVALID_VALUE, "the metadata '%s' is malformed", item->pName ? item->pName : "");
    }
  }
  return UR_RESULT_SUCCESS;
}

// Hands out the program if `result` is success, and else releases it.
static ur_result_t finish(ur_result_t result, ur_program_handle_t program,
                          ur_program_handle_t *out_program) {
  if (result == UR_RESULT_SUCCESS) {
    *out_program = program;
  } else {
    urProgramRelease(program);
  }
  return result;
}

static ur_result_t create(ur_context_handle_t context, uint32_t device_count,
                          const ur_device_handle_t *devices,
                          const ur_program_properties_t *properties,
                          ur_program_handle_t *out_program) {
  if (device_count == 0) return FAIL(INVALID_SIZE, "a program needs a device");
  uint32_t capacity = context->platform->device_count;
  ur_program_handle_t program =
      calloc(1, sizeof *program + capacity * (sizeof(build_t) + sizeof *devices));
  if (!program) return OUT_OF_MEMORY("a program");
  handle_init(&program->handle);
  urContextRetain(context);
  program->context = context;
  pthread_mutex_init(&program->lock, NULL);
  for (uint32_t i = 0; i < capacity; i++) clear_build(&program->builds[i]);
  program->devices = (ur_device_handle_t *)&program->builds[capacity];
  ur_result_t result = add_metadata(program, properties);
  for (uint32_t i = 0; i < device_count && result == UR_RESULT_SUCCESS; i++) {
    result = add_device(program, devices[i]);
  }
  return finish(result, program, out_program);
}

ur_result_t urProgramCreateWithIL(ur_context_handle_t context, const void *il, size_t bytes,
                                  const ur_program_properties_t *properties,
                                  ur_program_handle_t *out_program) {
  ur_program_handle_t program;
  RETURN_IF_FAILED(create(context, context->device_count, context->devices, properties, &program));
  return finish(copy_image(&program->il, il, bytes), program, out_program);
}

static ur_result_t set_binary(ur_program_handle_t program, ur_device_handle_t device,
                              image_t given) {
  bool fits;
  image_t image = images_choose(given, device->info.architecture, &fits);
  if (!fits) {
    report_log(
        UR_LOGGER_LEVEL_WARN,
        "Tactus finds no image of these kernels for %s, which is an %s: compile with the options "
        "from `tactus sycl-flags`",
        device->info.id, device->info.architecture);
  } else if (image.data != given.data) {
    report_log(UR_LOGGER_LEVEL_INFO, "taking another image, which suits %s",
               device->info.architecture);
  }
  build_t *build = &program->builds[device->index];
  build->type = UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  return copy_image(&build->binary, image.data, image.bytes);
}

ur_result_t urProgramCreateWithBinary(ur_context_handle_t context, uint32_t count,
                                      ur_device_handle_t *devices, size_t *sizes,
                                      const uint8_t **binaries,
                                      const ur_program_properties_t *properties,
                                      ur_program_handle_t *out_program) {
  ur_program_handle_t program;
  RETURN_IF_FAILED(create(context, count, devices, properties, &program));
  ur_result_t result = UR_RESULT_SUCCESS;
  for (uint32_t i = 0; i < count && result == UR_RESULT_SUCCESS; i++) {
    result = set_binary(program, devices[i], (image_t){(void *)binaries[i], sizes[i]});
  }
  if (result == UR_RESULT_SUCCESS && program->metadata.has_globals &&
      !images_mark_scattered_globals((image_t){(void *)binaries[0], sizes[0]},
                                     backend.binary_target, &program->metadata)) {
    result = OUT_OF_MEMORY("a program's metadata");
  }
  return finish(result, program, out_program);
}

ur_result_t program_from_modules(ur_context_handle_t context, tac_program_t *const *modules,
                                 ur_program_handle_t *out_program) {
  ur_device_handle_t devices[context->device_count];
  uint32_t count = 0;
  for (uint32_t i = 0; i < context->device_count; i++) {
    if (modules[i]) devices[count++] = context->devices[i];
  }
  ur_program_handle_t program;
  RETURN_IF_FAILED(create(context, count, devices, NULL, &program));
  ur_result_t result = UR_RESULT_SUCCESS;
  for (uint32_t i = 0; i < context->device_count && result == UR_RESULT_SUCCESS; i++) {
    if (!modules[i]) continue;
    tac_program_retain(modules[i]);
    result = keep_outcome(&program->builds[context->devices[i]->index], TAC_OK, modules[i],
                          UR_PROGRAM_BINARY_TYPE_EXECUTABLE, UR_RESULT_ERROR_INVALID_PROGRAM);
  }
  return finish(result, program, out_program);
}

// As OpenCL's do. Other drivers load a module onto one device.
bool program_spans_devices(ur_device_handle_t device) {
  return device_takes(device, TAC_IMAGE_OPENCL_C);
}

ur_result_t urProgramCreateWithNativeHandle(ur_native_handle_t native, ur_context_handle_t context,
                                            const ur_program_native_properties_t *properties,
                                            ur_program_handle_t *out_program) {
  tac_program_t *modules[context->device_count];
  memset(modules, 0, sizeof modules);
  tac_status_t status = TAC_ERROR_INVALID_ARGUMENT;
  for (uint32_t i = 0; i < context->device_count; i++) {
    if (status == TAC_OK && !program_spans_devices(context->devices[i])) break;
    tac_status_t each = tac_program_wrap(context->devices[i]->tactus, (void *)native, &modules[i]);
    if (status != TAC_OK) status = each;
  }
  ur_result_t result =
      from_tactus_or(status, TAC_ERROR_INVALID_ARGUMENT, UR_RESULT_ERROR_INVALID_PROGRAM);
  if (result == UR_RESULT_SUCCESS) result = program_from_modules(context, modules, out_program);
  for (uint32_t i = 0; i < context->device_count; i++) tac_program_release(modules[i]);
  if (result == UR_RESULT_SUCCESS && properties && properties->isNativeHandleOwned) {
    (*out_program)->owned = native;
  }
  return result;
}

ur_result_t urProgramRetain(ur_program_handle_t program) {
  return handle_retain(&program->handle);
}

ur_result_t urProgramRelease(ur_program_handle_t program) {
  if (!handle_release(&program->handle)) return UR_RESULT_SUCCESS;
  for (uint32_t i = 0; i < program->context->platform->device_count; i++) {
    clear_build(&program->builds[i]);
    free(program->builds[i].binary.data);
  }
  for (uint32_t i = 0; i < program->constant_count; i++) free((void *)program->constants[i].value);
  free(program->constants);
  free(program->il.data);
  native_give_up(NATIVE_PROGRAM, program->owned);
  metadata_free(&program->metadata);
  pthread_mutex_destroy(&program->lock);
  urContextRelease(program->context);
  free(program);
  return UR_RESULT_SUCCESS;
}

// Needs the lock.
static ur_result_t set_constant(ur_program_handle_t program,
                                const ur_specialization_constant_info_t *constant) {
  if (!constant->pValue || constant->size == 0 || constant->size > UINT32_MAX) {
    return FAIL(INVALID_VALUE, "the specialization constant %u has no value", constant->id);
  }
  uint32_t bytes = spirv_constant_bytes(program->il, constant->id);
  if (bytes == 0) {
    return FAIL(INVALID_SPEC_ID, "the program has no specialization constant %u", constant->id);
  }
  if (bytes != SPIRV_UNKNOWN_BYTES && bytes != constant->size) {
    return FAIL(INVALID_VALUE, "the specialization constant %u has %u bytes, not %zu", constant->id,
                bytes, constant->size);
  }
  uint32_t index = 0;
  while (index < program->constant_count && program->constants[index].id != constant->id) index++;
  tac_spec_constant_t *constants =
      reallocarray(program->constants, program->constant_count + 1, sizeof *constants);
  if (constants) program->constants = constants;
  void *value = constants ? duplicate(constant->pValue, constant->size) : NULL;
  if (!value) return OUT_OF_MEMORY("a specialization constant");
  if (index < program->constant_count) {
    free((void *)constants[index].value);
  } else {
    program->constant_count++;
  }
  constants[index] = (tac_spec_constant_t){constant->id, (uint32_t)constant->size, value};
  return UR_RESULT_SUCCESS;
}

ur_result_t urProgramSetSpecializationConstants(
    ur_program_handle_t program, uint32_t count,
    const ur_specialization_constant_info_t *constants) {
  if (!device_has(program->context->devices[0], TAC_CAP_SPEC_CONSTANTS)) {
    return FAIL(UNSUPPORTED_FEATURE, "the device has no specialization constants");
  }
  if (!program->il.data) return FAIL(INVALID_PROGRAM, "the program was not created from IL");
  ur_result_t result = UR_RESULT_SUCCESS;
  pthread_mutex_lock(&program->lock);
  for (uint32_t i = 0; i < count && result == UR_RESULT_SUCCESS; i++) {
    result = set_constant(program, &constants[i]);
  }
  pthread_mutex_unlock(&program->lock);
  return result;
}

// Needs the lock.
static ur_result_t build_on(ur_program_handle_t program, ur_device_handle_t device,
                            const char *options, ur_program_binary_type_t type) {
  RETURN_IF_FAILED(context_check_device(program->context, device));
  build_t *build = &program->builds[device->index];
  const image_t *image = program->il.data ? &program->il : &build->binary;
  if (!image->data) {
    // A linked or wrapped program has nothing to be built from, and needs nothing.
    if (build->type == type) return UR_RESULT_SUCCESS;
    return FAIL(INVALID_PROGRAM, "the program has no image for %s", device->info.id);
  }
  add_device(program, device);
  clear_build(build);
  build->options = options ? strdup(options) : NULL;
  bool compile_only = type == UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT && links_images(device);
  tac_program_desc_t desc = {.struct_size = sizeof desc,
                             .flags = compile_only ? TAC_PROGRAM_COMPILE_ONLY : 0,
                             .image = image->data,
                             .image_bytes = image->bytes,
                             .options = options,
                             .constants = program->constants,
                             .constant_count = program->constant_count,
                             .constant_stride = sizeof *program->constants};
  tac_program_t *module = NULL;
  tac_status_t status = tac_program_build(device->tactus, &desc, &module);
  return keep_outcome(build, status, module, type, UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE);
}

ur_result_t program_build(ur_program_handle_t program, uint32_t count,
                          const ur_device_handle_t *devices, const char *options,
                          ur_program_binary_type_t type) {
  ur_result_t result = UR_RESULT_SUCCESS;
  pthread_mutex_lock(&program->lock);
  if (count == 0) {
    count = program->device_count;
    devices = program->devices;
  }
  for (uint32_t i = 0; i < count && result == UR_RESULT_SUCCESS; i++) {
    result = build_on(program, devices[i], options, type);
  }
  pthread_mutex_unlock(&program->lock);
  return result;
}

ur_result_t urProgramBuild(UNUSED ur_context_handle_t context, ur_program_handle_t program,
                           const char *options) {
  return program_build(program, 0, NULL, options, UR_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

ur_result_t urProgramCompile(UNUSED ur_context_handle_t context, ur_program_handle_t program,
                             const char *options) {
  return program_build(program, 0, NULL, options, UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
}

// Adds the modules that `input` has on `device` to `objects`.
static ur_result_t gather_objects(ur_program_handle_t input, ur_device_handle_t device,
                                  build_t *objects) {
  if (input->context->platform != device->platform) {
    return FAIL(INVALID_PROGRAM, "a program to be linked is of another platform");
  }
  pthread_mutex_lock(&input->lock);
  const build_t *build = &input->builds[device->index];
  ur_result_t result = UR_RESULT_SUCCESS;
  // A binary counts as compiled from its creation.
  if (build->binary.data && build->module_count == 0) {
    result = build_on(input, device, NULL, UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  } else if (build->module_count == 0) {
    result =
        FAIL(INVALID_PROGRAM, "a program to be linked is not compiled for %s", device->info.id);
  }
  for (uint32_t i = 0; i < build->module_count && result == UR_RESULT_SUCCESS; i++) {
    tac_program_retain(build->modules[i]);
    result = add_module(objects, build->modules[i]);
  }
  pthread_mutex_unlock(&input->lock);
  return result;
}

static ur_result_t link_on(build_t *build, ur_device_handle_t device, uint32_t count,
                           const ur_program_handle_t *inputs, const char *options) {
  build_t objects = {.status = UR_PROGRAM_BUILD_STATUS_SUCCESS,
                     .type = UR_PROGRAM_BINARY_TYPE_EXECUTABLE};
  ur_result_t result = UR_RESULT_SUCCESS;
  for (uint32_t i = 0; i < count && result == UR_RESULT_SUCCESS; i++) {
    result = gather_objects(inputs[i], device, &objects);
  }
  if (result == UR_RESULT_SUCCESS && links_images(device)) {
    tac_program_t *module = NULL;
    tac_status_t status = tac_program_link(objects.module_count, objects.modules, options, &module);
    result = keep_outcome(build, status, module, UR_PROGRAM_BINARY_TYPE_EXECUTABLE,
                          UR_RESULT_ERROR_PROGRAM_LINK_FAILURE);
  } else if (result == UR_RESULT_SUCCESS) {
    *build = objects;
    objects = (build_t){0};
  }
  clear_build(&objects);
  build->options = options ? strdup(options) : NULL;
  return result;
}

ur_result_t program_link(ur_context_handle_t context, uint32_t device_count,
                         const ur_device_handle_t *devices, uint32_t count,
                         const ur_program_handle_t *inputs, const char *options,
                         ur_program_handle_t *out_program) {
  *out_program = NULL;
  if (count == 0) return FAIL(INVALID_SIZE, "there is no program to link");
  ur_program_handle_t program;
  RETURN_IF_FAILED(create(context, device_count, devices, NULL, &program));
  ur_result_t result = UR_RESULT_SUCCESS;
  for (uint32_t i = 0; i < count && result == UR_RESULT_SUCCESS; i++) {
    if (!metadata_merge(&program->metadata, &inputs[i]->metadata)) {
      result = OUT_OF_MEMORY("a program's metadata");
    }
  }
  for (uint32_t i = 0; i < program->device_count && result == UR_RESULT_SUCCESS; i++) {
    ur_device_handle_t device = program->devices[i];
    result = link_on(&program->builds[device->index], device, count, inputs, options);
  }
  if (result != UR_RESULT_ERROR_PROGRAM_LINK_FAILURE) return finish(result, program, out_program);
  *out_program = program;  // for its log
  return result;
}

ur_result_t urProgramLink(ur_context_handle_t context, uint32_t count,
                          const ur_program_handle_t *inputs, const char *options,
                          ur_program_handle_t *out_program) {
  return program_link(context, context->device_count, context->devices, count, inputs, options,
                      out_program);
}
