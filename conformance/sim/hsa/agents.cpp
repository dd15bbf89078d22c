// What the system, its CPU and its GPU report.
#include <array>

#include "base.h"
#include "memory.h"

namespace {

std::string target() {
  const char *chosen = getenv("HSA_STAND_IN_TARGET");
  return chosen ? chosen : "gfx90a:sramecc+:xnack-";
}

}  // namespace

// clang-format off
hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *out) {
  switch (attribute) {
  case HSA_SYSTEM_INFO_TIMESTAMP: return put(out, now_ns());
  case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: return put<uint64_t>(out, 1000000000);
  case HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED:
  case HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED: return put(out, true);
  case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT:
  case HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED: return put(out, false);
  default: return unanswered("system", attribute);
  }
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *out) {
  static uint32_t flush_registers[2];
  const std::string name = target().substr(0, target().find(':'));
  switch (int(attribute)) {
  case HSA_AGENT_INFO_DEVICE:
    return put(out, agent.handle == kGpu ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
  case HSA_AGENT_INFO_NAME: return memcpy(out, name.c_str(), name.size() + 1), kOk;
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME: return put(out, "AMD stand-in");
  case HSA_AMD_AGENT_INFO_UUID: return put(out, "GPU-0123456789abcdef");
  case HSA_AGENT_INFO_PROFILE: return put(out, HSA_PROFILE_BASE);
  case HSA_AGENT_INFO_VERSION_MAJOR:
  case HSA_AGENT_INFO_VERSION_MINOR: return put<uint16_t>(out, 1);
  case HSA_AGENT_INFO_WAVEFRONT_SIZE: return put(out, name.starts_with("gfx9") ? 64 : 32);
  case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: return put(out, 1024);
  case HSA_AGENT_INFO_WORKGROUP_MAX_DIM: return put(out, std::array<uint16_t, 3>{1024, 1024, 1024});
  case HSA_AGENT_INFO_GRID_MAX_DIM: return put(out, hsa_dim3_t{INT32_MAX, UINT16_MAX, UINT16_MAX});
  case HSA_AGENT_INFO_QUEUE_MAX_SIZE: return put(out, 1 << 17);
  case HSA_AGENT_INFO_CACHE_SIZE: return put(out, std::array{16 << 10, 8 << 20, 0, 0});
  case HSA_AGENT_INFO_EXTENSIONS: return put(out, std::array<char, 128>{});
  case HSA_AMD_AGENT_INFO_CHIP_ID: return put(out, 0x740f);
  case HSA_AMD_AGENT_INFO_BDFID: return put(out, 0x300);
  case HSA_AMD_AGENT_INFO_CACHELINE_SIZE: return put(out, 64);
  case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return put(out, 32);
  case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
  case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT:
  case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: return put(out, 4);
  case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:
  case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY: return put(out, 1600);
  case HSA_AMD_AGENT_INFO_MEMORY_WIDTH: return put(out, 4096);
  case HSA_AMD_AGENT_INFO_NUM_SDMA_ENG: return put(out, 2);
  case HSA_AMD_AGENT_INFO_NUM_XCC:
  case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID: return put(out, 1);
  case HSA_AMD_AGENT_INFO_DOMAIN:
  case HSA_AMD_AGENT_INFO_NUM_SDMA_XGMI_ENG:
  case HSA_AMD_AGENT_INFO_ASIC_REVISION: return put(out, 0);
  case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
  case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: return put(out, false);
  case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES:
  case HSA_AMD_AGENT_INFO_SCRATCH_LIMIT_MAX:
  case HSA_AMD_AGENT_INFO_SCRATCH_LIMIT_CURRENT: return put<uint64_t>(out, 0);
  case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY: return put<uint64_t>(out, 100000000);
  case HSA_AMD_AGENT_INFO_MEMORY_AVAIL: return put(out, free_gpu_bytes());
  case HSA_AMD_AGENT_INFO_HDP_FLUSH:
    return put(out, hsa_amd_hdp_flush_t{flush_registers, flush_registers + 1});
  default: return unanswered("agent", attribute);
  }
}
// clang-format on

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data) {
  const hsa_status_t status = visit({kCpu}, data);
  return status == kOk ? visit({kGpu}, data) : status;
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t, hsa_status_t (*visit)(hsa_isa_t, void *),
                                    void *data) {
  return visit({1}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t, hsa_isa_info_t attribute, void *out) {
  const std::string name = "amdgcn-amd-amdhsa--" + target();
  if (attribute == HSA_ISA_INFO_NAME_LENGTH) return put(out, uint32_t(name.size() + 1));
  if (attribute != HSA_ISA_INFO_NAME) return unanswered("ISA", attribute);
  memcpy(out, name.c_str(), name.size() + 1);
  return kOk;
}

hsa_status_t hsa_status_string(hsa_status_t, const char **out) {
  return put<const char *>(out, "an error of the stand-in");
}
