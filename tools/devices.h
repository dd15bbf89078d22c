// The devices that a subcommand works on.
#ifndef TACTUS_TOOLS_DEVICES_H_
#define TACTUS_TOOLS_DEVICES_H_

#include <jansson.h>
#include <tactus/tactus.h>

// The devices that `selector` picks, ended by NULL; the caller frees the array. A bad selector ends
// the process.
tac_device_t **devices_select(const char *selector);

// Says why there is no device, and ends the process.
_Noreturn void devices_die_of_none(const char *selector);

// What `selector` cannot have, as [{"backend", "reason"}].
json_t *devices_unavailable(const char *selector);

tac_device_info_t device_info(tac_device_t *device);

// {"id", "backend", "type", "name", "driver_version"}: how every result names a device.
json_t *device_describe(tac_device_t *device);

// Adds the thread's last failure to the "errors" of such a description.
void device_note_failure(json_t *description, const char *what);

// What comes before and after a device's table.
void device_print_heading(const json_t *description);
void device_print_errors(const json_t *description);

#endif  // TACTUS_TOOLS_DEVICES_H_
