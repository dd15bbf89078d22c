// Copies, fills, prefetches and advice.
#include "driver.h"

// Up to this size, Intel's driver copies between a device and pageable memory on the calling
// thread, once the list's earlier work has ended.
enum { HOST_COPY_BYTES = 1024 };
// It also keeps a page for each pattern of more than a byte until the list is destroyed or
// waited for. An immediate list runs out of them here.
enum { MAX_KEPT_PATTERNS = 4096 };

// Where one side of a copy starts, and how it is laid out.
typedef struct side {
  memory_use use;
  size_t row_pitch, slice_pitch;
} side;

typedef struct copy {
  command base;
  side to, from;
  size_t width, height, depth;
} copy;

static _Atomic uint64_t copy_engine_count;

uint64_t simCopyEngineCount(void) {
  return copy_engine_count;
}

static char *row_of(const side *in, size_t y, size_t z) {
  return (char *)in->use.pointer + z * in->slice_pitch + y * in->row_pitch;
}

static void run_copy(const command *base) {
  const copy *self = (const copy *)base;
  if (!memory_is_live(&self->to.use) || !memory_is_live(&self->from.use)) return;
  for (size_t z = 0; z < self->depth; z++) {
    for (size_t y = 0; y < self->height; y++) {
      memmove(row_of(&self->to, y, z), row_of(&self->from, y, z), self->width);
    }
  }
}

static ze_result_t check_side(const command_list *list, const copy *of, side *checked) {
  const char *start = checked->use.pointer;
  const size_t span = (size_t)(row_of(checked, of->height - 1, of->depth - 1) - start) + of->width;
  TRY(memory_check(list->owner, list->target, start, span, &checked->use));
  TRY(memory_check_access(start, span, checked == &of->to));
  DEMAND(checked->use.id != 0 || span == of->width * of->height * of->depth, INVALID_ARGUMENT,
         "Intel's driver pins too little of pageable memory that has gaps between its rows");
  return ZE_RESULT_SUCCESS;
}

static bool crosses_to_pageable(const side *a, const side *b) {
  return a->use.id == 0 && b->use.kind == SIM_MEMORY_DEVICE;
}

