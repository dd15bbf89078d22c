// Copies and fills.
#include <string.h>

#include "driver.h"

// The real driver stages this much pageable memory without waiting for the stream.
enum { STAGED_BYTES = 64 << 10 };

typedef enum residence { PAGEABLE, PINNED, ON_DEVICE } residence;

typedef struct region {
  char *start;
  size_t row_pitch, slice_pitch;
  residence where;
} region;

typedef struct extent {
  size_t width, height, depth;  // the width in bytes
} extent;

static size_t span_of(const region *side, extent size) {
  return (size.depth - 1) * side->slice_pitch + (size.height - 1) * side->row_pitch + size.width;
}

static bool is_empty(extent size) {
  return size.width == 0 || size.height == 0 || size.depth == 0;
}

// Finds where the region lies, and checks that it stays inside its allocation.
static CUresult locate(region *side, extent size) {
  VALID(side->start);
  if (size.height > 1 || size.depth > 1) {
    VALID(side->row_pitch >= size.width && side->row_pitch <= MAX_PITCH);
  }
  VALID(size.depth == 1 || side->slice_pitch >= side->row_pitch * size.height);
  sim_allocation found;
  side->where = PAGEABLE;
  if (!memory_find(side->start, &found)) return CUDA_SUCCESS;
  side->where = found.kind == SIM_MEMORY_HOST ? PINNED : ON_DEVICE;
  VALID(memory_is_reachable(&found, side->start, span_of(side, size)));
  return CUDA_SUCCESS;
}

// ---- Copies.

typedef struct copy {
  work base;
  region to, from;
  extent size;
  char staged[];
} copy;

static void copy_rows(const region *to, const region *from, extent size) {
  for (size_t z = 0; z < size.depth; z++) {
    for (size_t y = 0; y < size.height; y++) {
      memmove(to->start + z * to->slice_pitch + y * to->row_pitch,
              from->start + z * from->slice_pitch + y * from->row_pitch, size.width);
    }
  }
}

static void run_copy(const work *base) {
  const copy *self = (const copy *)base;
  copy_rows(&self->to, &self->from, self->size);
}

// With `staged`, the source is read now rather than when the copy runs.
static work *create_copy(const copy *wanted, bool staged) {
  const extent size = wanted->size;
  const size_t staged_bytes = staged ? size.width * size.height * size.depth : 0;
  copy *created = work_create(sizeof *created + staged_bytes, SIM_COMMAND_TRANSFER, run_copy);
  // A kernel copies within the device, and a small upload travels with its command.
  created->base.needs_copy_engine =
      wanted->to.where != ON_DEVICE ||
      (wanted->from.where != ON_DEVICE && span_of(&wanted->from, size) > STAGED_BYTES);
  created->base.facts = (work_facts){.type = WORK_COPY,
                                     .bytes = size.width * size.height * size.depth,
                                     .source = (int)wanted->from.where,
                                     .destination = (int)wanted->to.where};
  created->to = wanted->to;
  created->from = wanted->from;
  created->size = size;
  if (staged) {
    created->from = (region){created->staged, size.width, size.width * size.height, PINNED};
    copy_rows(&created->from, &wanted->from, size);
  }
  return &created->base;
}

static CUresult locate_as(CUmemorytype type, region *side, extent size) {
  VALID(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE ||
        type == CU_MEMORYTYPE_UNIFIED);
  TRY(locate(side, size));
  VALID(type != CU_MEMORYTYPE_DEVICE || side->where != PAGEABLE);
  return CUDA_SUCCESS;
}

