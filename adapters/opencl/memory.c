#include "memory.h"

#include <stdlib.h>
#include <string.h>

#include "buffer.h"
#include "device.h"
#include "roster.h"

static bool needs_list(const tac_adapter_device_t *device) {
  return !device->uses_usm && !ocl_device_can(device, TAC_CAP_SYSTEM_MEMORY);
}

// Where `pointer` is, or belongs.
static size_t position_of(const ocl_allocations_t *list, const void *pointer) {
  size_t low = 0;
  for (size_t high = list->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if ((uintptr_t)list->pointers[middle] < (uintptr_t)pointer) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static bool make_room(ocl_allocations_t *list) {
  if (list->count < list->capacity) return true;
  size_t capacity = list->capacity ? 2 * list->capacity : 64;
  void **pointers = reallocarray(list->pointers, capacity, sizeof *pointers);
  if (!pointers) return false;
  list->pointers = pointers;
  list->capacity = capacity;
  return true;
}

static bool remember(ocl_allocations_t *list, void *pointer) {
  pthread_mutex_lock(&list->lock);
  bool fits = make_room(list);
  if (fits) {
    size_t at = position_of(list, pointer);
    memmove(&list->pointers[at + 1], &list->pointers[at], (list->count++ - at) * sizeof pointer);
    list->pointers[at] = pointer;
    list->generation++;
  }
  pthread_mutex_unlock(&list->lock);
  return fits;
}

static void forget(ocl_allocations_t *list, const void *pointer) {
  pthread_mutex_lock(&list->lock);
  size_t at = position_of(list, pointer);
  if (at < list->count && list->pointers[at] == pointer) {  // Not after a free that failed.
    memmove(&list->pointers[at], &list->pointers[at + 1], (--list->count - at) * sizeof pointer);
    list->generation++;
  }
  pthread_mutex_unlock(&list->lock);
}

static tac_status_t exhausted(tac_memory_kind_t kind) {
  return kind == TAC_MEMORY_HOST ? TAC_ERROR_OUT_OF_HOST_MEMORY : TAC_ERROR_OUT_OF_DEVICE_MEMORY;
}

static tac_status_t allocate_usm(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                                 void **out_pointer) {
  const ocl_platform_t *platform = device->platform;
  cl_context context = platform->context;
  cl_uint alignment = device->info.allocation_alignment;
  cl_int error = CL_SUCCESS;
  const char *call = NULL;
  void *pointer = NULL;
  if (kind == TAC_MEMORY_DEVICE) {
    call = "clDeviceMemAllocINTEL";
    pointer = platform->clDeviceMemAllocINTEL(context, device->id, NULL, bytes, alignment, &error);
  } else if (kind == TAC_MEMORY_SHARED) {
    call = "clSharedMemAllocINTEL";
    pointer = platform->clSharedMemAllocINTEL(context, device->id, NULL, bytes, alignment, &error);
  } else {
    call = "clHostMemAllocINTEL";
    pointer = platform->clHostMemAllocINTEL(context, NULL, bytes, alignment, &error);
  }
  if (pointer) {
    *out_pointer = pointer;
    return TAC_OK;
  }
  if (error == CL_SUCCESS || error == CL_OUT_OF_RESOURCES || error == CL_OUT_OF_HOST_MEMORY ||
      error == CL_INVALID_BUFFER_SIZE) {
    return OCL_FAIL_BECAUSE(exhausted(kind), call, error, "no room for %zu bytes", bytes);
  }
  return ocl_fail(call, error);
}

static tac_status_t allocate_svm(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                                 void **out_pointer) {
  cl_context context = device->platform->context;
  cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
  if (kind != TAC_MEMORY_DEVICE) {
    flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (device->svm & CL_DEVICE_SVM_ATOMICS) flags |= CL_MEM_SVM_ATOMICS;
  }
  void *pointer = ocl.clSVMAlloc(context, flags, bytes, device->info.allocation_alignment);
  if (!pointer) {
    return ADAPTER_FAIL(exhausted(kind), "no room for %zu bytes: clSVMAlloc gave null", bytes);
  }
  if (needs_list(device) && !remember(&device->memory.allocations, pointer)) {
    ocl.clSVMFree(context, pointer);
    return ADAPTER_OUT_OF_MEMORY("the list of allocations");
  }
  *out_pointer = pointer;
  return TAC_OK;
}

tac_status_t ocl_memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                                 size_t alignment, void **out_pointer) {
  (void)alignment;  // Every allocation gets the device's largest.
  return device->uses_usm ? allocate_usm(device, kind, bytes, out_pointer)
                          : allocate_svm(device, kind, bytes, out_pointer);
}

tac_status_t ocl_memory_open(tac_adapter_device_t *device) {
  ocl_memory_t *memory = &device->memory;
  if (memory->allocations.generation == 0) {
    pthread_mutex_init(&memory->allocations.lock, NULL);
    pthread_rwlock_init(&memory->allocations.launches, NULL);
    memory->allocations.generation = 1;
  }
  if (memory->scratch) return TAC_OK;
  return ocl_memory_allocate(device, TAC_MEMORY_DEVICE, sizeof(cl_uint), sizeof(cl_uint),
                             &memory->scratch);
}

void ocl_memory_begin_launch(tac_adapter_device_t *device) {
  if (device->has_fragile_svm) pthread_rwlock_rdlock(&device->memory.allocations.launches);
}

void ocl_memory_end_launch(tac_adapter_device_t *device) {
  if (device->has_fragile_svm) pthread_rwlock_unlock(&device->memory.allocations.launches);
}

// Waits for the launches that were told of an allocation which has left the list.
static tac_status_t outlast_launches(tac_adapter_device_t *device) {
  pthread_rwlock_wrlock(&device->memory.allocations.launches);
  pthread_rwlock_unlock(&device->memory.allocations.launches);
  size_t count = 0;
  ocl_mark_t *marks = ocl_roster_mark(device, &count);
  if (!marks) return ADAPTER_OUT_OF_MEMORY("the list of queues");
  for (size_t i = 0; i < count; i++) {
    while (ocl_pause_for(marks[i].end)) continue;
  }
  ocl_roster_release_marks(marks, count);
  return TAC_OK;
}

tac_status_t ocl_memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer) {
  (void)kind;
  const ocl_platform_t *platform = device->platform;
  if (device->uses_usm) {
    return ocl_check("clMemFreeINTEL", platform->clMemFreeINTEL(platform->context, pointer));
  }
  if (needs_list(device)) forget(&device->memory.allocations, pointer);
  if (needs_list(device) && device->has_fragile_svm) TRY(outlast_launches(device));
  ocl.clSVMFree(platform->context, pointer);
  return TAC_OK;
}