static ze_result_t append_copy(ze_command_list_handle_t handle, copy wanted,
                               ze_event_handle_t signal, uint32_t wait_count,
                               ze_event_handle_t *waits) {
  GET(command_list, list, handle);
  VALID(wanted.width > 0 && wanted.height > 0, INVALID_SIZE);
  TRY(check_side(list, &wanted, &wanted.to));
  TRY(check_side(list, &wanted, &wanted.from));
  copy *created = command_create(sizeof *created, SIM_COMMAND_TRANSFER, run_copy);
  wanted.base = created->base;
  wanted.base.blocks_host = wanted.width * wanted.height * wanted.depth <= HOST_COPY_BYTES &&
                            (crosses_to_pageable(&wanted.to, &wanted.from) ||
                             crosses_to_pageable(&wanted.from, &wanted.to));
  *created = wanted;
  // Intel's driver keeps a copy within the device on the compute engine, which is faster there.
  const bool is_local =
      wanted.to.use.kind == SIM_MEMORY_DEVICE && wanted.from.use.kind == SIM_MEMORY_DEVICE;
  copy_engine_count += !(list->group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) ||
                       (list->offloads_copies && !is_local);
  return list_append(list, &created->base, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t hCommandList, void *dstptr,
                                          const void *srcptr, size_t size,
                                          ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                          ze_event_handle_t *phWaitEvents) {
  BEGIN();
  DEMAND((uintptr_t)dstptr - (uintptr_t)srcptr >= size &&
             (uintptr_t)srcptr - (uintptr_t)dstptr >= size,
         OVERLAPPING_REGIONS, "the two ranges overlap");
  const copy wanted = {
      .to.use.pointer = dstptr, .from.use.pointer = srcptr, .width = size, .height = 1, .depth = 1};
  return append_copy(hCommandList, wanted, hSignalEvent, numWaitEvents, phWaitEvents);
}

static ze_result_t place_region(const void *base, const ze_copy_region_t *region, uint32_t pitch,
                                uint32_t slice_pitch, side *out_side) {
  DEMAND(pitch >= region->width && (region->depth <= 1 || slice_pitch > 0), INVALID_ARGUMENT,
         "a pitch is too small for the region");
  *out_side = (side){.use.pointer = base, .row_pitch = pitch, .slice_pitch = slice_pitch};
  out_side->use.pointer = row_of(out_side, region->originY, region->originZ) + region->originX;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendMemoryCopyRegion(
    ze_command_list_handle_t hCommandList, void *dstptr, const ze_copy_region_t *dstRegion,
    uint32_t dstPitch, uint32_t dstSlicePitch, const void *srcptr,
    const ze_copy_region_t *srcRegion, uint32_t srcPitch, uint32_t srcSlicePitch,
    ze_event_handle_t hSignalEvent, uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents) {
  BEGIN();
  DEMAND(dstRegion->width == srcRegion->width && dstRegion->height == srcRegion->height &&
             dstRegion->depth == srcRegion->depth,
         INVALID_ARGUMENT, "the two regions differ in size");
  copy wanted = {.width = dstRegion->width,
                 .height = dstRegion->height,
                 .depth = dstRegion->depth ? dstRegion->depth : 1};
  TRY(place_region(dstptr, dstRegion, dstPitch, dstSlicePitch, &wanted.to));
  TRY(place_region(srcptr, srcRegion, srcPitch, srcSlicePitch, &wanted.from));
  return append_copy(hCommandList, wanted, hSignalEvent, numWaitEvents, phWaitEvents);
}

typedef struct fill {
  command base;
  memory_use to;
  size_t size, pattern_size;
  char pattern[];
} fill;

static void run_fill(const command *base) {
  const fill *self = (const fill *)base;
  char *to = (char *)self->to.pointer;
  if (!memory_is_live(&self->to)) return;
  if (self->pattern_size == 1) {
    memset(to, self->pattern[0], self->size);
    return;
  }
  for (size_t at = 0; at < self->size; at += self->pattern_size) {
    memcpy(to + at, self->pattern, self->pattern_size);
  }
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t hCommandList, void *ptr,
                                          const void *pattern, size_t pattern_size, size_t size,
                                          ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                          ze_event_handle_t *phWaitEvents) {
  BEGIN();
  GET(command_list, list, hCommandList);
  DEMAND(pattern_size > 0 && (pattern_size & (pattern_size - 1)) == 0 &&
             pattern_size <= list->group.maxMemoryFillPatternSize,
         INVALID_SIZE, "the queue group cannot fill with a pattern of %zu bytes", pattern_size);
  DEMAND(size > 0 && size % pattern_size == 0, INVALID_SIZE, "the fill is not of whole patterns");
  memory_use to;
  TRY(memory_check(list->owner, list->target, ptr, size, &to));
  TRY(memory_check_access(ptr, size, true));
  DEMAND(to.id != 0, INVALID_ARGUMENT, "the device cannot fill pageable memory");
  VALID(pattern_size == 1 || !list->immediate || ++list->pattern_count <= MAX_KEPT_PATTERNS,
        OUT_OF_HOST_MEMORY);
  fill *created = command_create(sizeof *created + pattern_size, SIM_COMMAND_TRANSFER, run_fill);
  created->to = to;
  created->size = size;
  created->pattern_size = pattern_size;
  memcpy(created->pattern, pattern, pattern_size);
  return list_append(list, &created->base, hSignalEvent, numWaitEvents, phWaitEvents);
}

// A hint does nothing, but its memory must last until the device gets to it.
static void run_hint(const command *base) {
  memory_is_live(&((const fill *)base)->to);
}

static ze_result_t append_hint(ze_command_list_handle_t handle, const void *pointer, size_t size) {
  GET(command_list, list, handle);
  memory_use to;
  TRY(memory_check(list->owner, list->target, pointer, size, &to));
  DEMAND(to.id != 0, INVALID_ARGUMENT, "%p is no allocation", pointer);
  fill *created = command_create(sizeof *created, SIM_COMMAND_TRANSFER, run_hint);
  created->to = to;
  return list_append(list, &created->base, NULL, 0, NULL);
}

ze_result_t zeCommandListAppendMemoryPrefetch(ze_command_list_handle_t hCommandList,
                                              const void *ptr, size_t size) {
  BEGIN();
  return append_hint(hCommandList, ptr, size);
}

ze_result_t zeCommandListAppendMemAdvise(ze_command_list_handle_t hCommandList,
                                         ze_device_handle_t hDevice, const void *ptr, size_t size,
                                         ze_memory_advice_t advice) {
  BEGIN();
  GET(device, advised, hDevice);
  VALID(advice <= ZE_MEMORY_ADVICE_BIAS_UNCACHED, INVALID_ENUMERATION);
  return append_hint(hCommandList, ptr, size);
}
