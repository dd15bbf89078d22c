// Where HIP differs from the other drivers of the stream adapter, and its releases from each other.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metadata.h"
#include "stream/program.h"
#include "strided.h"

// ---- The runtime.

static bool is_loaded(const char *soname) {
  return dlopen(soname, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

// The newest release, unless the process has one already: two would not know each other's handles.
tac_status_t vendor_load(void) {
  static const char *const sonames[] = {"libamdhip64.so.7", "libamdhip64.so.6", NULL};
  static const char too_old[] = "libamdhip64.so.5";
  const size_t first = !is_loaded(sonames[0]) && is_loaded(sonames[1]);
  const bool keeps_old = is_loaded(too_old) && !is_loaded(sonames[first]);
  const tac_status_t status = keeps_old ? TAC_OK : driver_load(sonames + first, NULL);
  if (!is_loaded(sonames[0]) && !is_loaded(sonames[1]) && dlopen(too_old, RTLD_LAZY)) {
    return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE,
                        "%s HIP 5 (%s), whose fills can write outside their range; Tactus needs "
                        "ROCm 6.0 or later (%s or .6)",
                        keeps_old ? "the program has loaded" : "all that loads is", too_old,
                        sonames[0]);
  }
  TRY(status);
  TRY(DRIVER_CALL(get_version, &vendor_version));
  return vendor_watch_exit();
}

// ---- Devices.

// hipDeviceProp_t as in 5, for the one fact that is no attribute.
typedef struct {
  _Alignas(size_t) char before[396];
  char architecture[256];  // with features, as in "gfx90a:sramecc+:xnack-"
  char after[140];
} properties_t;

#if HIP_VERSION_MAJOR == 5
_Static_assert(offsetof(properties_t, architecture) == offsetof(hipDeviceProp_t, gcnArchName) &&
                   sizeof(properties_t) == sizeof(hipDeviceProp_t),
               "the layout is the header's");
#endif

// AMD rewrites its graphs from release to release, and each has had faults of its own. These two
// pass the tests with all that the adapter gives them.
static bool has_tested_graphs(void) {
  const int release = vendor_version / 100000;
  return release == 603 || release == 702;
}

tac_status_t vendor_describe(tac_adapter_device_t *device) {
  snprintf(device->driver_version, sizeof device->driver_version, "%d.%d",
           vendor_version / 10000000, vendor_version / 100000 % 100);
  properties_t properties = {0};
  TRY(DRIVER_CALL(device_get_properties, (void *)&properties, device->ordinal));
  snprintf(device->architecture, sizeof device->architecture, "%.*s",
           (int)strcspn(properties.architecture, ":"), properties.architecture);
  // Some releases report a 64-bit limit cut down to an int.
  device_facts_t *facts = &device->facts;
  if (facts->max_pitch == 0 || facts->max_pitch > INT_MAX) facts->max_pitch = INT_MAX;

  tac_device_info_t *info = &device->info;
  info->vendor = info->platform_vendor = "Advanced Micro Devices, Inc.";
  info->platform_name = "AMD HIP";
  info->vendor_id = 0x1002;
  // A faulting kernel aborts the process, so there is no TAC_CAP_FAULT_DETECTION.
  info->capabilities |= TAC_CAP_FP16 | TAC_CAP_ROUNDED_DIVIDE;
  if (has_tested_graphs()) info->capabilities |= TAC_CAP_NATIVE_GRAPHS;
  device->desc.flags |= TAC_ADAPTER_SHARED_BY_PAGE;
  // 6 refuses a fill across mappings that adjoin.
  if (facts->virtual_memory && vendor_version >= 70200000) {
    info->capabilities |= TAC_CAP_VIRTUAL_MEMORY;
  }
  // A library with this ABI over CUDA reports NVIDIA's architectures, and takes their images.
  info->image_formats = strncmp(device->architecture, "sm_", 3) == 0
                            ? TAC_IMAGE_PTX | TAC_IMAGE_CUBIN | TAC_IMAGE_FATBIN
                            : TAC_IMAGE_AMD_CODE_OBJECT | TAC_IMAGE_AMD_BUNDLE;
  info->max_arg_bytes = 4096;
  info->cache_line_bytes = facts->major * 10 + facts->minor < 94 ? 64 : 128;
  info->timer_resolution_ns = 1000;
  info->atomic_orders = info->fence_orders = TAC_ORDER_RELAXED | TAC_ORDER_ACQUIRE |
                                             TAC_ORDER_RELEASE | TAC_ORDER_ACQ_REL |
                                             TAC_ORDER_SEQ_CST;
  return TAC_OK;
}

// The runtime keeps each device's context itself.
tac_status_t vendor_context_retain(hipDevice_t device, int *out_context) {
  *out_context = device;
  return TAC_OK;
}

void vendor_context_release(hipDevice_t device) {
  (void)device;
}

static hipError_t read_buffer_id(void *pointer, uint64_t *out_id) {
  *out_id = 0;  // Some releases write only 32 bits.
  return driver.pointer_get_attribute(out_id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, pointer);
}

// A reset frees every allocation of the device, and a later one at that address has another id.
tac_status_t vendor_context_mark(int context, driver_mark_t *out_mark) {
  (void)context;
  TRY(DRIVER_CALL(memory_allocate, &out_mark->pointer, 1));
  const tac_status_t status =
      driver_check(read_buffer_id(out_mark->pointer, &out_mark->id), &driver.pointer_get_attribute);
  if (status != TAC_OK) vendor_context_unmark(out_mark);
  return status;
}

void vendor_context_unmark(const driver_mark_t *mark) {
  DRIVER_CLEAN_UP(memory_free, mark->pointer);
}

tac_status_t vendor_context_check(int context, const driver_mark_t *mark) {
  (void)context;
  uint64_t id;
  const hipError_t result = read_buffer_id(mark->pointer, &id);
  TRY(driver_check_unless(hipErrorInvalidValue, result, &driver.pointer_get_attribute));
  return result == hipSuccess && id == mark->id ? TAC_OK : driver_fail_reset();
}

// There are three, each with hardware queues of its own. The device's own streams take the lowest,
// so that no lane shares a queue with them, and low lanes have the default.
tac_status_t vendor_priorities(int *out_own, int *out_low, int *out_high) {
  *out_low = 0;
  return DRIVER_CALL(stream_priority_range, out_own, out_high);
}

// Not every release can name a stream's device.
tac_status_t vendor_check_stream(hipStream_t stream, int context) {
  (void)stream;
  (void)context;
  return TAC_OK;
}

// ---- Memory.

// The first attribute is 0 for pageable memory, 1 for the host's and 2 for a device's. The headers
// of 5 have another name for it, and other numbers.
tac_status_t vendor_locate(const void *pointer, tac_memory_kind_t *out_kind, int *out_ordinal) {
  hipPointerAttribute_t attributes = {0};
  *out_kind = TAC_MEMORY_UNKNOWN;
  const hipError_t result = driver.pointer_get_attributes(&attributes, pointer);
  if (result != hipSuccess) {
    return driver_check_unless(hipErrorInvalidValue, result, &driver.pointer_get_attributes);
  }
  int type;
  memcpy(&type, &attributes, sizeof type);
  if (type != 0) *out_kind = type == 1 ? TAC_MEMORY_HOST : TAC_MEMORY_DEVICE;
  if (attributes.isManaged) *out_kind = TAC_MEMORY_SHARED;
  *out_ordinal = attributes.device;
  return TAC_OK;
}

tac_status_t vendor_extent(const void *pointer, void **out_base, size_t *out_bytes) {
  return DRIVER_CALL(memory_get_range, out_base, out_bytes, driver_address(pointer));
}

tac_status_t vendor_free(const tac_adapter_device_t *device, tac_memory_kind_t kind,
                         void *pointer) {
  (void)device;
  (void)kind;
  return DRIVER_CALL(memory_free, pointer);
}

// Strided copies name their direction, because some releases infer the wrong one.
static hipMemcpyKind direction_of(const tac_adapter_copy_t *copy) {
  const tac_memory_kind_t from = copy->source_kind;
  const tac_memory_kind_t to = copy->destination_kind;
  const bool to_device = to == TAC_MEMORY_DEVICE || to == TAC_MEMORY_SHARED;
  if (from == TAC_MEMORY_DEVICE || from == TAC_MEMORY_SHARED) {
    return to_device ? hipMemcpyDeviceToDevice : hipMemcpyDeviceToHost;
  }
  return to_device ? hipMemcpyHostToDevice : hipMemcpyHostToHost;
}

static hipMemcpy3DParms native_copy(const tac_adapter_copy_t *copy) {
  return (hipMemcpy3DParms){
      .srcPtr = {(void *)copy->source, copy->source_row_pitch, copy->row_bytes,
                 copy->source_slice_pitch / copy->source_row_pitch},
      .dstPtr = {copy->destination, copy->destination_row_pitch, copy->row_bytes,
                 copy->destination_slice_pitch / copy->destination_row_pitch},
      .extent = {copy->row_bytes, copy->rows, copy->slices},
      .kind = direction_of(copy)};
}

static tac_status_t copy_row(const tac_adapter_copy_t *row, hipStream_t stream) {
  return DRIVER_CALL(copy, row->destination, row->source, row->row_bytes, hipMemcpyDefault, stream);
}

tac_status_t vendor_copy(const tac_adapter_copy_t *copy, hipStream_t stream) {
  if (copy->rows == 1 && copy->slices == 1) return copy_row(copy, stream);
  const hipMemcpy3DParms native = native_copy(copy);
  const void *slot = copy->slices > 1 ? (void *)&driver.copy_slices : (void *)&driver.copy_rows;
  const hipError_t result =
      copy->slices > 1 ? driver.copy_slices(&native, stream)
                       : driver.copy_rows(copy->destination, copy->destination_row_pitch,
                                          copy->source, copy->source_row_pitch, copy->row_bytes,
                                          copy->rows, native.kind, stream);
  if (result != hipErrorInvalidValue) return driver_check(result, slot);
  // Only a copy of one row may span several mappings of virtual memory.
  vendor_forget(result);
  for (strided_walk_t walk = strided_split(copy, 1, 1); strided_next(&walk);) {
    TRY(copy_row(&walk.piece, stream));
  }
  return TAC_OK;
}

tac_status_t vendor_set(const driver_set_t *set, hipStream_t stream) {
  void *to = set->destination;
  if (set->rows > 1) {
    return DRIVER_CALL(set_rows_8, to, set->row_pitch, (int)set->value, set->count, set->rows,
                       stream);
  }
  if (set->element_bytes == 1)
    return DRIVER_CALL(set_8, to, (uint8_t)set->value, set->count, stream);
  if (set->element_bytes == 2)
    return DRIVER_CALL(set_16, to, (uint16_t)set->value, set->count, stream);
  return DRIVER_CALL(set_32, to, (int)set->value, set->count, stream);
}

// ---- Programs and kernels.

tac_status_t vendor_preferred_group_size(hipFunction_t function, int *out_size) {
  int grid_size;
  return DRIVER_CALL(function_best_block, &grid_size, out_size, function, 0, 0);
}

// Any function may have all of it.
tac_status_t vendor_allow_shared(hipFunction_t function, int bytes) {
  (void)function;
  (void)bytes;
  return TAC_OK;
}

static metadata_t kernels_of(const tac_adapter_program_t *program) {
  return metadata_find(program->image, program->image_bytes, program->device->architecture);
}

tac_status_t vendor_arg_bytes(const tac_adapter_program_t *program, const char *name,
                              hipFunction_t function, uint32_t *out_bytes, uint32_t *out_count) {
  (void)function;
  *out_count = metadata_arg_bytes(kernels_of(program), name, out_bytes);
  return TAC_OK;
}

tac_status_t vendor_identify_function(hipFunction_t function, const char **out_name,
                                      hipModule_t *out_module) {
  (void)out_module;
  *out_name = driver.function_get_name ? driver.function_get_name(function) : NULL;
  if (*out_name) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the runtime does not tell the kernel's name");
}

tac_status_t vendor_kernel_names(const tac_adapter_program_t *program, char **out_names) {
  const metadata_t kernels = kernels_of(program);
  char *names = malloc(kernels.bytes + 1);
  if (!names) return ADAPTER_OUT_OF_MEMORY("kernel names");
  if (metadata_kernel_names(kernels, names)) {
    *out_names = names;
  } else {
    free(names);
  }
  return TAC_OK;
}

// ---- Graph nodes.

hipKernelNodeParams vendor_kernel_node(const driver_launch_t *launch) {
  return (hipKernelNodeParams){.func = launch->function,
                               .gridDim = {launch->grid[0], launch->grid[1], launch->grid[2]},
                               .blockDim = {launch->block[0], launch->block[1], launch->block[2]},
                               .sharedMemBytes = launch->shared_bytes,
                               .kernelParams = launch->parameters};
}

// 7 runs some strided copies when the graph is instantiated, and never again.
tac_status_t vendor_add_copy(const driver_place_t *place, const tac_adapter_copy_t *copy,
                             hipGraphNode_t *out_node) {
  if (copy->rows == 1 && copy->slices == 1) {
    return DRIVER_ADD_NODE(graph_add_copy, out_node, place, copy->destination, copy->source,
                           copy->row_bytes, hipMemcpyDefault);
  }
  return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver's graphs cannot hold a strided copy");
}

// AMD's notes for 7 announce another order of these members, but 7 as shipped keeps this one.
_Static_assert(offsetof(hipMemsetParams, elementSize) == sizeof(void *),
               "the layout of 5, 6 and 7");

tac_status_t vendor_add_set(const driver_place_t *place, const driver_set_t *set,
                            hipGraphNode_t *out_node) {
  const hipMemsetParams native = {.dst = set->destination,
                                  .elementSize = set->element_bytes,
                                  .height = set->rows,
                                  .pitch = set->row_pitch,
                                  .value = set->value,
                                  .width = set->count};
  return DRIVER_ADD_NODE(graph_add_set, out_node, place, &native);
}
