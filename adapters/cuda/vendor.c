// Where CUDA differs from the other drivers of the stream adapter.
#include <stdio.h>
#include <stdlib.h>

#include "stream/program.h"

// ---- The driver.

enum { LEAST_VERSION = 12000 };

static const char *const sonames[] = {"libcuda.so.1", NULL};

// Comes first, since an older driver lacks symbols too, and those would say less.
static tac_status_t check_version(void) {
  const symbol_t symbol = {"cuDriverGetVersion", &driver.get_version, true};
  TRY(symbols_load(sonames, &symbol, 1, NULL));
  int version = 0;
  if (driver.get_version(&version) != CUDA_SUCCESS || version >= LEAST_VERSION) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE,
                      "the driver is for CUDA %d.%d, and Tactus needs 12.0 or later: install "
                      "NVIDIA's driver 525 or a newer one",
                      version / 1000, version % 1000 / 10);
}

tac_status_t vendor_load(void) {
  TRY(check_version());
  TRY(driver_load(sonames, NULL));
  // The first version also looks for errors of pending work, and so takes four times as long.
  if (driver.event_elapsed_quickly) driver.event_elapsed = driver.event_elapsed_quickly;
  return TAC_OK;
}

// ---- Devices.

tac_status_t vendor_describe(tac_adapter_device_t *device) {
  int version = 0;
  TRY(DRIVER_CALL(get_version, &version));
  snprintf(device->driver_version, sizeof device->driver_version, "%d.%d", version / 1000,
           version % 1000 / 10);
  const uint32_t capability = device->facts.major * 10 + device->facts.minor;
  snprintf(device->architecture, sizeof device->architecture, "sm_%u", capability);

  tac_device_info_t *info = &device->info;
  info->vendor = info->platform_vendor = "NVIDIA Corporation";
  info->platform_name = "NVIDIA CUDA";
  info->vendor_id = 0x10DE;
  info->device_id = device->facts.pci_ids >> 16;
  info->capabilities |= TAC_CAP_NATIVE_GRAPHS | TAC_CAP_LINK | TAC_CAP_FAULT_DETECTION |
                        TAC_CAP_RECORDED_NATIVE_COMMANDS | TAC_CAP_ROUNDED_DIVIDE;
  if (device->facts.virtual_memory) info->capabilities |= TAC_CAP_VIRTUAL_MEMORY;
  device->desc.flags |= TAC_ADAPTER_UPDATES_LAUNCH | TAC_ADAPTER_BATCHES | TAC_ADAPTER_GRAPH_TAGS;
  // The 1,022nd submission waits under a lock that cuMemAlloc, cuEventCreate and others need.
  device->desc.flags |= TAC_ADAPTER_SHALLOW_LANES;
  if (device->facts.concurrent_managed_access) device->desc.flags |= TAC_ADAPTER_SHARED_BY_PAGE;
  if (device->facts.memory_pools) device->desc.flags |= TAC_ADAPTER_FREES_BESIDE_WORK;
  if (capability >= 53) info->capabilities |= TAC_CAP_FP16;
  info->image_formats = TAC_IMAGE_PTX | TAC_IMAGE_CUBIN | TAC_IMAGE_FATBIN;
  info->max_arg_bytes = capability >= 70 && version >= 12010 ? 32764 : 4096;
  info->cache_line_bytes = 128;
  info->timer_resolution_ns = capability >= 90 ? 32 : 1024;

  // PTX has had a memory model since 7.0. Before it, atomics are relaxed and membar is the fence.
  const uint32_t up_to_acq_rel =
      TAC_ORDER_RELAXED | TAC_ORDER_ACQUIRE | TAC_ORDER_RELEASE | TAC_ORDER_ACQ_REL;
  info->fence_orders = capability >= 70 ? up_to_acq_rel | TAC_ORDER_SEQ_CST : up_to_acq_rel;
  info->atomic_orders = capability >= 70 ? info->fence_orders : TAC_ORDER_RELAXED;
  return TAC_OK;
}

tac_status_t vendor_context_retain(CUdevice device, CUcontext *out_context) {
  return DRIVER_CALL(context_retain, out_context, device);
}

void vendor_context_release(CUdevice device) {
  DRIVER_CLEAN_UP(context_release, device);
}

// A primary context keeps its handle through a reset, but not its id.
tac_status_t vendor_context_mark(CUcontext context, unsigned long long *out_mark) {
  return DRIVER_CALL(context_get_id, context, out_mark);
}

void vendor_context_unmark(const unsigned long long *mark) {
  (void)mark;
}

tac_status_t vendor_context_check(CUcontext context, const unsigned long long *mark) {
  unsigned long long id = 0;
  const CUresult result = driver.context_get_id(context, &id);
  if (result == CUDA_SUCCESS) return id == *mark ? TAC_OK : driver_fail_reset();
  const bool is_gone =
      result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT;
  return is_gone ? driver_fail_reset() : driver_fail(result, &driver.context_get_id);
}

