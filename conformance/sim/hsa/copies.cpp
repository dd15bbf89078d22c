#include "copies.h"

#include "signals.h"

void copy_box(Box to, Box from, size_t row_bytes, size_t rows, size_t slices) {
  for (size_t z = 0; z < slices; z++) {
    for (size_t y = 0; y < rows; y++) {
      memmove(to.start + z * to.slice_pitch + y * to.row_pitch,
              from.start + z * from.slice_pitch + y * from.row_pitch, row_bytes);
    }
  }
}

hsa_status_t hsa_memory_copy(void *to, const void *from, size_t bytes) {
  memmove(to, from, bytes);
  return kOk;
}

hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t, const void *from, hsa_agent_t,
                                       size_t bytes, uint32_t count, const hsa_signal_t *waits,
                                       hsa_signal_t completion) {
  return on_copy_engine(count, waits, completion, [=] { memmove(to, from, bytes); });
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void *to, hsa_agent_t, const void *from,
                                                 hsa_agent_t, size_t bytes, uint32_t count,
                                                 const hsa_signal_t *waits, hsa_signal_t completion,
                                                 hsa_amd_sdma_engine_id_t, bool) {
  return on_copy_engine(count, waits, completion, [=] { memmove(to, from, bytes); });
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t *to, const hsa_dim3_t *to_at,
                                            const hsa_pitched_ptr_t *from,
                                            const hsa_dim3_t *from_at, const hsa_dim3_t *size,
                                            hsa_agent_t, hsa_amd_copy_direction_t, uint32_t count,
                                            const hsa_signal_t *waits, hsa_signal_t completion) {
  const auto box = [](const hsa_pitched_ptr_t *side, const hsa_dim3_t *at) {
    const size_t offset = at->x + at->y * side->pitch + at->z * side->slice;
    return Box{static_cast<char *>(side->base) + offset, side->pitch, side->slice};
  };
  return on_copy_engine(count, waits, completion,
                        [to = box(to, to_at), from = box(from, from_at), size = *size] {
                          copy_box(to, from, size.x, size.y, size.z);
                        });
}

hsa_status_t hsa_amd_svm_prefetch_async(void *, size_t, hsa_agent_t, uint32_t count,
                                        const hsa_signal_t *waits, hsa_signal_t completion) {
  return on_copy_engine(count, waits, completion, [] {});
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t, hsa_agent_t, uint32_t *out_mask) {
  return put(out_mask, 3);
}

hsa_status_t hsa_amd_memory_get_preferred_copy_engine(hsa_agent_t, hsa_agent_t, uint32_t *out) {
  return put(out, 0);
}
