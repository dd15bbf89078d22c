// The OpenCL adapter's table.
#include "binary.h"
#include "buffer.h"
#include "device.h"
#include "enumerate.h"
#include "event.h"
#include "kernel.h"
#include "lane.h"
#include "program.h"
#include "submit.h"

static const tac_adapter_t table = {
    .struct_size = sizeof table,
    .abi_version = TAC_ADAPTER_ABI_VERSION,
    .enumerate = ocl_enumerate,
    .memory_allocate = ocl_memory_allocate,
    .memory_free = ocl_memory_free,
    .program_build = ocl_program_build,
    .program_destroy = ocl_program_destroy,
    .kernel_create = ocl_kernel_create,
    .kernel_destroy = ocl_kernel_destroy,
    .lane_create = ocl_lane_create,
    .lane_destroy = ocl_lane_destroy,
    .submit = ocl_submit,
    .event_create = ocl_event_create,
    .event_destroy = ocl_event_destroy,
    .event_query = ocl_event_query,
    .event_get_stamps = ocl_event_get_stamps,
    .device_open = ocl_device_open,
    .device_get_free_memory = ocl_device_get_free_memory,
    .device_can_access_peer = ocl_device_can_access_peer,
    .device_set_peer_access = ocl_device_set_peer_access,
    .clock_sample = ocl_clock_sample,
    .program_link = ocl_program_link,
    .program_wrap = ocl_program_wrap,
    .program_get_binary = ocl_binary_get,
    .program_get_global = ocl_program_get_global,
    .lane_flush = ocl_lane_flush,
    .event_wrap = ocl_event_wrap,
    .event_get_native = ocl_event_get_native,
    .memory_identify = ocl_memory_identify,
    .kernel_identify = ocl_kernel_identify,
    .event_get_result = ocl_event_get_result,
    .buffer_create = ocl_buffer_create,
    .buffer_destroy = ocl_buffer_destroy,
};

const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *loader) {
  return adapter_accept(loader, &table);
}