static tac_status_t ask_usm(const ocl_platform_t *platform, const void *pointer,
                            cl_mem_info_intel name, size_t bytes, void *value) {
  return ocl_check(
      "clGetMemAllocInfoINTEL",
      platform->clGetMemAllocInfoINTEL(platform->context, pointer, name, bytes, value, NULL));
}

tac_status_t ocl_memory_identify(tac_adapter_device_t *device, const void *pointer,
                                 tac_memory_info_t *out_info, tac_adapter_device_t **out_owner) {
  const ocl_platform_t *platform = device->platform;
  ocl_place_t place = ocl_buffer_find(pointer);
  if (place.buffer) {
    out_info->kind = TAC_MEMORY_DEVICE;
    out_info->base = (char *)pointer - place.offset;
    out_info->bytes = place.whole_bytes;
    *out_owner = place.device;
    return TAC_OK;
  }
  if (!device->uses_usm) return TAC_OK;
  cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;
  TRY(ask_usm(platform, pointer, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type));
  if (type == CL_MEM_TYPE_UNKNOWN_INTEL) return TAC_OK;
  cl_device_id id = NULL;
  void *base = NULL;
  size_t bytes = 0;
  TRY(ask_usm(platform, pointer, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof base, &base));
  TRY(ask_usm(platform, pointer, CL_MEM_ALLOC_SIZE_INTEL, sizeof bytes, &bytes));
  TRY(ask_usm(platform, pointer, CL_MEM_ALLOC_DEVICE_INTEL, sizeof id, &id));
  out_info->kind = type == CL_MEM_TYPE_DEVICE_INTEL ? TAC_MEMORY_DEVICE
                   : type == CL_MEM_TYPE_HOST_INTEL ? TAC_MEMORY_HOST
                                                    : TAC_MEMORY_SHARED;
  out_info->base = base;
  out_info->bytes = bytes;
  if (type != CL_MEM_TYPE_HOST_INTEL) *out_owner = ocl_platform_find_device(platform, id);
  return TAC_OK;
}

tac_memory_kind_t ocl_memory_kind(tac_adapter_device_t *device, const void *pointer,
                                  tac_memory_kind_t known) {
  tac_memory_info_t info = {.kind = known};
  tac_adapter_device_t *owner = NULL;
  if (known == TAC_MEMORY_UNKNOWN) (void)ocl_memory_identify(device, pointer, &info, &owner);
  return info.kind;
}

static tac_status_t allow(cl_kernel kernel, cl_kernel_exec_info access) {
  const cl_bool yes = CL_TRUE;
  return OCL_CALL(clSetKernelExecInfo, kernel, access, sizeof yes, &yes);
}

static tac_status_t expose_usm(const tac_adapter_device_t *device, cl_kernel kernel) {
  tac_status_t status = allow(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL);
  if (status == TAC_OK && ocl_device_can(device, TAC_CAP_HOST_MEMORY)) {
    status = allow(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL);
  }
  if (status == TAC_OK && ocl_device_can(device, TAC_CAP_SHARED_MEMORY)) {
    status = allow(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL);
  }
  return status;
}

tac_status_t ocl_memory_expose(tac_adapter_device_t *device, cl_kernel kernel,
                               uint64_t *generation) {
  ocl_allocations_t *list = &device->memory.allocations;
  if (*generation == atomic_load_explicit(&list->generation, memory_order_relaxed)) return TAC_OK;

  tac_status_t status = TAC_OK;
  pthread_mutex_lock(&list->lock);
  if (device->uses_usm) {
    status = expose_usm(device, kernel);
  } else if (needs_list(device)) {
    // Drivers refuse an empty list. This one always holds the device's scratch memory.
    status = OCL_CALL(clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                      list->count * sizeof *list->pointers, list->pointers);
  }
  if (status == TAC_OK) *generation = list->generation;
  pthread_mutex_unlock(&list->lock);
  return status;
}
