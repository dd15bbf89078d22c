// Counts for native objects that have no handle.
#ifndef TACTUS_SIM_HANDLE_H
#define TACTUS_SIM_HANDLE_H

#include "sim_driver.h"

void sim_object_count_created(sim_object_kind kind);
void sim_object_count_destroyed(sim_object_kind kind);

#endif
