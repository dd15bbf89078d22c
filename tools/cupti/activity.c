// Later versions of a record only add to its end, and CUPTI itself steps from one to the next.
#include "activity.h"

#include "library.h"

#define COMMON_FIELDS(native)                                             \
  .span = {(native)->start, (native)->end}, .device = (native)->deviceId, \
  .call_id = (native)->correlationId, .record.queue_id = (native)->streamId

#define COPY_FIELDS(native)                                                                \
  COMMON_FIELDS(native), .record.kind = TAC_COMMAND_COPY, .record.bytes = (native)->bytes, \
                         .record.source_kind = memory_kind((native)->srcKind),             \
                         .record.destination_kind = memory_kind((native)->dstKind)

static tac_memory_kind_t memory_kind(uint8_t kind) {
  switch (kind) {
  case CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN:
  case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE:
    return TAC_MEMORY_UNKNOWN;
  case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
    return TAC_MEMORY_HOST;
  case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
  case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
    return TAC_MEMORY_SHARED;
  default:
    return TAC_MEMORY_DEVICE;
  }
}

static activity_t from_kernel(const CUpti_ActivityKernel10 *kernel) {
  activity_t activity = {COMMON_FIELDS(kernel), .record.kind = TAC_COMMAND_LAUNCH,
                         .record.kernel_name = kernel->name ? kernel->name : "kernel"};
  const int32_t groups[] = {kernel->gridX, kernel->gridY, kernel->gridZ};
  const int32_t sizes[] = {kernel->blockX, kernel->blockY, kernel->blockZ};
  for (size_t i = 0; i < 3; i++) {
    activity.record.local_size[i] = (uint32_t)sizes[i];
    activity.record.global_size[i] = (uint64_t)groups[i] * (uint64_t)sizes[i];
  }
  return activity;
}

static bool convert(const CUpti_Activity *native, activity_t *out_activity) {
  const CUpti_ActivityMemcpy6 *copy = (const void *)native;
  const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)native;
  const CUpti_ActivityMemset4 *fill = (const void *)native;
  switch (native->kind) {
  case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    *out_activity = from_kernel((const void *)native);
    return true;
  case CUPTI_ACTIVITY_KIND_MEMCPY:
    *out_activity = (activity_t){COPY_FIELDS(copy)};
    return true;
  case CUPTI_ACTIVITY_KIND_MEMCPY2:
    *out_activity = (activity_t){COPY_FIELDS(peer_copy)};
    return true;
  case CUPTI_ACTIVITY_KIND_MEMSET:
    *out_activity = (activity_t){COMMON_FIELDS(fill), .record.kind = TAC_COMMAND_FILL,
                                 .record.bytes = fill->bytes};
    return true;
  default:
    return false;
  }
}

bool activity_next(uint8_t *buffer, size_t bytes, void **cursor, activity_t *out_activity) {
  CUpti_Activity *native = *cursor;
  while (library.cuptiActivityGetNextRecord(buffer, bytes, &native) == CUPTI_SUCCESS &&
         native->kind != CUPTI_ACTIVITY_KIND_INVALID) {
    *cursor = native;
    if (convert(native, out_activity)) return true;
  }
  return false;
}
