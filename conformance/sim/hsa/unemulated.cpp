// HIP binds every function when it loads. These have nothing to do, or are not emulated.
#include "base.h"

// clang-format off
#define ANSWER(name, status) \
  hsa_status_t answer_##name() __asm__("hsa_" #name); \
  hsa_status_t answer_##name() { return status; }
#define ACCEPT(name) ANSWER(name, kOk)
#define REFUSE(name) ANSWER(name, HSA_STATUS_ERROR)

ACCEPT(init) ACCEPT(shut_down) ACCEPT(executable_freeze) ACCEPT(executable_iterate_symbols)
ACCEPT(memory_register) ACCEPT(memory_deregister) ACCEPT(amd_memory_unlock)
ACCEPT(amd_agents_allow_access) ACCEPT(amd_coherency_set_type) ACCEPT(amd_svm_attributes_set)
ACCEPT(amd_profiling_async_copy_enable) ACCEPT(amd_profiling_set_profiler_enabled)
ACCEPT(amd_queue_set_priority) ACCEPT(amd_queue_cu_set_mask) ACCEPT(amd_enable_logging)
ACCEPT(amd_register_system_event_handler) ACCEPT(amd_agent_set_async_scratch_limit)

REFUSE(system_get_major_extension_table) REFUSE(system_extension_supported)
REFUSE(agent_extension_supported) REFUSE(executable_agent_global_variable_define)
REFUSE(amd_signal_value_pointer) REFUSE(amd_svm_attributes_get) REFUSE(amd_portable_export_dmabuf)
REFUSE(amd_ais_file_read) REFUSE(amd_ais_file_write)
REFUSE(amd_interop_map_buffer) REFUSE(amd_interop_unmap_buffer)
REFUSE(amd_ipc_memory_create) REFUSE(amd_ipc_memory_attach) REFUSE(amd_ipc_memory_detach)
REFUSE(amd_vmem_retain_alloc_handle) REFUSE(amd_vmem_get_access)
REFUSE(amd_vmem_export_shareable_handle) REFUSE(amd_vmem_import_shareable_handle)
REFUSE(amd_image_create) REFUSE(ext_image_create) REFUSE(ext_image_create_with_layout)
REFUSE(ext_image_data_get_info) REFUSE(ext_image_destroy)
REFUSE(ext_image_export) REFUSE(ext_image_import)
REFUSE(ext_sampler_create) REFUSE(ext_sampler_create_v2) REFUSE(ext_sampler_destroy)
