// Turns the answers of clGetDeviceInfo into a device.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

// The size of long16: allocation calls refuse a larger alignment.
#define MAX_ALIGNMENT 128

typedef struct {
  tac_adapter_device_t *device;
  cl_int error;  // The first failure of a required query.
} reader_t;

// Leaves the value as it is if the driver does not know the query.
static void read_optional(const reader_t *reader, cl_device_info name, size_t bytes, void *value) {
  ocl.clGetDeviceInfo(reader->device->id, name, bytes, value, NULL);
}

static void read_required(reader_t *reader, cl_device_info name, size_t bytes, void *value,
                          size_t *out_bytes) {
  cl_int error = ocl.clGetDeviceInfo(reader->device->id, name, bytes, value, out_bytes);
  if (reader->error == CL_SUCCESS) reader->error = error;
}

#define DEFINE_READER(function, type)                           \
  static type function(reader_t *reader, cl_device_info name) { \
    type value = 0;                                             \
    read_required(reader, name, sizeof value, &value, NULL);    \
    return value;                                               \
  }
DEFINE_READER(read_uint, cl_uint)
DEFINE_READER(read_ulong, cl_ulong)
DEFINE_READER(read_size, size_t)

static cl_uint read_optional_uint(const reader_t *reader, cl_device_info name) {
  cl_uint value = 0;
  read_optional(reader, name, sizeof value, &value);
  return value;
}

static cl_ulong read_optional_bits(const reader_t *reader, cl_device_info name) {
  cl_ulong value = 0;
  read_optional(reader, name, sizeof value, &value);
  return value;
}

// Never NULL, and never freed.
static const char *read_text(reader_t *reader, cl_device_info name) {
  size_t bytes = 0;
  read_required(reader, name, 0, NULL, &bytes);
  char *text = calloc(bytes + 1, 1);
  if (!text) {
    reader->error = CL_OUT_OF_HOST_MEMORY;
    return "";
  }
  read_required(reader, name, bytes, text, NULL);
  return text;
}

bool ocl_device_has_extension(const tac_adapter_device_t *device, const char *name) {
  return adapter_has_extension(device->info.extensions, name);
}

static bool has(const reader_t *reader, const char *extension) {
  return ocl_device_has_extension(reader->device, extension);
}

static void set_capability(const reader_t *reader, uint64_t capability, bool present) {
  if (present) reader->device->info.capabilities |= capability;
}

static uint32_t saturate(size_t value) {
  return value > UINT32_MAX ? UINT32_MAX : (uint32_t)value;
}

static tac_device_type_t type_of(cl_device_type type) {
  if (type & CL_DEVICE_TYPE_GPU) return TAC_DEVICE_GPU;
  if (type & CL_DEVICE_TYPE_CPU) return TAC_DEVICE_CPU;
  return type & CL_DEVICE_TYPE_ACCELERATOR ? TAC_DEVICE_FPGA : TAC_DEVICE_OTHER;
}

static void read_identity(reader_t *reader) {
  tac_adapter_device_t *device = reader->device;
  const ocl_platform_t *platform = device->platform;
  tac_device_info_t *info = &device->info;
  info->type = type_of(read_ulong(reader, CL_DEVICE_TYPE));
  info->name = read_text(reader, CL_DEVICE_NAME);
  info->vendor = read_text(reader, CL_DEVICE_VENDOR);
  info->device_version = read_text(reader, CL_DEVICE_VERSION);
  info->driver_version = read_text(reader, CL_DRIVER_VERSION);
  info->extensions = read_text(reader, CL_DEVICE_EXTENSIONS);
  info->vendor_id = read_uint(reader, CL_DEVICE_VENDOR_ID);
  info->platform_name = platform->name;
  info->platform_vendor = platform->vendor;
  info->platform_version = platform->version_text;
  info->platform_index = platform->index;
  info->architecture = device->architecture;
  info->pci_address = device->pci_address;
  device->version = ocl_parse_version(info->device_version);
  if (device->version > platform->version) device->version = platform->version;

  if (has(reader, "cl_khr_device_uuid")) {
    read_optional(reader, CL_DEVICE_UUID_KHR, sizeof info->uuid, info->uuid);
  }
  if (has(reader, "cl_khr_pci_bus_info")) {
    cl_device_pci_bus_info_khr pci = {0};
    read_optional(reader, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof pci, &pci);
    snprintf(device->pci_address, sizeof device->pci_address, "%04x:%02x:%02x.%x", pci.pci_domain,
             pci.pci_bus & 0xFF, pci.pci_device & 0xFF, pci.pci_function & 0xF);
  }
}

