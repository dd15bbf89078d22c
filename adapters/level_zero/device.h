// Drivers, which are Tactus's platforms, and their devices. All live as long as the process.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_DEVICE_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_DEVICE_H_

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "driver.h"

enum { INTEL_VENDOR_ID = 0x8086, ALLOCATION_ALIGNMENT = 256, MAX_ENGINES = 16 };

typedef struct platform {
  ze_driver_handle_t handle;
  ze_context_handle_t context;  // Of all its devices; made when the first is opened.
  ze_api_version_t api_version;
  uint32_t index;
  bool has_several_roots;
  bool has_global_offsets;
  bool has_static_link;
  char *extensions;  // Separated by blanks.
  char api_version_text[16];
  char driver_version_text[24];
  tac_adapter_device_t *devices;  // With the sub-devices, linked by `next`.
  struct platform *next;
} platform_t;

// The queue group that runs all of a device's lanes and graphs.
typedef struct {
  uint32_t ordinal;
  uint32_t engine_count;  // 0 if the device runs no kernels; at most MAX_ENGINES.
  size_t max_pattern_bytes;
} compute_group_t;

typedef LIST_HEAD(, event_pool) event_pool_list_t;

struct tac_adapter_device {
  ze_device_handle_t handle;
  platform_t *platform;
  tac_adapter_device_t *root;  // Itself, unless it is a sub-device.
  tac_adapter_device_t *next;

  // What info_describe() found.
  tac_adapter_device_desc_t desc;
  tac_device_info_t info;
  ze_device_properties_t properties;
  compute_group_t compute;
  uint32_t copy_ordinal;  // A group that only copies, else the compute group.
  bool shares_across_devices;
  char pci_address[40];
  char version_text[24];
  char unavailable_reason[128];

  _Atomic uint64_t next_status_check_ns;
  uint64_t sample_count, quickest_sample_ns;  // Clock samples come one at a time.

  pthread_mutex_t lock;               // Guards these two, and the slots of the pools.
  uint32_t lane_counts[MAX_ENGINES];  // For each engine.
  event_pool_list_t open_pools[2];    // Those with a free slot: untimed, then timed.

  pthread_mutex_t memory_lock;      // Guards these two.
  void *allocations;                // A tsearch() tree of its device memory.
  LIST_HEAD(, accessor) accessors;  // The peers that have been given access to that.
};

tac_status_t device_enumerate(const tac_adapter_device_desc_t *const **out_devices,
                              uint32_t *out_count);
tac_status_t device_open(tac_adapter_device_t *device, tac_native_device_t *out_native);
tac_status_t device_can_access_peer(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                    bool *out_can_access);

// NULL if the platform has no such device.
tac_adapter_device_t *device_find(const platform_t *platform, ze_device_handle_t handle);

bool device_is_lost(const tac_adapter_device_t *device);

// For work that is still pending: TAC_NOT_READY, or TAC_ERROR_DEVICE_LOST if it will never end.
// Intel's driver does not report a hang to a query of an event, so this asks now and then.
tac_status_t device_check_pending(tac_adapter_device_t *device);

#endif  // TACTUS_ADAPTERS_LEVEL_ZERO_DEVICE_H_
