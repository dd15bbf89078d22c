// Native handles that a client hands over together with their ownership.
#ifndef TACTUS_UR_OWNERSHIP_H_
#define TACTUS_UR_OWNERSHIP_H_

#include "backend.h"

// Drops the reference that the client handed over, where the driver counts references: Tactus holds
// one of its own for as long as it needs the object. Elsewhere, and for 0, it does nothing.
void native_give_up(native_kind_t kind, ur_native_handle_t native);

#endif  // TACTUS_UR_OWNERSHIP_H_
