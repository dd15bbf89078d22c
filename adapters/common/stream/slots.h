// The part of the adapter's table that every vendor shares. Each adds how it builds programs.
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_SLOTS_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_SLOTS_H_

#include "event.h"
#include "graph.h"
#include "kernel.h"
#include "lane.h"
#include "memory.h"
#include "program.h"
#include "virtual.h"

// There is no lane_flush: a stream starts its work by itself.
#define STREAM_SLOTS                                                                             \
  .struct_size = sizeof(tac_adapter_t), .abi_version = TAC_ADAPTER_ABI_VERSION,                  \
  .enumerate = device_enumerate, .memory_allocate = memory_allocate, .memory_free = memory_free, \
  .program_destroy = program_destroy, .kernel_create = kernel_create,                            \
  .kernel_destroy = kernel_destroy, .lane_create = lane_create, .lane_destroy = lane_destroy,    \
  .submit = lane_submit, .event_create = event_create, .event_destroy = event_destroy,           \
  .event_query = event_query, .event_get_stamps = event_get_stamps, .device_open = device_open,  \
  .device_get_free_memory = memory_get_free, .device_can_access_peer = device_can_access_peer,   \
  .device_set_peer_access = device_set_peer_access, .clock_sample = device_sample_clock,         \
  .memory_advise = memory_advise, .program_wrap = program_wrap,                                  \
  .program_get_binary = program_get_binary, .program_get_global = program_get_global,            \
  .kernel_get_max_cooperative_groups = kernel_get_max_cooperative_groups,                        \
  .lane_query = lane_query, .event_wrap = event_wrap, .event_get_native = event_get_native,      \
  .graph_create = graph_create, .graph_add = graph_add, .graph_finalize = graph_finalize,        \
  .graph_update = graph_update, .graph_destroy = graph_destroy,                                  \
  .graph_set_launches = graph_set_launches, .graph_capture = graph_capture,                      \
  .device_make_current = device_make_current, .memory_identify = memory_identify,                \
  .kernel_identify = kernel_identify, .virtual_get_granularity = virtual_get_granularity,        \
  .virtual_reserve = virtual_reserve, .virtual_free = virtual_free,                              \
  .physical_create = physical_create, .physical_destroy = physical_destroy,                      \
  .virtual_map = virtual_map, .virtual_unmap = virtual_unmap,                                    \
  .virtual_set_access = virtual_set_access

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_SLOTS_H_