static int compare_sizes(const void *left, const void *right) {
  size_t a = *(const size_t *)left;
  size_t b = *(const size_t *)right;
  return (a > b) - (a < b);
}

static void read_intel_sub_group_sizes(const reader_t *reader) {
  uint32_t *out = reader->device->info.sub_group_sizes;
  const uint32_t *end = out + sizeof reader->device->info.sub_group_sizes / sizeof *out;
  size_t bytes = 0;
  ocl.clGetDeviceInfo(reader->device->id, CL_DEVICE_SUB_GROUP_SIZES_INTEL, 0, NULL, &bytes);
  size_t count = bytes / sizeof(size_t);
  size_t *sizes = calloc(count + 1, sizeof *sizes);
  if (!sizes) return;
  read_optional(reader, CL_DEVICE_SUB_GROUP_SIZES_INTEL, bytes, sizes);
  qsort(sizes, count, sizeof *sizes, compare_sizes);
  // PoCL lists every number up to its largest group. Kernels ask for powers of two.
  bool all_fit = count <= (size_t)(end - out);
  for (size_t i = 0; i < count && out < end; i++) {
    if (sizes[i] && (all_fit || (sizes[i] & (sizes[i] - 1)) == 0)) *out++ = saturate(sizes[i]);
  }
  free(sizes);
}

