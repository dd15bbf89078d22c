// A device or sub-device. It lives as long as the process, so it counts no references.
#ifndef TACTUS_UR_DEVICE_H_
#define TACTUS_UR_DEVICE_H_

#include "backend.h"

#define INTEL_VENDOR_ID 0x8086

struct ur_device_handle_t_ {
  handle_t handle;
  tac_device_t *tactus;
  tac_device_info_t info;
  char *extensions;
  ur_platform_handle_t platform;
  ur_device_handle_t parent;
  uint32_t index;             // in its platform's list
  atomic_bool has_had_queue;  // until then it has no work to wait for
  tac_queue_t *_Atomic copy_queue;
};

// Null if memory runs out. The platform sets `platform`, `parent` and `index`.
ur_device_handle_t device_create(tac_device_t *tactus);
void device_destroy(ur_device_handle_t device);

static inline bool device_has(ur_device_handle_t device, uint64_t capabilities) {
  return (device->info.capabilities & capabilities) == capabilities;
}

// Whether it takes images of any of these formats.
static inline bool device_takes(ur_device_handle_t device, uint32_t formats) {
  return (device->info.image_formats & formats) != 0;
}

// Whether its shared memory also serves the platform's other devices.
static inline bool device_shares_across(ur_device_handle_t device) {
  return device_has(device, TAC_CAP_SHARED_MEMORY) && backend.shares_across_devices;
}

// Makes it current for native code if the thread has no such device: libraries count on that.
static inline void device_offer_to_thread(ur_device_handle_t device) {
  if (device_has(device, TAC_CAP_CURRENT_DEVICE)) {
    tac_device_make_current(device->tactus, TAC_CURRENT_IF_NONE);
  }
}

// Call it before a queue is made.
void device_note_queue(ur_device_handle_t device);

ur_device_type_t device_type(ur_device_handle_t device);

// Stores up to `capacity` of its sub-devices, and gives their number.
uint32_t device_list_children(ur_device_handle_t device, uint32_t capacity,
                              ur_device_handle_t *out_children);

ur_result_t device_get_native(ur_device_handle_t device, tac_native_device_t *out_native);

// Copies on a queue of the plugin's own, and waits for that.
ur_result_t device_copy_now(ur_device_handle_t device, void *destination, const void *source,
                            size_t bytes);

#endif  // TACTUS_UR_DEVICE_H_