// The device's own streams take the top priority, so that no lane's kernels go before them. Lanes
// stay below it where the range allows. Lower numbers run first.
tac_status_t vendor_priorities(int *out_own, int *out_low, int *out_high) {
  TRY(DRIVER_CALL(stream_priority_range, out_low, out_own));
  *out_high = *out_own < -1 ? *out_own + 1 : *out_own;
  return TAC_OK;
}

// The default stream is that of the current context, and asking would spoil a capture.
tac_status_t vendor_check_stream(CUstream stream, CUcontext context) {
  if (!stream || stream == CU_STREAM_LEGACY) return TAC_OK;
  CUcontext owner = NULL;
  TRY(DRIVER_CALL(stream_get_context, stream, &owner));
  if (owner == context) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                      "the stream does not belong to the device's primary context");
}

tac_status_t vendor_take_stream(const tac_adapter_device_t *device, int priority,
                                CUstream *out_stream, void **out_token) {
  (void)device, (void)out_token;
  return DRIVER_CALL(stream_create, out_stream, DRIVER_STREAM_NON_BLOCKING, priority);
}

void vendor_give_back_stream(const tac_adapter_device_t *device, CUstream stream, void *token) {
  (void)token;
  CLEAN_UP_ON_DEVICE(device, stream_destroy, stream);
}

tac_status_t vendor_query_event(CUevent event) {
  return DRIVER_QUERY(event_query, event);
}

tac_status_t vendor_wait(CUstream stream, CUevent event) {
  return DRIVER_CALL(stream_wait, stream, event, 0);
}

// ---- Memory.

tac_status_t vendor_locate(const void *pointer, tac_memory_kind_t *out_kind, int *out_ordinal) {
  unsigned type = 0;
  unsigned is_managed = 0;
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void *values[] = {&type, &is_managed, out_ordinal};
  TRY(DRIVER_CALL(pointer_get_attributes, 3, names, values, driver_address(pointer)));
  *out_kind = TAC_MEMORY_UNKNOWN;
  if (type == CU_MEMORYTYPE_HOST) *out_kind = TAC_MEMORY_HOST;
  if (type == CU_MEMORYTYPE_DEVICE) *out_kind = TAC_MEMORY_DEVICE;
  if (is_managed) *out_kind = TAC_MEMORY_SHARED;
  return TAC_OK;
}

// Of virtual memory this gives the reservation, in which a copy may span several mappings.
tac_status_t vendor_extent(const void *pointer, void **out_base, size_t *out_bytes) {
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {(void *)out_base, out_bytes};
  return DRIVER_CALL(pointer_get_attributes, 2, names, values, driver_address(pointer));
}

// cuMemFree waits for every kernel of the context, the program's own too, and stalls other threads'
// launches meanwhile. A free in an idle stream's order does neither, and the wait completes it.
tac_status_t vendor_free(const tac_adapter_device_t *device, tac_memory_kind_t kind,
                         void *pointer) {
  const CUdeviceptr address = driver_address(pointer);
  if (kind != TAC_MEMORY_DEVICE || !device->facts.memory_pools ||
      driver.memory_free_ordered(address, device->submit_stream) != CUDA_SUCCESS) {
    return DRIVER_CALL(memory_free, address);
  }
  DRIVER_CLEAN_UP(stream_synchronize, device->submit_stream);
  return TAC_OK;
}

// The driver reads the one address of each side that its type calls for.
static CUDA_MEMCPY3D native_copy(const tac_adapter_copy_t *copy) {
  const bool from_pageable = copy->source_kind == TAC_MEMORY_UNKNOWN;
  const bool to_pageable = copy->destination_kind == TAC_MEMORY_UNKNOWN;
  return (CUDA_MEMCPY3D){
      .srcMemoryType = from_pageable ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED,
      .srcHost = copy->source,
      .srcDevice = driver_address(copy->source),
      .srcPitch = copy->source_row_pitch,
      .srcHeight = copy->source_slice_pitch / copy->source_row_pitch,
      .dstMemoryType = to_pageable ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED,
      .dstHost = copy->destination,
      .dstDevice = driver_address(copy->destination),
      .dstPitch = copy->destination_row_pitch,
      .dstHeight = copy->destination_slice_pitch / copy->destination_row_pitch,
      .WidthInBytes = copy->row_bytes,
      .Height = copy->rows,
      .Depth = copy->slices};
}

tac_status_t vendor_copy(const tac_adapter_copy_t *copy, CUstream stream) {
  if (copy->rows == 1 && copy->slices == 1) {
    return DRIVER_CALL(copy, driver_address(copy->destination), driver_address(copy->source),
                       copy->row_bytes, stream);
  }
  const CUDA_MEMCPY3D native = native_copy(copy);
  return DRIVER_CALL(copy_strided, &native, stream);
}

