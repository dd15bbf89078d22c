#include "memory.h"

#include <sys/mman.h>

#include <atomic>
#include <map>
#include <mutex>

namespace {

enum : uint64_t { kHostFine = 1, kHostArguments, kHostCoarse, kGpuCoarse, kGpuFine, kGpuLocal };

struct Allocation {
  size_t bytes;
  uint64_t pool;
};
std::mutex &allocations_lock = *new std::mutex;
auto &allocations = *new std::map<char *, Allocation>;
std::atomic<size_t> gpu_bytes_used;

uint64_t owner_of(uint64_t pool) {
  return pool < kGpuCoarse ? kCpu : kGpu;
}

uint32_t flags_of(uint64_t pool) {
  const bool coarse = pool == kHostCoarse || pool == kGpuCoarse;
  return (coarse ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED
                 : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED) |
         (pool == kHostArguments ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT : 0);
}

}  // namespace

size_t free_gpu_bytes() {
  return kPoolBytes - gpu_bytes_used;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
                                          hsa_amd_memory_pool_info_t attribute, void *out) {
  const bool is_local = pool.handle == kGpuLocal;
  switch (attribute) {
  case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
    return put(out, is_local ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
  case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
    return put(out, flags_of(pool.handle));
  case HSA_AMD_MEMORY_POOL_INFO_SIZE:
    return put(out, is_local ? kLocalBytes : kPoolBytes);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE:
    return put(out, kPageBytes);
  default:
    return unanswered("pool", attribute);
  }
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *data) {
  hsa_status_t status = kOk;
  for (uint64_t pool = kHostFine; status == kOk && pool <= kGpuLocal; pool++) {
    if (owner_of(pool) == agent.handle) status = visit({pool}, data);
  }
  return status;
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
                                                hsa_amd_agent_memory_pool_info_t attribute,
                                                void *out) {
  const bool is_own = owner_of(pool.handle) == agent.handle;
  if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS) return put(out, is_own ? 0 : 1);
  if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS) {
    return put(out, is_own ? HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT
                           : HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT);
  }
  hsa_amd_memory_pool_link_info_t link = {};
  link.atomic_support_32bit = link.atomic_support_64bit = true;
  link.link_type = HSA_AMD_LINK_INFO_TYPE_PCIE;
  link.numa_distance = 20;
  return put(out, link);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t,
                                          void **out) {
  const bool on_gpu = owner_of(pool.handle) == kGpu;
  std::lock_guard guard(allocations_lock);
  if (bytes > (on_gpu ? free_gpu_bytes() : kPoolBytes)) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (pages == MAP_FAILED) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  *out = pages;
  allocations[static_cast<char *>(*out)] = {bytes, pool.handle};
  if (on_gpu) gpu_bytes_used += bytes;
  return kOk;
}

hsa_status_t hsa_amd_memory_pool_free(void *pointer) {
  std::lock_guard guard(allocations_lock);
  const auto found = allocations.extract(static_cast<char *>(pointer));
  if (!found) return pointer ? kInvalid : kOk;
  if (owner_of(found.mapped().pool) == kGpu) gpu_bytes_used -= found.mapped().bytes;
  munmap(pointer, found.mapped().bytes);
  return kOk;
}

hsa_status_t hsa_amd_pointer_info(const void *pointer, hsa_amd_pointer_info_t *out,
                                  void *(*)(size_t), uint32_t *out_count, hsa_agent_t **) {
  hsa_amd_pointer_info_t info = {};
  info.size = std::min<uint32_t>(out->size, sizeof info);
  std::lock_guard guard(allocations_lock);
  auto after = allocations.upper_bound(static_cast<char *>(const_cast<void *>(pointer)));
  if (after != allocations.begin()) {
    if (const auto &[base, allocation] = *--after; pointer < base + allocation.bytes) {
      info.type = HSA_EXT_POINTER_TYPE_HSA;
      info.agentBaseAddress = info.hostBaseAddress = base;
      info.sizeInBytes = allocation.bytes;
      info.agentOwner = {owner_of(allocation.pool)};
      info.global_flags = flags_of(allocation.pool);
    }
  }
  if (out_count) *out_count = 0;
  memcpy(out, &info, info.size);
  return kOk;
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *pointer, size_t, hsa_agent_t *, int,
                                         hsa_amd_memory_pool_t, uint32_t, void **out) {
  return put(out, pointer);
}
