#include "cpu.h"

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

// clang-format off
#define FUNCTIONS(X)                                                                              \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)                     \
  X(clGetExtensionFunctionAddressForPlatform) X(clCreateCommandQueueWithProperties)               \
  X(clCreateProgramWithIL) X(clCreateProgramWithBinary) X(clSetProgramSpecializationConstant)     \
  X(clCompileProgram) X(clLinkProgram) X(clBuildProgram) X(clGetProgramInfo)                      \
  X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel) X(clGetKernelInfo)               \
  X(clGetKernelWorkGroupInfo) X(clGetKernelSubGroupInfo) X(clReleaseKernel)                       \
  X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clEnqueueNDRangeKernel) X(clFinish)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): the second use declares the name.
#define FIELD(name) __typeof__(&(name)) name;

// Written once, by open_runtime().
static struct {
  FUNCTIONS(FIELD)
  cl_int (*find_global)(cl_device_id, cl_program, const char *, size_t *, void **);  // optional
  cl_device_id device;
  cl_context context;  // NULL if there is no such runtime
} cl;

static const char binary_mark[8] = "SIM-CPU";

struct cpu_program {
  cl_program handle;
  char *names;  // each ends in a NUL
  const char **name_list;
  size_t name_count;
};

struct cpu_kernel {
  cl_kernel handle;
  pthread_mutex_t lock;  // guards the handle's arguments
  cl_ulong local_bytes;  // without its arguments
  tac_host_kernel_t shape;
  tac_host_parameter_t parameters[];
};

static bool find_device(cl_platform_id platform) {
  cl_device_svm_capabilities sharing = 0;
  size_t version_size = 0;
  return cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cl.device, NULL) == CL_SUCCESS &&
         cl.clGetDeviceInfo(cl.device, CL_DEVICE_SVM_CAPABILITIES, sizeof sharing, &sharing,
                            NULL) == CL_SUCCESS &&
         (sharing & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) &&
         cl.clGetDeviceInfo(cl.device, CL_DEVICE_IL_VERSION, 0, NULL, &version_size) ==
             CL_SUCCESS &&
         version_size > 1;
}

static void open_runtime(void) {
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NODELETE);
  if (!library) return;
  bool is_whole = true;
#define RESOLVE(name) is_whole &= (*(void **)&cl.name = dlsym(library, #name)) != NULL;
  FUNCTIONS(RESOLVE)
  enum { MAX_PLATFORMS = 16 };
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count = 0;
  if (!is_whole || cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS) return;
  for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && !cl.context; i++) {
    if (!find_device(platforms[i])) continue;
    cl.context = cl.clCreateContext(NULL, 1, &cl.device, NULL, NULL, NULL);
    *(void **)&cl.find_global = cl.clGetExtensionFunctionAddressForPlatform(
        platforms[i], "clGetDeviceGlobalVariablePointerINTEL");
  }
}

static bool has_runtime(char *log, size_t log_size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_runtime);
  if (!cl.context) {
    snprintf(log, log_size,
             "error: a simulated device runs SPIR-V only on Intel's OpenCL runtime for CPUs, and "
             "finds none: see OCL_ICD_VENDORS");
  }
  return cl.context != NULL;
}

// ---- Programs.

// Returns whether the step succeeded. `program` may be NULL.
static bool check_build(cl_program program, cl_int error, char *log, size_t log_size) {
  if (error == CL_SUCCESS) return true;
  size_t size = 0;
  if (program) cl.clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *text = sim_allocate(size + 1);
  if (size) cl.clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
  snprintf(log, log_size, "error %d from OpenCL: %s", error, text);
  free(text);
  return false;
}

// Level Zero is not told a constant's size, and OpenCL takes only the right one.
static cl_int set_constants(cl_program program, const ze_module_constants_t *constants) {
  cl_int error = CL_SUCCESS;
  for (uint32_t i = 0; constants && i < constants->numConstants && error == CL_SUCCESS; i++) {
    error = CL_INVALID_VALUE;
    for (size_t size = 1; size <= sizeof(uint64_t) && error == CL_INVALID_VALUE; size *= 2) {
      error = cl.clSetProgramSpecializationConstant(program, constants->pConstantIds[i], size,
                                                    constants->pConstantValues[i]);
    }
  }
  return error;
}

// Only OpenCL's own options are passed on. The caller frees the result.
static char *options_of(const char *flags) {
  char *options = sim_allocate(flags ? strlen(flags) + 2 : 1);
  char *end = options;
  for (const char *at = flags ? flags : ""; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
    if (strncmp(at, "-cl-", 4) == 0) end = mempcpy(stpcpy(end, " "), at, strcspn(at, " "));
  }
  return options;
}

