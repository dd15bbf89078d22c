#include "kernel.h"

#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "device.h"
#include "program.h"

// OpenCL suggests no size. This one fills a GPU's compute unit several times over.
#define PREFERRED_GROUP_SIZE 256

typedef struct instance {
  atomic_bool borrowed;  // The borrower alone uses `native` and `memory_generation`.
  cl_kernel native;
  uint64_t memory_generation;
  ocl_layout_t layout;            // Of all its launches.
  struct instance *_Atomic next;  // Instances are only added, until the kernel is destroyed.
} instance_t;

struct tac_adapter_kernel {
  instance_t first;  // The one that is handed out, or was wrapped.
  tac_adapter_program_t *program;
  char *name;
  ocl_parameters_t parameters;
  tac_kernel_info_t info;
};

static tac_status_t create_native(const tac_adapter_kernel_t *kernel, cl_kernel *out_native) {
  cl_int error = CL_SUCCESS;
  *out_native = ocl.clCreateKernel(kernel->program->native, kernel->name, &error);
  if (error != CL_INVALID_KERNEL_NAME) return ocl_check("clCreateKernel", error);
  return OCL_FAIL_BECAUSE(TAC_ERROR_NOT_FOUND, "clCreateKernel", error,
                          "the program has no kernel \"%s\"", kernel->name);
}

static tac_status_t create_by_name(tac_adapter_kernel_t *kernel, const char *name) {
  kernel->name = strdup(name);
  if (!kernel->name) return ADAPTER_OUT_OF_MEMORY("a kernel's name");
  return create_native(kernel, &kernel->first.native);
}

tac_status_t ocl_kernel_identify(tac_adapter_device_t *device, void *native, char **out_name,
                                 void **out_program) {
  (void)device;  // Wrapping the program checks its context.
  cl_program program = NULL;
  size_t bytes = 0;
  TRY(OCL_CALL(clGetKernelInfo, native, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
  TRY(OCL_CALL(clGetKernelInfo, native, CL_KERNEL_FUNCTION_NAME, 0, NULL, &bytes));
  char *name = calloc(bytes + 1, 1);
  if (!name) return ADAPTER_OUT_OF_MEMORY("a kernel's name");
  tac_status_t status =
      OCL_CALL(clGetKernelInfo, native, CL_KERNEL_FUNCTION_NAME, bytes, name, NULL);
  if (status != TAC_OK) {
    free(name);
    return status;
  }
  *out_name = name;
  *out_program = program;
  return TAC_OK;
}

// The name is the driver's, since further instances are made by it.
static tac_status_t wrap_native(tac_adapter_kernel_t *kernel, cl_kernel native) {
  void *program = NULL;
  TRY(ocl_kernel_identify(kernel->program->device, native, &kernel->name, &program));
  if (program != kernel->program->native) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT, "the cl_kernel belongs to another program");
  }
  TRY(OCL_CALL(clRetainKernel, native));
  kernel->first.native = native;
  return TAC_OK;
}

static void read_sub_groups(tac_adapter_kernel_t *kernel) {
  const tac_adapter_device_t *device = kernel->program->device;
  tac_kernel_info_t *info = &kernel->info;
  size_t size = device->info.sub_group_sizes[0];
  size_t required = 0;
  if (device->has_sub_groups) {
    size_t group[3] = {info->preferred_group_size, 1, 1};
    for (int i = 0; i < 3 && info->required_group_size[0]; i++)
      group[i] = info->required_group_size[i];
    ocl.clGetKernelSubGroupInfo(kernel->first.native, device->id,
                                CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group, group,
                                sizeof size, &size, NULL);
    if (ocl_device_has_extension(device, "cl_intel_required_subgroup_size")) {
      ocl.clGetKernelSubGroupInfo(kernel->first.native, device->id,
                                  CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0, NULL, sizeof required,
                                  &required, NULL);
    }
  }
  info->sub_group_size = (uint32_t)size;
  info->required_sub_group_size = (uint32_t)required;
}

static tac_status_t read_limits(tac_adapter_kernel_t *kernel) {
  tac_kernel_info_t *info = &kernel->info;
  size_t largest = 0;
  size_t required[3] = {0};
  const struct {
    cl_kernel_work_group_info name;
    size_t bytes;
    void *value;
  } queries[] = {
      {CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest},
      {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required},
      {CL_KERNEL_LOCAL_MEM_SIZE, sizeof info->local_memory_bytes, &info->local_memory_bytes},
      {CL_KERNEL_PRIVATE_MEM_SIZE, sizeof info->private_memory_bytes, &info->private_memory_bytes},
  };
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
    TRY(OCL_CALL(clGetKernelWorkGroupInfo, kernel->first.native, kernel->program->device->id,
                 queries[i].name, queries[i].bytes, queries[i].value, NULL));
  }
  info->arg_count = kernel->parameters.count;
  info->max_group_size = (uint32_t)largest;
  info->preferred_group_size =
      largest < PREFERRED_GROUP_SIZE ? (uint32_t)largest : PREFERRED_GROUP_SIZE;
  for (int i = 0; i < 3; i++) info->required_group_size[i] = (uint32_t)required[i];
  read_sub_groups(kernel);
  return TAC_OK;
}

