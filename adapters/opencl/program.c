#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

static tac_status_t program_new(tac_adapter_device_t *device, tac_adapter_program_t **out_program) {
  *out_program = calloc(1, sizeof **out_program);
  if (!*out_program) return ADAPTER_OUT_OF_MEMORY("a program");
  (*out_program)->device = device;
  return TAC_OK;
}

void ocl_program_destroy(tac_adapter_program_t *program) {
  if (program->native) ocl.clReleaseProgram(program->native);
  free(program->log);
  free(program->kernel_names);
  ocl_binary_free(&program->binary);
  free(program);
}

static cl_int query(const tac_adapter_program_t *program, cl_uint name, size_t bytes, void *value,
                    size_t *out_bytes) {
  if (name == CL_PROGRAM_KERNEL_NAMES) {
    return ocl.clGetProgramInfo(program->native, name, bytes, value, out_bytes);
  }
  return ocl.clGetProgramBuildInfo(program->native, program->device->id, name, bytes, value,
                                   out_bytes);
}

// Returns the log or the kernels' names, or NULL if they cannot be had.
static char *read_text(const tac_adapter_program_t *program, cl_uint name) {
  size_t bytes = 0;
  if (!program->native || query(program, name, 0, NULL, &bytes) != CL_SUCCESS) return NULL;
  char *text = calloc(bytes + 1, 1);
  if (text && bytes > 0 && query(program, name, bytes, text, NULL) != CL_SUCCESS) {
    free(text);
    return NULL;
  }
  return text;
}

static cl_program_binary_type binary_type(const tac_adapter_program_t *program) {
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  query(program, CL_PROGRAM_BINARY_TYPE, sizeof type, &type, NULL);
  return type;
}

// Takes the result of a build, compile or link. The compiler's own failures end with its log.
static tac_status_t check_build(const tac_adapter_program_t *program, const char *call,
                                cl_int error) {
  tac_status_t status = ocl_check(call, error);
  if (status != TAC_ERROR_BUILD_FAILED && status != TAC_ERROR_INVALID_IMAGE) return status;
  char *log = read_text(program, CL_PROGRAM_BUILD_LOG);
  adapter_loader->fail(status, error, "%s%s gave %s (%d):\n%s",
                       status == TAC_ERROR_INVALID_IMAGE ? "the image is not a program: " : "",
                       call, ocl_error_name(error), error, log ? log : "");
  free(log);
  return status;
}

// Hands the program over after success, and destroys it otherwise.
static tac_status_t conclude(tac_adapter_program_t *program, tac_status_t status,
                             tac_adapter_program_desc_t *out_desc) {
  if (status != TAC_OK) {
    ocl_program_destroy(program);
    return status;
  }
  program->log = read_text(program, CL_PROGRAM_BUILD_LOG);
  if (binary_type(program) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
    program->kernel_names = read_text(program, CL_PROGRAM_KERNEL_NAMES);
  }
  out_desc->program = program;
  out_desc->native = program->native;
  out_desc->log = program->log;
  out_desc->kernel_names = program->kernel_names;
  return TAC_OK;
}

static tac_status_t load_image(tac_adapter_program_t *program, const tac_program_desc_t *desc) {
  const tac_adapter_device_t *device = program->device;
  cl_context context = device->platform->context;
  cl_int error = CL_SUCCESS;
  if (desc->format == TAC_IMAGE_OPENCL_C) {
    const char *text = desc->image;
    program->native = ocl.clCreateProgramWithSource(context, 1, &text, &desc->image_bytes, &error);
    return ocl_check("clCreateProgramWithSource", error);
  }
  const char *call = "clCreateProgramWithIL";
  if (desc->format == TAC_IMAGE_SPIRV) {
    program->native =
        device->platform->clCreateProgramWithIL(context, desc->image, desc->image_bytes, &error);
  } else {
    const unsigned char *binary = desc->image;
    size_t bytes = desc->image_bytes;
    TRY(ocl_binary_unpack(&binary, &bytes));
    call = "clCreateProgramWithBinary";
    program->native =
        ocl.clCreateProgramWithBinary(context, 1, &device->id, &bytes, &binary, NULL, &error);
  }
  if (error != CL_INVALID_VALUE && error != CL_INVALID_BINARY) return ocl_check(call, error);
  return OCL_FAIL_BECAUSE(TAC_ERROR_INVALID_IMAGE, call, error,
                          "the image is not a program for \"%s\"", device->info.name);
}

static tac_status_t specialize(const tac_adapter_program_t *program,
                               const tac_program_desc_t *desc) {
  if (desc->constant_count > 0 && desc->format != TAC_IMAGE_SPIRV) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "only SPIR-V has specialization constants");
  }
  for (uint32_t i = 0; i < desc->constant_count; i++) {
    const tac_spec_constant_t *constant = &desc->constants[i];
    const char *call = "clSetProgramSpecializationConstant";
    cl_int error = ocl.clSetProgramSpecializationConstant(program->native, constant->id,
                                                          constant->bytes, constant->value);
    if (error == CL_INVALID_SPEC_ID || error == CL_INVALID_VALUE) {
      return OCL_FAIL_BECAUSE(TAC_ERROR_INVALID_ARGUMENT, call, error,
                              "the program has no specialization constant %u of %u bytes",
                              constant->id, constant->bytes);
    }
    if (error != CL_SUCCESS) return ocl_fail(call, error);
  }
  return TAC_OK;
}

