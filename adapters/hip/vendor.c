// Where HIP differs from the other drivers of the stream adapter, and its releases from each other.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metadata.h"
#include "stream/program.h"

static int version;  // as HIP_VERSION
atomic_bool vendor_has_exited;

// ---- The runtime.

static void note_exit(void) {
  vendor_has_exited = true;
}

// The newest release, unless the process has one already: two would not know each other's handles.
tac_status_t vendor_load(void) {
  static const char *const sonames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                        NULL};
  size_t first = 0;
  while (sonames[first] && !dlopen(sonames[first], RTLD_LAZY | RTLD_NOLOAD)) first++;
  if (!sonames[first]) first = 0;
  size_t index = 0;
  TRY(driver_load(sonames + first, &index));
  vendor_release = 7 - (int)(first + index);
  TRY(DRIVER_CALL(get_version, &version));
  return atexit(note_exit) == 0 ? TAC_OK : ADAPTER_OUT_OF_MEMORY("an exit handler");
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

static tac_status_t read_properties(const tac_adapter_device_t *device, properties_t *out) {
  *out = (properties_t){0};
  if (!driver.device_get_properties) return TAC_OK;
  return DRIVER_CALL(device_get_properties, (void *)out, device->ordinal);
}

tac_status_t vendor_describe(tac_adapter_device_t *device) {
  snprintf(device->driver_version, sizeof device->driver_version, "%d.%d", version / 10000000,
           version / 100000 % 100);
  properties_t properties;
  TRY(read_properties(device, &properties));
  snprintf(device->architecture, sizeof device->architecture, "%.*s",
           (int)strcspn(properties.architecture, ":"), properties.architecture);
  // Some releases report a 64-bit limit cut down to an int.
  device_facts_t *facts = &device->facts;
  if (facts->max_pitch == 0 || facts->max_pitch > INT_MAX) facts->max_pitch = INT_MAX;

  tac_device_info_t *info = &device->info;
  info->vendor = info->platform_vendor = "Advanced Micro Devices, Inc.";
  info->platform_name = "AMD HIP";
  info->vendor_id = 0x1002;
  // A faulting kernel aborts the process, so there is no TAC_CAP_FAULT_DETECTION. The graphs of 5
  // refuse a module's kernels.
  info->capabilities |= TAC_CAP_FP16 | (vendor_release >= 6 ? TAC_CAP_NATIVE_GRAPHS : 0);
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

// 6 renamed the first attribute and renumbered it: host and device memory were 0 and 1, and became
// 1 and 2. It also made 0 the answer for pageable memory, which had been an error.
tac_status_t vendor_locate(const void *pointer, tac_memory_kind_t *out_kind, int *out_ordinal) {
  hipPointerAttribute_t attributes = {0};
  *out_kind = TAC_MEMORY_UNKNOWN;
  const hipError_t result = driver.pointer_get_attributes(&attributes, pointer);
  if (result != hipSuccess) {
    return driver_check_unless(hipErrorInvalidValue, result, &driver.pointer_get_attributes);
  }
  int type;
  memcpy(&type, &attributes, sizeof type);
  if (vendor_release < 6) type++;
  if (type != 0) *out_kind = type == 1 ? TAC_MEMORY_HOST : TAC_MEMORY_DEVICE;
  if (attributes.isManaged) *out_kind = TAC_MEMORY_SHARED;
  *out_ordinal = attributes.device;
  return TAC_OK;
}

tac_status_t vendor_extent(const void *pointer, void **out_base, size_t *out_bytes) {
  return DRIVER_CALL(memory_get_range, out_base, out_bytes, driver_address(pointer));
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

tac_status_t vendor_copy(const tac_adapter_copy_t *copy, hipStream_t stream) {
  if (copy->slices > 1) {
    const hipMemcpy3DParms native = native_copy(copy);
    return DRIVER_CALL(copy_slices, &native, stream);
  }
  if (copy->rows > 1) {
    return DRIVER_CALL(copy_rows, copy->destination, copy->destination_row_pitch, copy->source,
                       copy->source_row_pitch, copy->row_bytes, copy->rows, direction_of(copy),
                       stream);
  }
  return DRIVER_CALL(copy, copy->destination, copy->source, copy->row_bytes, hipMemcpyDefault,
                     stream);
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

// Before 6.2 the runtime takes a compressed bundle for an ELF file, and reads wherever its bytes
// point. Early releases of 5 abort on a bundle that has no code for the device.
tac_status_t vendor_choose_code(const tac_adapter_device_t *device, const tac_program_desc_t *desc,
                                const void **out_code) {
  *out_code = desc->image;
  if (desc->format != TAC_IMAGE_AMD_BUNDLE) return TAC_OK;
  if (version < 60200000 && strncmp(desc->image, "CCOB", 4) == 0) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_IMAGE,
                        "the bundle is compressed, and HIP %s cannot read that; 6.2 can",
                        device->driver_version);
  }
  if (vendor_release >= 6) return TAC_OK;
  properties_t properties;
  TRY(read_properties(device, &properties));
  const metadata_t code =
      metadata_code_object(desc->image, desc->image_bytes, properties.architecture);
  *out_code = code.at;
  if (code.bytes > 0) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_INVALID_IMAGE, "the bundle has no code for this device, a %s",
                      properties.architecture);
}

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

tac_status_t vendor_add_copy(const driver_place_t *place, const tac_adapter_copy_t *copy,
                             hipGraphNode_t *out_node) {
  if (copy->rows == 1 && copy->slices == 1) {
    return DRIVER_ADD_NODE(graph_add_copy, out_node, place, copy->destination, copy->source,
                           copy->row_bytes, hipMemcpyDefault);
  }
  const hipMemcpy3DParms native = native_copy(copy);
  return DRIVER_ADD_NODE(graph_add_copy_strided, out_node, place, &native);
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