tac_status_t vendor_set(const driver_set_t *set, CUstream stream) {
#define SET(bits)                                                                               \
  set->rows == 1 ? DRIVER_CALL(set_##bits, to, (uint##bits##_t)set->value, set->count, stream)  \
                 : DRIVER_CALL(set_rows_##bits, to, set->row_pitch, (uint##bits##_t)set->value, \
                               set->count, set->rows, stream)
  const CUdeviceptr to = driver_address(set->destination);
  if (set->element_bytes == 1) return SET(8);
  if (set->element_bytes == 2) return SET(16);
  return SET(32);
#undef SET
}

// ---- Kernels.

tac_status_t vendor_preferred_group_size(CUfunction function, int *out_size) {
  int grid_size;
  return DRIVER_CALL(function_best_block, &grid_size, out_size, function, NULL, 0, 0);
}

// A function has 48 KiB unless it opts in to more.
tac_status_t vendor_allow_shared(CUfunction function, int bytes) {
  return DRIVER_CALL(function_set_attribute, function,
                     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
}

// The first index that is refused is the count.
tac_status_t vendor_arg_bytes(const tac_adapter_program_t *program, const char *name,
                              CUfunction function, uint32_t *out_bytes, uint32_t *out_count) {
  (void)program;
  if (!driver.function_get_parameter) return TAC_OK;
  for (uint32_t i = 0; i <= TAC_MAX_ARG_COUNT; i++) {
    size_t offset;
    size_t bytes = 0;
    const CUresult result = driver.function_get_parameter(function, i, &offset, &bytes);
    if (result == CUDA_ERROR_INVALID_VALUE) {
      *out_count = i;
      return TAC_OK;
    }
    TRY(driver_check(result, &driver.function_get_parameter));
    if (i < TAC_MAX_ARG_COUNT) out_bytes[i] = (uint32_t)bytes;
  }
  return ADAPTER_FAIL(TAC_ERROR_LIMIT, "'%s' has more than %u parameters", name, TAC_MAX_ARG_COUNT);
}

// Looking it up by its name loads a function that its module has only listed.
tac_status_t vendor_identify_function(CUfunction function, const char **out_name,
                                      CUmodule *out_module) {
  if (!driver.function_get_name) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "the driver tells a kernel's name only from CUDA 12.3 on");
  }
  TRY(DRIVER_CALL(function_get_name, out_name, function));
  TRY(DRIVER_CALL(function_get_module, out_module, function));
  return DRIVER_CALL_UNLESS(CUDA_ERROR_NOT_FOUND, module_get_function, &function, *out_module,
                            *out_name);
}

static tac_status_t write_names(CUmodule module, CUfunction *functions, unsigned count,
                                FILE *text) {
  if (count > 0) TRY(DRIVER_CALL(module_list_functions, functions, count, module));
  for (unsigned i = 0; i < count; i++) {
    const char *name = "";
    TRY(DRIVER_CALL(function_get_name, &name, functions[i]));
    if (fprintf(text, "%s%s", i ? ";" : "", name) < 0) return ADAPTER_OUT_OF_MEMORY("kernel names");
  }
  return TAC_OK;
}

tac_status_t vendor_kernel_names(const tac_adapter_program_t *program, char **out_names) {
  if (!driver.module_count_functions || !driver.module_list_functions ||
      !driver.function_get_name) {
    return TAC_OK;
  }
  unsigned count = 0;
  TRY(DRIVER_CALL(module_count_functions, &count, program->module));
  size_t length;
  FILE *text = open_memstream(out_names, &length);
  CUfunction *functions = calloc((size_t)count + 1, sizeof *functions);
  const bool has_memory = text && functions;
  const tac_status_t status =
      has_memory ? write_names(program->module, functions, count, text) : TAC_OK;
  free(functions);
  if (text) fclose(text);
  if (!has_memory || !*out_names) return ADAPTER_OUT_OF_MEMORY("kernel names");
  return status;
}

// ---- Graph nodes.

CUDA_KERNEL_NODE_PARAMS vendor_kernel_node(const driver_launch_t *launch) {
  return (CUDA_KERNEL_NODE_PARAMS){.func = launch->function,
                                   .gridDimX = launch->grid[0],
                                   .gridDimY = launch->grid[1],
                                   .gridDimZ = launch->grid[2],
                                   .blockDimX = launch->block[0],
                                   .blockDimY = launch->block[1],
                                   .blockDimZ = launch->block[2],
                                   .sharedMemBytes = launch->shared_bytes,
                                   .kernelParams = launch->parameters};
}

tac_status_t vendor_add_copy(const driver_place_t *place, const tac_adapter_copy_t *copy,
                             CUgraphNode *out_node) {
  const CUDA_MEMCPY3D native = native_copy(copy);
  return DRIVER_ADD_NODE(graph_add_copy, out_node, place, &native, place->context);
}

tac_status_t vendor_add_set(const driver_place_t *place, const driver_set_t *set,
                            CUgraphNode *out_node) {
  const CUDA_MEMSET_NODE_PARAMS native = {.dst = driver_address(set->destination),
                                          .pitch = set->row_pitch,
                                          .value = set->value,
                                          .elementSize = set->element_bytes,
                                          .width = set->count,
                                          .height = set->rows};
  return DRIVER_ADD_NODE(graph_add_set, out_node, place, &native, place->context);
}