static tac_status_t link_into(tac_adapter_program_t *program, cl_uint count,
                              const cl_program *inputs, const char *options) {
  const tac_adapter_device_t *device = program->device;
  cl_int error = CL_SUCCESS;
  program->native = ocl.clLinkProgram(device->platform->context, 1, &device->id, options, count,
                                      inputs, NULL, NULL, &error);
  return check_build(program, "clLinkProgram", error);
}

static tac_status_t translate(const tac_adapter_program_t *program, const tac_program_desc_t *desc,
                              const char *options) {
  const cl_device_id *id = &program->device->id;
  if (!(desc->flags & TAC_PROGRAM_COMPILE_ONLY)) {
    return check_build(program, "clBuildProgram",
                       ocl.clBuildProgram(program->native, 1, id, options, NULL, NULL));
  }
  if (desc->format != TAC_IMAGE_NATIVE) {
    return check_build(
        program, "clCompileProgram",
        ocl.clCompileProgram(program->native, 1, id, options, 0, NULL, NULL, NULL, NULL));
  }
  if (binary_type(program) != CL_PROGRAM_BINARY_TYPE_EXECUTABLE) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_INVALID_IMAGE,
                      "the binary is already linked, so it cannot be an input of a link");
}

// The uniform size makes a local size that the driver chooses divide the global one.
static tac_status_t translate_with(const tac_adapter_program_t *program,
                                   const tac_program_desc_t *desc, const char *option) {
  char *options = NULL;
  if (asprintf(&options, "%s%s%s", option,
               program->device->has_non_uniform_groups ? "-cl-uniform-work-group-size " : "",
               desc->options) < 0) {
    return ADAPTER_OUT_OF_MEMORY("the build options");
  }
  tac_status_t status = translate(program, desc, options);
  free(options);
  return status;
}

static bool assembler_failed(const tac_adapter_program_t *program) {
  char *log = read_text(program, CL_PROGRAM_BUILD_LOG);
  bool failed = log && strstr(log, "ptxas") && strstr(log, "syntax error");
  free(log);
  return failed;
}

// Argument info lets launches check the kinds of their arguments. For a kernel with no parameters,
// NVIDIA's compiler writes it in a form that its own assembler refuses. In an input of a link
// that would show only at the link, when it is too late to compile again.
static tac_status_t translate_source(tac_adapter_program_t *program,
                                     const tac_program_desc_t *desc) {
  if ((desc->flags & TAC_PROGRAM_COMPILE_ONLY) &&
      program->device->info.vendor_id == OCL_VENDOR_NVIDIA) {
    return translate_with(program, desc, "");
  }
  tac_status_t status = translate_with(program, desc, "-cl-kernel-arg-info ");
  if (status != TAC_ERROR_BUILD_FAILED || !assembler_failed(program)) return status;
  adapter_loader->log("ptxas refused a program with argument info, so it is built without");
  ocl.clReleaseProgram(program->native);
  status = load_image(program, desc);
  return status == TAC_OK ? translate_with(program, desc, "") : status;
}

tac_status_t ocl_program_build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                               tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t *program = NULL;
  TRY(program_new(device, &program));
  tac_status_t status = load_image(program, desc);
  if (status == TAC_OK) status = specialize(program, desc);
  if (status == TAC_OK) {
    status = desc->format == TAC_IMAGE_OPENCL_C ? translate_source(program, desc)
                                                : translate(program, desc, desc->options);
  }
  return conclude(program, status, out_desc);
}

tac_status_t ocl_program_link(tac_adapter_device_t *device, uint32_t count,
                              tac_adapter_program_t *const *programs, const char *options,
                              tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t *program = NULL;
  TRY(program_new(device, &program));
  cl_program *inputs = calloc(count, sizeof *inputs);
  tac_status_t status;
  if (inputs) {
    for (uint32_t i = 0; i < count; i++) inputs[i] = programs[i]->native;
    status = link_into(program, count, inputs, options);
  } else {
    status = ADAPTER_OUT_OF_MEMORY("the inputs of a link");
  }
  free(inputs);
  return conclude(program, status, out_desc);
}

tac_status_t ocl_program_wrap(tac_adapter_device_t *device, void *native,
                              tac_adapter_program_desc_t *out_desc) {
  cl_context context = NULL;
  tac_adapter_program_t *program = NULL;
  tac_status_t status =
      OCL_CALL(clGetProgramInfo, native, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
  if (status == TAC_OK) {
    status = ocl_platform_check_context(device->platform, context, "cl_program");
  }
  if (status == TAC_OK) status = program_new(device, &program);
  if (status != TAC_OK) return status;
  status = OCL_CALL(clRetainProgram, native);
  if (status == TAC_OK) program->native = native;
  return conclude(program, status, out_desc);
}

tac_status_t ocl_program_get_global(tac_adapter_program_t *program, const char *name,
                                    void **out_pointer, size_t *out_bytes) {
  const tac_adapter_device_t *device = program->device;
  const char *call = "clGetDeviceGlobalVariablePointerINTEL";
  cl_int error = device->platform->clGetDeviceGlobalVariablePointerINTEL(
      device->id, program->native, name, out_bytes, out_pointer);
  if (error != CL_INVALID_ARG_VALUE) return ocl_check(call, error);
  return OCL_FAIL_BECAUSE(TAC_ERROR_NOT_FOUND, call, error, "the program has no global \"%s\"",
                          name);
}
