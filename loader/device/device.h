// A device. It lives as long as the process.
#ifndef TACTUS_LOADER_DEVICE_DEVICE_H_
#define TACTUS_LOADER_DEVICE_DEVICE_H_

#include "base/handle.h"
#include "device/backend.h"
#include "device/clock.h"
#include "format/selector.h"

// What the layers above keep for each device. Each part belongs to one file, and starts as zeros.
typedef enum {
  DEVICE_PART_EVENTS,
  DEVICE_PART_LANES,
  DEVICE_PART_CHAINS,
  DEVICE_PART_QUEUES,
  DEVICE_PART_WORK,
  DEVICE_PART_MEMORY,
  DEVICE_PART_REAPER,
  DEVICE_PART_PROGRAMS,
  DEVICE_PART_COUNT
} device_part_t;

enum { DEVICE_PART_BYTES = 128 };

// Defines `function`, which gives a device's part as a `type`.
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type.
#define DEFINE_DEVICE_PART(function, type, part)                    \
  _Static_assert(sizeof(type) <= DEVICE_PART_BYTES, "it must fit"); \
  static type *function(tac_device_t *device) {                     \
    return (type *)device->parts[part];                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

struct tac_device {
  handle_t handle;
  const tac_adapter_t *adapter;
  tac_adapter_device_t *native;
  atomic_bool is_open;  // Set, under the backend's lock, after `natives`.
  atomic_bool is_lost;  // Set, under `lock`, after `loss`.
  bool stamps_wrap;     // Soon enough to matter.
  backend_t *backend;
  tac_adapter_device_desc_t desc;
  tac_device_info_t info;
  uint32_t path[SELECTOR_MAX_DEPTH];  // Its index in its backend, then in each parent.
  size_t depth;
  char id[BACKEND_NAME_BYTES + 40];
  tac_native_device_t natives;
  pthread_mutex_t lock;  // Guards the next.
  failure_t loss;

  device_clock_t clock;
  _Alignas(max_align_t) char parts[DEVICE_PART_COUNT][DEVICE_PART_BYTES];
};

// Makes backend->devices from what its adapter enumerated.
tac_status_t device_create_all(backend_t *backend);

static inline tac_status_t device_check_alive(tac_device_t *device) {
  if (!atomic_load_explicit(&device->is_lost, memory_order_acquire)) return TAC_OK;
  (void)failure_raise(&device->loss);
  return TAC_ERROR_DEVICE_LOST;
}

// Makes the device ready for use, if it is not, and checks that it is not lost.
tac_status_t device_open(tac_device_t *device);

// Marks the device as lost, for the reason in the thread's error message.
void device_lose(tac_device_t *device);

// Passes on the status of an adapter call, and takes note of a lost device.
static inline tac_status_t device_note(tac_device_t *device, tac_status_t status) {
  if (UNLIKELY(status == TAC_ERROR_DEVICE_LOST)) device_lose(device);
  return status;
}

// TAC_ERROR_UNSUPPORTED, naming `what`, unless `is_supported`.
static inline tac_status_t device_require(const tac_device_t *device, bool is_supported,
                                          const char *what) {
  if (is_supported) return TAC_OK;
  return FAIL(TAC_ERROR_UNSUPPORTED, "%s does not support %s", device->info.id, what);
}

static inline bool device_has(const tac_device_t *device, uint64_t capability) {
  return (device->info.capabilities & capability) != 0;
}

static inline bool device_shares_platform(const tac_device_t *device, const tac_device_t *other) {
  return device->backend == other->backend &&
         device->info.platform_index == other->info.platform_index;
}

// What every tac_*_get_native and tac_*_wrap checks first.
tac_status_t device_require_natives(const tac_device_t *device);
tac_status_t device_open_for_wrapping(tac_device_t *device);

#endif  // TACTUS_LOADER_DEVICE_DEVICE_H_
