// The Level Zero adapter. It needs no more than version 1.4 of the specification offers, and uses
// what later.h adds where the driver has it.
#include "advice.h"
#include "clock.h"
#include "device.h"
#include "event.h"
#include "graph.h"
#include "kernel.h"
#include "lane.h"
#include "management.h"
#include "memory.h"
#include "program.h"
#include "residency.h"
#include "virtual.h"

static const tac_adapter_t table = {
    .struct_size = sizeof table,
    .abi_version = TAC_ADAPTER_ABI_VERSION,
    .enumerate = device_enumerate,
    .memory_allocate = memory_allocate,
    .memory_free = memory_free,
    .program_build = program_build,
    .program_destroy = program_destroy,
    .kernel_create = kernel_create,
    .kernel_destroy = kernel_destroy,
    .lane_create = lane_create,
    .lane_destroy = lane_destroy,
    .submit = lane_submit,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_query = event_query,
    .event_get_stamps = event_get_stamps,
    .device_open = device_open,
    .device_get_free_memory = management_get_free_memory,
    .device_can_access_peer = device_can_access_peer,
    .device_set_peer_access = residency_set_peer_access,
    .clock_sample = clock_sample,
    .memory_advise = advice_give,
    .program_link = program_link,
    .program_wrap = program_wrap,
    .program_get_binary = program_get_binary,
    .program_get_global = program_get_global,
    .kernel_get_max_cooperative_groups = kernel_get_max_cooperative_groups,
    .lane_query = lane_query,
    .event_wrap = event_wrap,
    .event_get_native = event_get_native,
    .graph_create = graph_create,
    .graph_add = graph_add,
    .graph_finalize = graph_finalize,
    // No graph_update: a closed command list cannot be changed.
    .graph_destroy = graph_destroy,
    .graph_capture = graph_capture,
    .memory_identify = memory_identify,
    .kernel_identify = kernel_identify,
    .virtual_get_granularity = virtual_get_granularity,
    .virtual_reserve = virtual_reserve,
    .virtual_free = virtual_free,
    .physical_create = virtual_create_physical,
    .physical_destroy = virtual_destroy_physical,
    .virtual_map = virtual_map,
    .virtual_unmap = virtual_unmap,
    .virtual_set_access = virtual_set_access,
};

const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *loader) {
  return adapter_accept(loader, &table);
}