// Gives NULL, or a program to release, whether or not it fails.
static cl_program compile(const cpu_input *input, bool is_whole, cl_int *out_error) {
  cl_program program = cl.clCreateProgramWithIL(cl.context, input->image, input->size, out_error);
  if (*out_error == CL_SUCCESS) *out_error = set_constants(program, input->constants);
  if (*out_error != CL_SUCCESS) return program;
  char *options = options_of(input->flags);
  *out_error = is_whole ? cl.clBuildProgram(program, 0, NULL, options, NULL, NULL)
                        : cl.clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL);
  free(options);
  return program;
}

// Takes over `handle`, which may be NULL.
static cpu_program *finish(cl_program handle, cl_int error, char *log, size_t log_size) {
  if (!check_build(handle, error, log, log_size)) {
    if (handle) cl.clReleaseProgram(handle);
    return NULL;
  }
  size_t size = 0;
  cl.clGetProgramInfo(handle, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
  cpu_program *created = sim_allocate(sizeof *created);
  *created = (cpu_program){.handle = handle,
                           .names = sim_allocate(size + 1),
                           .name_list = sim_allocate((size + 1) * sizeof *created->name_list)};
  cl.clGetProgramInfo(handle, CL_PROGRAM_KERNEL_NAMES, size, created->names, NULL);
  for (char *rest = created->names; rest && *rest;) {
    created->name_list[created->name_count++] = strsep(&rest, ";");
  }
  return created;
}

cpu_program *cpu_program_build(const cpu_input *inputs, uint32_t count, char *log,
                               size_t log_size) {
  if (!has_runtime(log, log_size)) return NULL;
  cl_int error = CL_SUCCESS;
  cl_program *parts = sim_allocate(count * sizeof *parts);
  uint32_t made = 0;
  for (; made < count && error == CL_SUCCESS; made++) {
    parts[made] = compile(&inputs[made], count == 1, &error);
  }
  cl_program result =
      count > 1 && error == CL_SUCCESS
          ? cl.clLinkProgram(cl.context, 0, NULL, "", count, parts, NULL, NULL, &error)
          : parts[--made];
  while (made > 0) cl.clReleaseProgram(parts[--made]);
  free(parts);
  return finish(result, error, log, log_size);
}

bool cpu_is_binary(const uint8_t *binary, size_t size) {
  return size > sizeof binary_mark && memcmp(binary, binary_mark, sizeof binary_mark) == 0;
}

cpu_program *cpu_program_load(const uint8_t *binary, size_t size, char *log, size_t log_size) {
  if (!has_runtime(log, log_size)) return NULL;
  binary += sizeof binary_mark;
  size -= sizeof binary_mark;
  cl_int error = CL_SUCCESS;
  cl_program handle =
      cl.clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, &binary, NULL, &error);
  if (error == CL_SUCCESS) error = cl.clBuildProgram(handle, 0, NULL, "", NULL, NULL);
  return finish(handle, error, log, log_size);
}

void cpu_program_destroy(cpu_program *destroyed) {
  if (!destroyed) return;
  cl.clReleaseProgram(destroyed->handle);
  free(destroyed->name_list);
  free(destroyed->names);
  free(destroyed);
}

