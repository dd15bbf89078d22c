// Devices: what they report, their context, and making one current for the length of a call.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_DEVICE_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_DEVICE_H_

#include "clock.h"
#include "driver.h"

// The driver's attributes of a device; 0 for one that it does not know.
#define DEVICE_FACT(fact, attribute) uint32_t fact;
typedef struct {
  DRIVER_FACTS(DEVICE_FACT)
} device_facts_t;

// Constant once it is open, but for the clock.
struct tac_adapter_device {
  driver_context_t context;
  driver_mark_t mark;
  driver_stream_t submit_stream;  // has no work, only what takes no time
  driver_event_t unused_event;    // never recorded, so a wait for it returns at once
  driver_device_t native;
  int ordinal;
  bool has_peers;  // the driver has other devices
  int low_priority, high_priority;
  device_facts_t facts;
  device_clock_t clock;

  tac_adapter_device_desc_t desc;
  tac_device_info_t info;
  char name[256], architecture[64], version[24], driver_version[24], pci_address[24];
};

// Comes before any use of a native handle of an open device, with which the driver might crash.
static inline tac_status_t device_check(const tac_adapter_device_t *device) {
  TRY(vendor_check_running());
  return vendor_context_check(device->context, &device->mark);
}

// What device_leave() must undo.
typedef struct {
  driver_context_t previous;
  bool switched;
} device_scope_t;

// Makes `device` this thread's current one. After a success, call device_leave().
static inline tac_status_t device_switch(const tac_adapter_device_t *device,
                                         device_scope_t *out_scope) {
  TRY(DRIVER_CALL(context_get, &out_scope->previous));
  out_scope->switched = out_scope->previous != device->context;
  return out_scope->switched ? DRIVER_CALL(context_set, device->context) : TAC_OK;
}

// The same, after device_check().
static inline tac_status_t device_enter(const tac_adapter_device_t *device,
                                        device_scope_t *out_scope) {
  TRY(device_check(device));
  return device_switch(device, out_scope);
}

// Puts back what the caller had current, and passes `status` on.
static inline tac_status_t device_leave(const device_scope_t *scope, tac_status_t status) {
  if (scope->switched) {
    const driver_result_t result = driver.context_set(scope->previous);
    if (result != DRIVER_SUCCESS) driver_ignore(result, &driver.context_set);
  }
  return status;
}

// While any thread of the program captures a stream into a graph, a query, wait, allocation or free
// fails and spoils that capture, unless its thread is in relaxed mode. Returns the mode to restore.
static inline driver_capture_mode_t capture_relax(void) {
  driver_capture_mode_t mode = DRIVER_CAPTURE_RELAXED;
  (void)driver.exchange_capture_mode(&mode);
  return mode;
}

// Passes `status` on.
static inline tac_status_t capture_restore(driver_capture_mode_t mode, tac_status_t status) {
  if (mode != DRIVER_CAPTURE_RELAXED) (void)driver.exchange_capture_mode(&mode);
  return status;
}

// Follows a query, in relaxed mode, and passes its `status` on. What ended work has printed, or a
// failed assertion, is shown only inside a call that waits, which costs over a microsecond.
static inline tac_status_t device_show_output(const tac_adapter_device_t *device, bool may_print,
                                              tac_status_t status) {
  if (DRIVER_HOLDS_OUTPUT && (status == TAC_OK ? may_print : status != TAC_NOT_READY)) {
    (void)driver.event_synchronize(device->unused_event);
  }
  return status;
}

// The end of a slot: returns the status of `call`, made with `device` current, in relaxed mode.
#define RETURN_ON_DEVICE(device, call)                        \
  do {                                                        \
    device_scope_t scope;                                     \
    TRY(device_enter(device, &scope));                        \
    const driver_capture_mode_t mode = capture_relax();       \
    return device_leave(&scope, capture_restore(mode, call)); \
  } while (0)

// Makes a DRIVER_CLEAN_UP call likewise, or with whatever device is current if that fails.
#define CLEAN_UP_ON_DEVICE(device, ...)                      \
  do {                                                       \
    device_scope_t scope;                                    \
    const tac_status_t entry = device_enter(device, &scope); \
    if (entry == TAC_ERROR_DEVICE_LOST) break;               \
    const driver_capture_mode_t mode = capture_relax();      \
    DRIVER_CLEAN_UP(__VA_ARGS__);                            \
    capture_restore(mode, entry);                            \
    if (entry == TAC_OK) device_leave(&scope, entry);        \
  } while (0)

tac_status_t device_enumerate(const tac_adapter_device_desc_t *const **out_devices,
                              uint32_t *out_count);
tac_status_t device_open(tac_adapter_device_t *device, tac_native_device_t *out_native);
tac_status_t device_sample_clock(tac_adapter_device_t *device,
                                 tac_adapter_clock_sample_t *out_sample);
tac_status_t device_make_current(tac_adapter_device_t *device, uint32_t flags);
// NULL if the driver listed no such device.
tac_adapter_device_t *device_at(int ordinal);
tac_status_t device_can_access_peer(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                    bool *out_can_access);
tac_status_t device_set_peer_access(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                    bool enabled);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_DEVICE_H_
