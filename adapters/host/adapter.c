#include <sched.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "host.h"
#include "host_module.h"
#include "lane.h"
#include "memory.h"
#include "program.h"

#define ALL_ORDERS                                                                 \
  (TAC_ORDER_RELAXED | TAC_ORDER_ACQUIRE | TAC_ORDER_RELEASE | TAC_ORDER_ACQ_REL | \
   TAC_ORDER_SEQ_CST)
#define ALL_SCOPES                                                                       \
  (TAC_SCOPE_WORK_ITEM | TAC_SCOPE_SUB_GROUP | TAC_SCOPE_WORK_GROUP | TAC_SCOPE_DEVICE | \
   TAC_SCOPE_SYSTEM)

// What enumerate hands out, and so keeps for the life of the process.
static tac_adapter_device_t the_device;
static char cpu_name[128] = "Host CPU";
static char cpu_vendor[128];
static struct utsname system_names;

static tac_device_info_t device_info = {
    .struct_size = sizeof(tac_device_info_t),
    .type = TAC_DEVICE_CPU,
    .name = cpu_name,
    .vendor = cpu_vendor,
    .architecture = system_names.machine,
    .driver_version = system_names.release,
    .platform_name = "Host",
    .platform_vendor = "Tactus",
    .capabilities = TAC_CAP_HOST_MEMORY | TAC_CAP_SHARED_MEMORY | TAC_CAP_SYSTEM_MEMORY |
                    TAC_CAP_UNIFIED_MEMORY | TAC_CAP_CONCURRENT_HOST_ACCESS |
                    TAC_CAP_CONCURRENT_KERNELS | TAC_CAP_PROGRAM_GLOBALS | TAC_CAP_FP64 |
                    TAC_CAP_ATOMIC_INT64 | TAC_CAP_ATOMIC_FLOAT32 | TAC_CAP_ATOMIC_FLOAT64 |
                    TAC_CAP_GENERIC_ADDRESSES | TAC_CAP_VIRTUAL_MEMORY | TAC_CAP_ROUNDED_DIVIDE,
    .local_memory_bytes = HOST_LOCAL_BYTES,
    .max_group_count = {INT32_MAX, UINT16_MAX, UINT16_MAX},  // Their product fits 63 bits.
    .max_group_size = TAC_HOST_MAX_GROUP_SIZE,
    .max_group_extent = {TAC_HOST_MAX_GROUP_SIZE, TAC_HOST_MAX_GROUP_SIZE, TAC_HOST_MAX_GROUP_SIZE},
    .sub_group_sizes = {1},
    .max_arg_bytes = TAC_MAX_ARG_BYTES,
    .allocation_alignment = HOST_ALLOCATION_ALIGNMENT,
    .image_formats = TAC_IMAGE_HOST_OBJECT,
    .atomic_orders = ALL_ORDERS,
    .atomic_scopes = ALL_SCOPES,
    .fence_orders = ALL_ORDERS,
    .fence_scopes = ALL_SCOPES,
};

static const tac_adapter_device_desc_t device_desc = {
    .struct_size = sizeof(tac_adapter_device_desc_t),
    .flags = TAC_ADAPTER_HOST_CLOCK | TAC_ADAPTER_EXACT_STAMPS | TAC_ADAPTER_SHARED_BY_PAGE |
             TAC_ADAPTER_FREES_BESIDE_WORK,
    .device = &the_device,
    .info = &device_info,
    .ticks_per_second = 1000000000,
    .sample_bits = 64,
    .stamp_bits = 64,
};

// 0 where the system does not tell.
static uint64_t system_value(int name) {
  long value = sysconf(name);
  return value > 0 ? (uint64_t)value : 0;
}

static uint32_t usable_cores(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (uint32_t)CPU_COUNT(&allowed);
  return (uint32_t)system_value(_SC_NPROCESSORS_ONLN);
}

// Reads the first processor's entry, which ends at a blank line.
static void read_cpu_names(void) {
  FILE *file = fopen("/proc/cpuinfo", "re");
  if (!file) return;
  char line[256];
  while (fgets(line, sizeof line, file) && line[0] != '\n') {
    sscanf(line, "model name : %127[^\n]", cpu_name);
    sscanf(line, "vendor_id : %127[^\n]", cpu_vendor);
  }
  fclose(file);
}

static tac_status_t enumerate(const tac_adapter_device_desc_t *const **out_devices,
                              uint32_t *out_count) {
  static const tac_adapter_device_desc_t *const devices[] = {&device_desc};
  struct timespec resolution = {0};
  clock_getres(CLOCK_MONOTONIC_RAW, &resolution);
  uname(&system_names);
  read_cpu_names();
  the_device.cores = usable_cores();
  device_info.compute_units = the_device.cores;
  device_info.memory_bytes = system_value(_SC_PHYS_PAGES) * system_value(_SC_PAGESIZE);
  device_info.max_allocation_bytes = device_info.memory_bytes;
  device_info.cache_bytes = system_value(_SC_LEVEL3_CACHE_SIZE);
  device_info.cache_line_bytes = (uint32_t)system_value(_SC_LEVEL1_DCACHE_LINESIZE);
  device_info.timer_resolution_ns = (uint32_t)resolution.tv_nsec;
  *out_devices = devices;
  *out_count = 1;
  return TAC_OK;
}

static tac_status_t device_get_free_memory(tac_adapter_device_t *device, uint64_t *out_bytes) {
  (void)device;
  *out_bytes = system_value(_SC_AVPHYS_PAGES) * system_value(_SC_PAGESIZE);
  return TAC_OK;
}

static const tac_adapter_t table = {
    .struct_size = sizeof table,
    .abi_version = TAC_ADAPTER_ABI_VERSION,
    .enumerate = enumerate,
    .memory_allocate = host_memory_allocate,
    .memory_free = host_memory_free,
    .program_build = host_program_build,
    .program_destroy = host_program_destroy,
    .kernel_create = host_kernel_create,
    .kernel_destroy = host_kernel_destroy,
    .lane_create = host_lane_create,
    .lane_destroy = host_lane_destroy,
    .submit = host_lane_submit,
    .event_create = host_event_create,
    .event_destroy = host_event_destroy,
    .event_query = host_event_query,
    .event_get_stamps = host_event_get_stamps,
    .device_get_free_memory = device_get_free_memory,
    .program_get_global = host_program_get_global,
    .lane_query = host_lane_query,
    .virtual_get_granularity = host_virtual_get_granularity,
    .virtual_reserve = host_virtual_reserve,
    .virtual_free = host_virtual_free,
    .physical_create = host_physical_create,
    .physical_destroy = host_physical_destroy,
    .virtual_map = host_virtual_map,
    .virtual_unmap = host_virtual_unmap,
    .virtual_set_access = host_virtual_set_access,
};

const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *loader) {
  return adapter_accept(loader, &table);
}