void *cpu_program_binary(const cpu_program *of, size_t *out_size) {
  size_t size = 0;
  cl.clGetProgramInfo(of->handle, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  *out_size = sizeof binary_mark + size;
  void *binary = sim_allocate(*out_size);
  void *rest = mempcpy(binary, binary_mark, sizeof binary_mark);
  cl.clGetProgramInfo(of->handle, CL_PROGRAM_BINARIES, sizeof rest, (void *)&rest, NULL);
  return binary;
}

const char *cpu_program_kernel_name(const cpu_program *of, size_t index) {
  return index < of->name_count ? of->name_list[index] : NULL;
}

bool cpu_program_find_global(const cpu_program *in, const char *name, void **out_address,
                             size_t *out_size) {
  return cl.find_global &&
         cl.find_global(cl.device, in->handle, name, out_size, out_address) == CL_SUCCESS;
}

// ---- Kernels.

// SYCL's kernels have no argument info. But only local memory takes any size with no value, and
// only it and a pointer take no value at all.
static tac_host_parameter_t parameter_of(cl_kernel handle, cl_uint index) {
  if (cl.clSetKernelArg(handle, index, 1, NULL) == CL_SUCCESS) {
    return (tac_host_parameter_t){.kind = TAC_HOST_PARAMETER_LOCAL, .size = sizeof(uint32_t)};
  }
  return cl.clSetKernelArg(handle, index, sizeof(cl_mem), NULL) == CL_SUCCESS
             ? (tac_host_parameter_t){.kind = TAC_HOST_PARAMETER_POINTER, .size = sizeof(void *)}
             : (tac_host_parameter_t){.kind = TAC_HOST_PARAMETER_VALUE};
}

cpu_kernel *cpu_kernel_create(const cpu_program *in, const char *name) {
  cl_kernel handle = cl.clCreateKernel(in->handle, name, NULL);
  if (!handle) return NULL;
  cl_uint count = 0;
  size_t required[3] = {0};
  cl.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  cl.clGetKernelWorkGroupInfo(handle, cl.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required,
                              required, NULL);
  cpu_kernel *created = sim_allocate(sizeof *created + count * sizeof *created->parameters);
  created->handle = handle;
  cl.clGetKernelWorkGroupInfo(handle, cl.device, CL_KERNEL_LOCAL_MEM_SIZE,
                              sizeof created->local_bytes, &created->local_bytes, NULL);
  pthread_mutex_init(&created->lock, NULL);
  created->shape = (tac_host_kernel_t){
      .parameter_count = count,
      .parameters = created->parameters,
      .name = sim_duplicate(name, strlen(name) + 1),
      .required_local_size = {(uint32_t)required[0], (uint32_t)required[1], (uint32_t)required[2]}};
  for (cl_uint i = 0; i < count; i++) created->parameters[i] = parameter_of(handle, i);
  return created;
}

void cpu_kernel_destroy(cpu_kernel *destroyed) {
  if (!destroyed) return;
  cl.clReleaseKernel(destroyed->handle);
  pthread_mutex_destroy(&destroyed->lock);
  free((void *)destroyed->shape.name);
  free(destroyed);
}

const tac_host_kernel_t *cpu_kernel_shape(const cpu_kernel *of) {
  return &of->shape;
}

void cpu_kernel_describe(const cpu_kernel *of, ze_kernel_properties_t *properties) {
  const size_t group_size = MAX_GROUP_SIZE;
  size_t width = 0;
  size_t required_width = 0;
  cl.clGetKernelSubGroupInfo(of->handle, cl.device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                             sizeof group_size, &group_size, sizeof width, &width, NULL);
  cl.clGetKernelSubGroupInfo(of->handle, cl.device, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0, NULL,
                             sizeof required_width, &required_width, NULL);
  if (width > 0) {
    properties->maxSubgroupSize = (uint32_t)width;
    properties->maxNumSubgroups = (uint32_t)(group_size / width);
  }
  properties->requiredSubgroupSize = (uint32_t)required_width;
  properties->localMemSize = (uint32_t)of->local_bytes;
}

static cl_int set_argument(const cpu_kernel *of, cl_uint index, const void *value, size_t size) {
  const uint32_t kind = of->parameters[index].kind;
  return kind == TAC_HOST_PARAMETER_POINTER
             ? cl.clSetKernelArgSVMPointer(of->handle, index, *(void *const *)value)
             : cl.clSetKernelArg(of->handle, index, size,
                                 kind == TAC_HOST_PARAMETER_LOCAL ? NULL : value);
}

bool cpu_kernel_run(cpu_kernel *of, const tac_host_launch *range, const size_t *sizes) {
  static _Thread_local cl_command_queue queue;  // the executor's threads never end
  cl_int error = CL_SUCCESS;
  if (!queue) queue = cl.clCreateCommandQueueWithProperties(cl.context, cl.device, NULL, &error);
  size_t offset[3];
  size_t global[3];
  size_t local[3];
  for (size_t i = 0; i < 3; i++) {
    offset[i] = range->global_offset[i];
    local[i] = range->local_size[i];
    global[i] = range->group_count[i] * local[i];
  }
  pthread_mutex_lock(&of->lock);
  for (cl_uint i = 0; i < of->shape.parameter_count && error == CL_SUCCESS; i++) {
    error = set_argument(of, i, range->arguments[i], sizes[i]);
  }
  if (error == CL_SUCCESS) {
    error = cl.clEnqueueNDRangeKernel(queue, of->handle, 3, offset, global, local, 0, NULL, NULL);
  }
  pthread_mutex_unlock(&of->lock);
  if (error == CL_SUCCESS) error = cl.clFinish(queue);
  if (error != CL_SUCCESS) {
    fprintf(stderr, "sim: OpenCL gave %d for kernel %s\n", error, of->shape.name);
  }
  return error == CL_SUCCESS;
}