tac_status_t ocl_kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                               tac_adapter_kernel_desc_t *out_desc) {
  tac_adapter_kernel_t *kernel = calloc(1, sizeof *kernel);
  if (!kernel) return ADAPTER_OUT_OF_MEMORY("a kernel");
  kernel->program = program;
  // The program may launch that one itself, and would then trip over what ours had left in it.
  kernel->first.borrowed = program->device->has_fragile_svm;
  kernel->info.struct_size = sizeof kernel->info;
  tac_status_t status = native ? wrap_native(kernel, native) : create_by_name(kernel, name);
  if (status == TAC_OK) {
    status = ocl_parameters_read(&kernel->parameters, program->device, kernel->first.native,
                                 kernel->name);
  }
  if (status == TAC_OK) status = read_limits(kernel);
  if (status != TAC_OK) {
    ocl_kernel_destroy(kernel);
    return status;
  }
  out_desc->kernel = kernel;
  out_desc->native = kernel->first.native;
  out_desc->info = &kernel->info;
  return TAC_OK;
}

void ocl_kernel_destroy(tac_adapter_kernel_t *kernel) {
  for (instance_t *instance = kernel->first.next, *next = NULL; instance; instance = next) {
    next = instance->next;
    ocl.clReleaseKernel(instance->native);
    free(instance);
  }
  if (kernel->first.native) ocl.clReleaseKernel(kernel->first.native);
  ocl_parameters_free(&kernel->parameters);
  free(kernel->name);
  free(kernel);
}

// There are never more instances of a layout than threads that once launched the kernel at the same
// moment.
static tac_status_t borrow(tac_adapter_kernel_t *kernel, const ocl_layout_t *layout,
                           instance_t **out_instance) {
  instance_t *instance = &kernel->first;
  do {
    if (memcmp(&instance->layout, layout, sizeof *layout) == 0 &&
        !atomic_load_explicit(&instance->borrowed, memory_order_relaxed) &&
        !atomic_exchange_explicit(&instance->borrowed, true, memory_order_acquire)) {
      *out_instance = instance;
      return TAC_OK;
    }
  } while ((instance = instance->next));

  instance = calloc(1, sizeof *instance);
  if (!instance) return ADAPTER_OUT_OF_MEMORY("a kernel");
  tac_status_t status = create_native(kernel, &instance->native);
  if (status != TAC_OK) {
    free(instance);
    return status;
  }
  instance->borrowed = true;
  instance->layout = *layout;
  instance_t *second = kernel->first.next;
  do {
    instance->next = second;
  } while (!atomic_compare_exchange_weak(&kernel->first.next, &second, instance));
  *out_instance = instance;
  return TAC_OK;
}

// What the loader's checks cannot know, by the driver's code. NULL if that is not about the launch.
static const char *why_refused(cl_int error) {
  switch (error) {
  case CL_INVALID_GLOBAL_WORK_SIZE:
    return "the global size is more than the device can count";
  case CL_INVALID_GLOBAL_OFFSET:
    return "the global offset and size are more than the device can count";
  case CL_INVALID_WORK_GROUP_SIZE:
    return "the work-group is too large for the kernel, or does not fit its sub-groups";
  case CL_INVALID_WORK_ITEM_SIZE:
    return "the work-group is too large in one dimension";
  case CL_OUT_OF_RESOURCES:
    return "the device lacks the registers, local memory or other resources for it";
  default:
    return NULL;
  }
}

static tac_status_t enqueue(ocl_sequence_t *sequence, cl_kernel native,
                            const tac_adapter_launch_t *launch) {
  // Before OpenCL 3 a driver need not choose the size that the kernel requires.
  const uint32_t *group =
      launch->local_size[0] ? launch->local_size : launch->kernel->info.required_group_size;
  const uint64_t *range = launch->global_size;
  const uint64_t *origin = launch->global_offset;
  const size_t local[3] = {group[0], group[1], group[2]};
  const size_t global[3] = {range[0], range[1], range[2]};
  const size_t offset[3] = {origin[0], origin[1], origin[2]};
  cl_int error =
      ocl.clEnqueueNDRangeKernel(sequence->queue, native, launch->dimensions,
                                 offset[0] | offset[1] | offset[2] ? offset : NULL, global,
                                 local[0] ? local : NULL, OCL_SEQUENCE_EVENTS(sequence));
  const char *call = "clEnqueueNDRangeKernel";
  const char *why = why_refused(error);
  if (!why) return ocl_sequence_advance(sequence, call, error);
  // Drivers also run out of resources through no fault of the launch.
  tac_status_t status = error == CL_OUT_OF_RESOURCES ? TAC_ERROR_DRIVER : TAC_ERROR_INVALID_LAUNCH;
  return OCL_FAIL_BECAUSE(
      status, call, error,
      "%s cannot run %zu x %zu x %zu work-items in groups of %zu x %zu x %zu, since %s",
      launch->kernel->name, global[0], global[1], global[2], local[0], local[1], local[2], why);
}

tac_status_t ocl_kernel_launch(ocl_sequence_t *sequence, const tac_adapter_launch_t *launch) {
  tac_adapter_kernel_t *kernel = launch->kernel;
  if (launch->shared_block_bytes) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "OpenCL has no dynamic shared block: give the kernel a local argument");
  }
  instance_t *instance = NULL;
  const ocl_layout_t layout = ocl_arguments_layout(&kernel->parameters, launch->args);
  TRY(borrow(kernel, &layout, &instance));
  ocl_memory_begin_launch(sequence->device);
  tac_status_t status =
      ocl_memory_expose(sequence->device, instance->native, &instance->memory_generation);
  if (status == TAC_OK)
    status = ocl_arguments_set(&kernel->parameters, instance->native, launch->args);
  if (status == TAC_OK) status = enqueue(sequence, instance->native, launch);
  ocl_memory_end_launch(sequence->device);
  atomic_store_explicit(&instance->borrowed, false, memory_order_release);
  return status;
}