static void read_vendor_attributes(const reader_t *reader) {
  tac_adapter_device_t *device = reader->device;
  tac_device_info_t *info = &device->info;
  if (has(reader, "cl_intel_required_subgroup_size")) read_intel_sub_group_sizes(reader);
  if (has(reader, "cl_intel_device_attribute_query")) {
    info->device_id = read_optional_uint(reader, CL_DEVICE_ID_INTEL);
    info->ip_version = read_optional_uint(reader, CL_DEVICE_IP_VERSION_INTEL);
    info->slice_count = read_optional_uint(reader, CL_DEVICE_NUM_SLICES_INTEL);
    info->subslices_per_slice =
        read_optional_uint(reader, CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL);
    info->units_per_subslice = read_optional_uint(reader, CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL);
    info->threads_per_unit = read_optional_uint(reader, CL_DEVICE_NUM_THREADS_PER_EU_INTEL);
  }
  if (has(reader, "cl_nv_device_attribute_query")) {
    cl_uint major = read_optional_uint(reader, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    cl_uint minor = read_optional_uint(reader, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    snprintf(device->architecture, sizeof device->architecture, "sm_%u", major * 10 + minor);
    info->sub_group_sizes[0] = read_optional_uint(reader, CL_DEVICE_WARP_SIZE_NV);
  }
  if (has(reader, "cl_amd_device_attribute_query")) {
    // The name is the target with its features, as in "gfx90a:xnack-".
    snprintf(device->architecture, sizeof device->architecture, "%.*s",
             (int)strcspn(info->name, ":"), info->name);
    info->device_id = read_optional_uint(reader, CL_DEVICE_PCIE_ID_AMD);
    info->sub_group_sizes[0] = read_optional_uint(reader, CL_DEVICE_WAVEFRONT_WIDTH_AMD);
  }
}

static void read_limits(reader_t *reader) {
  tac_device_info_t *info = &reader->device->info;
  info->memory_bytes = read_ulong(reader, CL_DEVICE_GLOBAL_MEM_SIZE);
  info->max_allocation_bytes = read_ulong(reader, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info->local_memory_bytes = read_ulong(reader, CL_DEVICE_LOCAL_MEM_SIZE);
  info->constant_memory_bytes = read_ulong(reader, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  info->cache_bytes = read_ulong(reader, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  info->cache_line_bytes = read_uint(reader, CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE);
  info->compute_units = read_uint(reader, CL_DEVICE_MAX_COMPUTE_UNITS);
  info->clock_mhz = read_uint(reader, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  info->max_arg_bytes = saturate(read_size(reader, CL_DEVICE_MAX_PARAMETER_SIZE));
  // CPU runtimes name 1 to 4 kB, but keep arguments in ordinary memory and take any amount.
  if (info->type == TAC_DEVICE_CPU) info->max_arg_bytes = TAC_MAX_ARG_BYTES;
  info->max_group_size = saturate(read_size(reader, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  info->timer_resolution_ns = saturate(read_size(reader, CL_DEVICE_PROFILING_TIMER_RESOLUTION));
  cl_uint alignment = read_uint(reader, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  reader->device->buffer_alignment = alignment;
  info->allocation_alignment = alignment < MAX_ALIGNMENT ? alignment : MAX_ALIGNMENT;

  size_t extents[16] = {0};  // A device may have more than three dimensions.
  read_required(reader, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents, NULL);
  // OpenCL bounds a range only by the device's size_t.
  uint64_t max_items = read_uint(reader, CL_DEVICE_ADDRESS_BITS) < 64 ? UINT32_MAX : UINT64_MAX;
  for (int i = 0; i < 3; i++) {
    info->max_group_extent[i] = saturate(extents[i]);
    info->max_group_count[i] = max_items;
  }
}

static void read_usm(const reader_t *reader) {
  const cl_ulong access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
  cl_ulong host = read_optional_bits(reader, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL);
  cl_ulong shared =
      read_optional_bits(reader, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL);
  cl_ulong system = read_optional_bits(reader, CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL);
  set_capability(reader, TAC_CAP_HOST_MEMORY, host & access);
  set_capability(reader, TAC_CAP_SHARED_MEMORY, shared & access);
  set_capability(reader, TAC_CAP_SYSTEM_MEMORY, system & access);
  set_capability(reader, TAC_CAP_CONCURRENT_HOST_ACCESS,
                 host & CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL);
  // Otherwise the driver moves a whole allocation, and only for a kernel that it knows to use it.
  if (ocl_device_can(reader->device, TAC_CAP_UNIFIED_MEMORY) ||
      shared & CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL) {
    reader->device->desc.flags |= TAC_ADAPTER_SHARED_BY_PAGE;
  }
}

static void read_memory_kinds(reader_t *reader) {
  tac_adapter_device_t *device = reader->device;
  set_capability(reader, TAC_CAP_UNIFIED_MEMORY,
                 read_optional_uint(reader, CL_DEVICE_HOST_UNIFIED_MEMORY));
  set_capability(reader, TAC_CAP_ERROR_CORRECTION,
                 read_uint(reader, CL_DEVICE_ERROR_CORRECTION_SUPPORT));
  if (device->version >= 200 && ocl.clSVMAlloc) {
    device->svm = read_ulong(reader, CL_DEVICE_SVM_CAPABILITIES);
  }
  device->uses_usm = device->platform->has_usm && has(reader, "cl_intel_unified_shared_memory") &&
                     read_optional_bits(reader, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL) != 0;
  if (device->uses_usm) {
    read_usm(reader);
    return;
  }
  device->has_fragile_svm = device->info.type != TAC_DEVICE_CPU;
  // The host may touch coarse-grained SVM only between a map and an unmap, so that is device
  // memory.
  bool fine = device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  set_capability(reader, TAC_CAP_HOST_MEMORY | TAC_CAP_SHARED_MEMORY, fine);
  if (fine) device->desc.flags |= TAC_ADAPTER_SHARED_BY_PAGE;
  set_capability(reader, TAC_CAP_SYSTEM_MEMORY, device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
  set_capability(reader, TAC_CAP_CONCURRENT_HOST_ACCESS,
                 fine && device->svm & CL_DEVICE_SVM_ATOMICS);
}

static bool takes_spirv(const reader_t *reader) {
  const tac_adapter_device_t *device = reader->device;
  if (!device->platform->clCreateProgramWithIL) return false;
  if (device->version < 210) return has(reader, "cl_khr_il_program");
  char versions[1024] = "";
  read_optional(reader, CL_DEVICE_IL_VERSION, sizeof versions - 1, versions);
  return strstr(versions, "SPIR-V");
}

static void read_program_features(reader_t *reader) {
  tac_adapter_device_t *device = reader->device;
  bool compiler = read_uint(reader, CL_DEVICE_COMPILER_AVAILABLE);
  bool spirv = compiler && takes_spirv(reader);
  device->info.image_formats =
      TAC_IMAGE_NATIVE | (compiler ? TAC_IMAGE_OPENCL_C : 0) | (spirv ? TAC_IMAGE_SPIRV : 0);
  set_capability(reader, TAC_CAP_LINK,
                 compiler && read_optional_uint(reader, CL_DEVICE_LINKER_AVAILABLE));
  set_capability(reader, TAC_CAP_SPEC_CONSTANTS,
                 spirv && device->version >= 220 && ocl.clSetProgramSpecializationConstant);
  set_capability(reader, TAC_CAP_PROGRAM_GLOBALS,
                 device->uses_usm && device->platform->clGetDeviceGlobalVariablePointerINTEL);
  set_capability(reader, TAC_CAP_FP16, has(reader, "cl_khr_fp16"));
  set_capability(reader, TAC_CAP_FP64, has(reader, "cl_khr_fp64"));
  set_capability(
      reader, TAC_CAP_ROUNDED_DIVIDE,
      read_optional_bits(reader, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);

  // What OpenCL 2 requires, OpenCL 3 makes optional.
  bool is_3 = device->version >= 300;
  bool is_2 = device->version >= 200 && !is_3;
  set_capability(reader, TAC_CAP_GENERIC_ADDRESSES,
                 is_2 || (is_3 && read_uint(reader, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)));
  device->has_non_uniform_groups =
      is_2 || (is_3 && read_uint(reader, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT));
  device->has_sub_groups = device->version >= 210 && ocl.clGetKernelSubGroupInfo &&
                           read_optional_uint(reader, CL_DEVICE_MAX_NUM_SUB_GROUPS) > 0;
}

static uint32_t orders_of(cl_device_atomic_capabilities bits) {
  uint32_t strongest = TAC_ORDER_RELAXED;
  if (bits & CL_DEVICE_ATOMIC_ORDER_ACQ_REL) strongest = TAC_ORDER_ACQ_REL;
  if (bits & CL_DEVICE_ATOMIC_ORDER_SEQ_CST) strongest = TAC_ORDER_SEQ_CST;
  return strongest | (strongest - 1);
}

static uint32_t scopes_of(cl_device_atomic_capabilities bits) {
  uint32_t widest = TAC_SCOPE_WORK_GROUP;
  if (bits & CL_DEVICE_ATOMIC_SCOPE_DEVICE) widest = TAC_SCOPE_DEVICE;
  if (bits & CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES) widest = TAC_SCOPE_SYSTEM;
  return widest | (widest - 1);
}

static void read_atomics(reader_t *reader) {
  tac_adapter_device_t *device = reader->device;
  // Before OpenCL 3 the version says it all.
  cl_device_atomic_capabilities atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED;
  cl_device_atomic_capabilities fences = CL_DEVICE_ATOMIC_ORDER_ACQ_REL;
  if (device->version >= 300) {
    atomics = read_ulong(reader, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES);
    fences = read_ulong(reader, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES);
  } else if (device->version >= 200) {
    atomics = CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    if (device->svm & CL_DEVICE_SVM_ATOMICS) atomics |= CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    fences = atomics;
  }
  device->info.atomic_orders = orders_of(atomics);
  device->info.atomic_scopes = scopes_of(atomics);
  device->info.fence_orders = orders_of(fences);
  device->info.fence_scopes = scopes_of(fences);

  bool wide =
      has(reader, "cl_khr_int64_base_atomics") && has(reader, "cl_khr_int64_extended_atomics");
  set_capability(reader, TAC_CAP_ATOMIC_INT64, wide);
  // A compare-exchange of the same width is all that these take.
  set_capability(reader, TAC_CAP_ATOMIC_FLOAT32, true);
  set_capability(reader, TAC_CAP_ATOMIC_FLOAT64, wide && ocl_device_can(device, TAC_CAP_FP64));
}

static void read_queue_features(const reader_t *reader) {
  tac_adapter_device_t *device = reader->device;
  // NVIDIA's stamps stand some microseconds outside the kernel, as a pair of CUDA events does.
  if (device->info.vendor_id != OCL_VENDOR_NVIDIA) device->desc.flags |= TAC_ADAPTER_EXACT_STAMPS;
  device->fails_late = strcmp(device->platform->name, "Portable Computing Language") == 0;
  device->waits_hang_exit =
      device->info.type == TAC_DEVICE_CPU && strstr(device->platform->name, "Intel");
  set_capability(reader, TAC_CAP_WRAP_NATIVE | TAC_CAP_NATIVE_COMMANDS | TAC_CAP_NATIVE_BUFFERS,
                 true);
  set_capability(reader, TAC_CAP_QUEUE_PRIORITY,
                 device->version >= 200 && ocl.clCreateCommandQueueWithProperties &&
                     has(reader, "cl_khr_priority_hints"));
  // No query tells this. A CPU runtime may count the calling thread among its compute units.
  set_capability(reader, TAC_CAP_CONCURRENT_KERNELS,
                 device->info.type == TAC_DEVICE_CPU ? device->info.compute_units > 2
                                                     : has(reader, "cl_nv_device_attribute_query"));
}

// Returns the first error of a query that every device must answer.
static cl_int read_info(tac_adapter_device_t *device) {
  reader_t reader = {.device = device};
  device->info.struct_size = sizeof device->info;
  read_identity(&reader);
  read_vendor_attributes(&reader);
  read_limits(&reader);
  read_memory_kinds(&reader);
  read_program_features(&reader);
  read_atomics(&reader);
  read_queue_features(&reader);
  return reader.error;
}

static const char *why_unusable(const tac_adapter_device_t *device) {
  cl_bool available = CL_TRUE;
  ocl.clGetDeviceInfo(device->id, CL_DEVICE_AVAILABLE, sizeof available, &available, NULL);
  if (!available) return "is reported as not available by its driver";
  if (device->version < 120) return "is older than OpenCL 1.2";
  if (!device->uses_usm && !device->svm) {
    return "has neither USM (cl_intel_unified_shared_memory) nor SVM, and Tactus needs pointers";
  }
  return NULL;
}

void ocl_device_init(tac_adapter_device_t *device, ocl_platform_t *platform, cl_device_id id) {
  device->platform = platform;
  device->id = id;
  device->desc = (tac_adapter_device_desc_t){
      .struct_size = sizeof device->desc,
      .flags = TAC_ADAPTER_PEER_WAITS | TAC_ADAPTER_CHOOSES_LOCAL_SIZE,
      .device = device,
      .info = &device->info,
      .ticks_per_second = 1000000000,
      .sample_bits = 64,
      .stamp_bits = 64,
  };

  char *reason = device->unavailable_reason;
  cl_int error = read_info(device);
  const char *flaw = error == CL_SUCCESS ? why_unusable(device) : NULL;
  if (error != CL_SUCCESS) {
    snprintf(reason, sizeof device->unavailable_reason,
             "a device of \"%s\" cannot be read: clGetDeviceInfo gave %s (%d)", platform->name,
             ocl_error_name(error), error);
  } else if (flaw) {
    snprintf(reason, sizeof device->unavailable_reason, "\"%.200s\" %s", device->info.name, flaw);
  }
  if (*reason) device->desc.unavailable_reason = reason;
}
