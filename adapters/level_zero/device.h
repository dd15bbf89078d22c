// Drivers, which are Tactus's platforms, and their devices. All live as long as the process.
#ifndef TACTUS_ADAPTERS_LEVEL_ZERO_DEVICE_H_
#define TACTUS_ADAPTERS_LEVEL_ZERO_DEVICE_H_

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "driver.h"

enum { INTEL_VENDOR_ID = 0x8086, ALLOCATION_ALIGNMENT = 256, MAX_ENGINES = 16 };

// What a driver offers beyond the core of version 1.4.
typedef struct {
  bool global_offsets;
  bool static_link;
  bool in_order_lists;
  bool copy_offload_flag, copy_offload_extension;
  bool large_allocations;
  bool waits_free_patterns;  // A wait for a list releases what its fills have kept.
} features_t;

typedef struct platform {
  ze_driver_handle_t handle;
  ze_context_handle_t context;  // Of all its devices; made when the first is opened.
  uint32_t index;
  bool has_several_roots;
  tac_adapter_device_t *devices;  // With the sub-devices, linked by `next`.
  struct platform *next;

  // info.c's.
  ze_api_version_t api_version;
  features_t has;
  char *extensions;  // Separated by blanks.
  char api_version_text[16];
  char driver_version_text[64];

  // memory.c's: some allocation has been larger than a device's plain_allocation_bytes.
  atomic_bool has_large_allocation;
} platform_t;

typedef struct {
  uint32_t ordinal;
  uint32_t engine_count;  // At most MAX_ENGINES.
  size_t max_pattern_bytes;
} queue_group_t;

typedef LIST_HEAD(, event_pool) event_pool_list_t;

// Each part is written by the file that it names. No lock here is taken inside another, except for
// the two of `advice`.
struct tac_adapter_device {
  ze_device_handle_t handle;
  platform_t *platform;
  tac_adapter_device_t *root;  // Itself, unless it is a sub-device.
  tac_adapter_device_t *next;
  _Atomic uint64_t next_status_check_ns;

  // info.c's.
  tac_adapter_device_desc_t desc;
  tac_device_info_t info;
  ze_device_properties_t properties;
  queue_group_t compute;            // Runs all of the device's lanes and graphs.
  queue_group_t copy;               // One that only copies, else the same.
  uint64_t plain_allocation_bytes;  // The most that the driver allocates unless it is asked to.
  bool shares_across_devices;
  char pci_address[40];
  char version_text[24];
  char unavailable_reason[128];

  struct {  // clock.c's. Samples come one at a time.
    uint64_t sample_count, quickest_sample_ns;
  } clock;

  _Atomic uint32_t lane_counts[MAX_ENGINES];  // lane.c's, for each engine.

  struct {                      // event_pool.c's.
    pthread_mutex_t lock;       // Guards this, and the seats of the pools.
    event_pool_list_t open[2];  // Those with a free seat: untimed, then timed.
  } pools;

  struct {                            // residency.c's.
    pthread_mutex_t lock;             // Guards these two.
    void *ranges;                     // A tsearch() tree of its device memory.
    LIST_HEAD(, accessor) accessors;  // The peers that have been given access to that.
  } residency;

  struct {                       // advice.c's.
    pthread_mutex_t drain_lock;  // Held by whoever waits for advice to pass. Taken first.
    pthread_mutex_t lock;        // Guards `list`.
    struct list *list;           // NULL unless advice may still be on its way.
  } advice;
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
