// The native command that this thread is inside of. Its function asks for native handles by the
// usual entry points, and must get those that Tactus chose for the command.
#ifndef TACTUS_UR_NATIVE_SCOPE_H_
#define TACTUS_UR_NATIVE_SCOPE_H_

#include "api.h"

typedef struct native_scope_t {
  ur_device_handle_t device;
  ur_queue_handle_t queue;  // null while recording
  const tac_native_target_t *target;
} native_scope_t;

// Null outside of any.
const native_scope_t *native_scope_get(void);

// Gives the scope that it replaces.
const native_scope_t *native_scope_set(const native_scope_t *scope);

#endif  // TACTUS_UR_NATIVE_SCOPE_H_
