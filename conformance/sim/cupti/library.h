// The simulated libcupti.so.13: what its files share. It follows CUPTI's reference and, where that
// is silent, what CUPTI 13.0 did on an H200.
#ifndef TACTUS_SIM_CUPTI_LIBRARY_H
#define TACTUS_SIM_CUPTI_LIBRARY_H

#pragma GCC visibility push(default)
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
CUptiResult cuptiActivityEnableRawTimestamps(uint8_t enable);
#pragma GCC visibility pop

#include "cuda/tools.h"

// Opens an entry point: counts the call, and returns an injected fault, by default `usual`.
#define BEGIN(usual)                                      \
  static sim_function this_function = {.name = __func__}; \
  const int fault = sim_call_begin(&this_function);       \
  if (fault) return fault == SIM_FAULT_DEFAULT ? (usual) : (CUptiResult)fault

// Makes a record of work that the driver call with that id submits, and returns it; or NULL.
void *activity_submit(const work_facts *facts, uint32_t call_id);
void activity_finish(void *made, const sim_outcome *outcome);

#endif