// The region that the `src` or `dst` members of a CUDA_MEMCPY3D describe.
#define REGION_OF(p, side)                                                                \
  ((region){.start = as_pointer(                                                          \
                ((p)->side##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)(p)->side##Host \
                                                             : (p)->side##Device) +       \
                ((p)->side##Z * (p)->side##Height + (p)->side##Y) * (p)->side##Pitch +    \
                (p)->side##XInBytes),                                                     \
            .row_pitch = (p)->side##Pitch,                                                \
            .slice_pitch = (p)->side##Pitch * (p)->side##Height})

static CUresult read_copy(const CUDA_MEMCPY3D *parameters, copy *out_copy) {
  out_copy->to = REGION_OF(parameters, dst);
  out_copy->from = REGION_OF(parameters, src);
  out_copy->size = (extent){parameters->WidthInBytes, parameters->Height, parameters->Depth};
  VALID(!is_empty(out_copy->size) && parameters->srcLOD == 0 && parameters->dstLOD == 0);
  TRY(locate_as(parameters->dstMemoryType, &out_copy->to, out_copy->size));
  return locate_as(parameters->srcMemoryType, &out_copy->from, out_copy->size);
}

CUresult work_create_copy(const CUDA_MEMCPY3D *parameters, work **out_work) {
  copy wanted;
  TRY(read_copy(parameters, &wanted));
  *out_work = create_copy(&wanted, false);
  return CUDA_SUCCESS;
}

// Only a copy between the device and memory that the driver allocated is asynchronous for sure.
static CUresult submit_copy(const CUDA_MEMCPY3D *parameters, CUstream handle) {
  stream *found;
  TRY(stream_get(handle, &found));
  VALID(parameters);
  if (is_empty((extent){parameters->WidthInBytes, parameters->Height, parameters->Depth})) {
    return CUDA_SUCCESS;
  }
  copy wanted;
  TRY(read_copy(parameters, &wanted));
  const residence to = wanted.to.where;
  const residence from = wanted.from.where;
  const bool staged =
      from == PAGEABLE && to == ON_DEVICE && span_of(&wanted.from, wanted.size) <= STAGED_BYTES;
  if (found->capture) return stream_submit(found, create_copy(&wanted, false));
  TRY(stream_submit(found, create_copy(&wanted, staged)));
  const bool blocks =
      !staged && (to == PAGEABLE || from == PAGEABLE || (to == PINNED && from == to));
  return blocks ? wait_to_result(sim_stream_wait(found->queue, SIM_WAIT_FOREVER)) : CUDA_SUCCESS;
}

static CUresult submit_linear_copy(CUmemorytype to_type, CUdeviceptr to, CUmemorytype from_type,
                                   CUdeviceptr from, size_t size, CUstream handle) {
  const CUDA_MEMCPY3D parameters = {.dstMemoryType = to_type,
                                    .dstDevice = to,
                                    .dstHost = as_pointer(to),
                                    .srcMemoryType = from_type,
                                    .srcDevice = from,
                                    .srcHost = as_pointer(from),
                                    .WidthInBytes = size,
                                    .Height = 1,
                                    .Depth = 1};
  return submit_copy(&parameters, handle);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  return submit_linear_copy(CU_MEMORYTYPE_UNIFIED, dst, CU_MEMORYTYPE_UNIFIED, src, ByteCount,
                            hStream);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                              CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  return submit_linear_copy(CU_MEMORYTYPE_DEVICE, dstDevice, CU_MEMORYTYPE_HOST, (uintptr_t)srcHost,
                            ByteCount, hStream);
}

CUresult cuMemcpyDtoHAsync_v2(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                              CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  return submit_linear_copy(CU_MEMORYTYPE_HOST, (uintptr_t)dstHost, CU_MEMORYTYPE_DEVICE, srcDevice,
                            ByteCount, hStream);
}

#define SAME_SIDE(p, side)                                                  \
  .side##XInBytes = (p)->side##XInBytes, .side##Y = (p)->side##Y,           \
  .side##MemoryType = (p)->side##MemoryType, .side##Host = (p)->side##Host, \
  .side##Device = (p)->side##Device, .side##Pitch = (p)->side##Pitch

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *pCopy, CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  VALID(pCopy);
  const CUDA_MEMCPY3D parameters = {SAME_SIDE(pCopy, src), SAME_SIDE(pCopy, dst),
                                    .WidthInBytes = pCopy->WidthInBytes, .Height = pCopy->Height,
                                    .Depth = 1};
  return submit_copy(&parameters, hStream);
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *pCopy, CUstream hStream) {
  BEGIN(NEEDS_CONTEXT);
  return submit_copy(pCopy, hStream);
}

// ---- Fills.

typedef struct fill {
  work base;
  region to;
  extent size;
  uint32_t value;
  size_t element_size;
} fill;

static void run_fill(const work *base) {
  const fill *self = (const fill *)base;
  for (size_t y = 0; y < self->size.height; y++) {
    char *row = self->to.start + y * self->to.row_pitch;
    memcpy(row, &self->value, self->element_size);
    for (size_t done = self->element_size; done < self->size.width; done *= 2) {
      const size_t left = self->size.width - done;
      memcpy(row + done, row, left < done ? left : done);
    }
  }
}

CUresult work_create_fill(const CUDA_MEMSET_NODE_PARAMS *parameters, work **out_work) {
  const size_t element_size = parameters->elementSize;
  VALID(element_size == 1 || element_size == 2 || element_size == 4);
  VALID(parameters->dst % element_size == 0 && parameters->width <= SIZE_MAX / element_size);
  VALID(parameters->height == 1 || parameters->pitch % element_size == 0);
  const extent size = {parameters->width * element_size, parameters->height, 1};
  region to = {.start = as_pointer(parameters->dst), .row_pitch = parameters->pitch};
  VALID(!is_empty(size));
  TRY(locate_as(CU_MEMORYTYPE_DEVICE, &to, size));
  fill *created = work_create(sizeof *created, SIM_COMMAND_TRANSFER, run_fill);
  created->base.facts = (work_facts){.type = WORK_FILL, .bytes = size.width * size.height};
  created->to = to;
  created->size = size;
  created->value = parameters->value;
  created->element_size = element_size;
  *out_work = &created->base;
  return CUDA_SUCCESS;
}

static CUresult submit_fill(CUDA_MEMSET_NODE_PARAMS parameters, CUstream handle) {
  stream *found;
  TRY(stream_get_current(handle, &found));
  if (parameters.width == 0 || parameters.height == 0) return CUDA_SUCCESS;
  // Unlike a copy, it reaches another device's memory only with peer access.
  sim_allocation memory;
  if (memory_find(as_pointer(parameters.dst), &memory) && memory.kind == SIM_MEMORY_DEVICE) {
    const CUdevice home = ((const context *)memory.owner)->ordinal;
    VALID(home == found->owner->ordinal || found->owner->peer_enabled[home]);
  }
  work *created;
  TRY(work_create_fill(&parameters, &created));
  return stream_submit(found, created);
}

#define DEFINE_MEMSETS(bits, type, value)                                                          \
  CUresult cuMemsetD##bits##Async(CUdeviceptr dstDevice, type value, size_t N, CUstream hStream) { \
    BEGIN(NEEDS_CONTEXT);                                                                          \
    return submit_fill((CUDA_MEMSET_NODE_PARAMS){dstDevice, 0, value, sizeof(type), N, 1},         \
                       hStream);                                                                   \
  }                                                                                                \
  CUresult cuMemsetD2D##bits##Async(CUdeviceptr dstDevice, size_t dstPitch, type value,            \
                                    size_t Width, size_t Height, CUstream hStream) {               \
    BEGIN(NEEDS_CONTEXT);                                                                          \
    return submit_fill(                                                                            \
        (CUDA_MEMSET_NODE_PARAMS){dstDevice, dstPitch, value, sizeof(type), Width, Height},        \
        hStream);                                                                                  \
  }

DEFINE_MEMSETS(8, unsigned char, uc)
DEFINE_MEMSETS(16, unsigned short, us)
DEFINE_MEMSETS(32, unsigned, ui)
