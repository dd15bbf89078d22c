// The plugin's one adapter handle.
#ifndef TACTUS_UR_ADAPTER_H_
#define TACTUS_UR_ADAPTER_H_

#include "api.h"

struct ur_adapter_handle_t_ {
  handle_t handle;
};

extern struct ur_adapter_handle_t_ the_adapter;

#endif  // TACTUS_UR_ADAPTER_H_
