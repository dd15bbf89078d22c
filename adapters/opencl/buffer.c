#include "buffer.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "device.h"

typedef struct view {
  size_t offset;
  cl_mem native;
  struct view *next;
} view_t;

struct tac_adapter_buffer {
  tac_adapter_device_t *device;
  cl_mem native;  // Holds one reference.
  char *address;  // Of a wrapped one; otherwise NULL.
  size_t bytes;
  view_t *_Atomic views;  // Only added, until the buffer is destroyed.
};

static struct {
  pthread_rwlock_t lock;  // Guards `tree`. Nothing that blocks is called under it.
  void *tree;             // Ordered by address.
  atomic_size_t count;
} wrapped = {.lock = PTHREAD_RWLOCK_INITIALIZER};

// Ranges that overlap are equal.
static int compare_ranges(const void *left, const void *right) {
  const tac_adapter_buffer_t *a = left;
  const tac_adapter_buffer_t *b = right;
  if ((uintptr_t)a->address + a->bytes <= (uintptr_t)b->address) return -1;
  return (uintptr_t)b->address + b->bytes <= (uintptr_t)a->address;
}

ocl_place_t ocl_buffer_find(const void *pointer) {
  if (atomic_load_explicit(&wrapped.count, memory_order_relaxed) == 0) return (ocl_place_t){0};
  const tac_adapter_buffer_t key = {.address = (char *)pointer, .bytes = 1};
  ocl_place_t place = {0};
  pthread_rwlock_rdlock(&wrapped.lock);
  tac_adapter_buffer_t **found = tfind(&key, &wrapped.tree, compare_ranges);
  if (found) {
    tac_adapter_buffer_t *buffer = *found;
    place = (ocl_place_t){buffer, buffer->device, buffer->native,
                          (size_t)(key.address - buffer->address), buffer->bytes};
  }
  pthread_rwlock_unlock(&wrapped.lock);
  return place;
}

tac_status_t ocl_buffer_locate(const ocl_platform_t *platform, const void *pointer, size_t bytes,
                               ocl_place_t *out_place) {
  *out_place = ocl_buffer_find(pointer);
  if (!out_place->buffer) return TAC_OK;
  if (out_place->device->platform != platform) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED,
                        "%p is a buffer of \"%s\", which \"%s\" cannot reach", pointer,
                        out_place->device->platform->name, platform->name);
  }
  if (bytes <= out_place->whole_bytes - out_place->offset) return TAC_OK;
  return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                      "%zu bytes at offset %zu run past the end of a buffer of %zu", bytes,
                      out_place->offset, out_place->whole_bytes);
}

// A sub-buffer cannot have sub-buffers, so its parent serves.
static tac_status_t create_part(const ocl_place_t *place, size_t bytes, cl_mem *out_native) {
  size_t alignment = place->device->buffer_alignment;
  if (alignment > 0 && place->offset % alignment != 0) {  // NVIDIA's driver would not say.
    return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                        "the offset %zu into a buffer is not aligned to the device's %zu bytes",
                        place->offset, alignment);
  }
  cl_mem parent = NULL;
  size_t origin = 0;
  TRY(OCL_CALL(clGetMemObjectInfo, place->native, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent,
               &parent, NULL));
  TRY(OCL_CALL(clGetMemObjectInfo, place->native, CL_MEM_OFFSET, sizeof origin, &origin, NULL));
  const cl_buffer_region region = {origin + place->offset, bytes};
  cl_int error = CL_SUCCESS;
  *out_native = ocl.clCreateSubBuffer(parent ? parent : place->native, 0,
                                      CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  return ocl_check("clCreateSubBuffer", error);
}

// Two threads may both add a view of one offset, which does no harm.
tac_status_t ocl_buffer_view(const ocl_place_t *place, cl_mem *out_native) {
  *out_native = place->native;
  if (place->offset == 0) return TAC_OK;
  view_t *view = place->buffer->views;
  while (view && view->offset != place->offset) view = view->next;
  if (!view) {
    view = malloc(sizeof *view);
    if (!view) return ADAPTER_OUT_OF_MEMORY("a part of a buffer");
    *view = (view_t){.offset = place->offset, .next = place->buffer->views};
    tac_status_t status = create_part(place, place->whole_bytes - place->offset, &view->native);
    if (status != TAC_OK) {
      free(view);
      return status;
    }
    while (!atomic_compare_exchange_weak(&place->buffer->views, &view->next, view)) continue;
  }
  *out_native = view->native;
  return TAC_OK;
}

// Over memory that its kernels can use, a driver takes that memory as the buffer's storage.
static tac_status_t create_over(tac_adapter_buffer_t *buffer, void *pointer, size_t bytes) {
  ocl_place_t place;
  TRY(ocl_buffer_locate(buffer->device->platform, pointer, bytes, &place));
  if (place.buffer) return create_part(&place, bytes, &buffer->native);
  cl_int error = CL_SUCCESS;
  buffer->native =
      ocl.clCreateBuffer(buffer->device->platform->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                         bytes, pointer, &error);
  return ocl_check("clCreateBuffer", error);
}

static tac_status_t reserve_addresses(tac_adapter_buffer_t *buffer) {
  void *address =
      mmap(NULL, buffer->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) return ADAPTER_OUT_OF_MEMORY("a buffer's addresses");
  buffer->address = address;
  pthread_rwlock_wrlock(&wrapped.lock);
  bool added = tsearch(buffer, &wrapped.tree, compare_ranges);
  wrapped.count++;
  pthread_rwlock_unlock(&wrapped.lock);
  return added ? TAC_OK : ADAPTER_OUT_OF_MEMORY("the list of buffers");
}

static tac_status_t wrap(tac_adapter_buffer_t *buffer, cl_mem native) {
  cl_context context = NULL;
  cl_mem_object_type type = 0;
  TRY(OCL_CALL(clGetMemObjectInfo, native, CL_MEM_CONTEXT, sizeof context, &context, NULL));
  TRY(ocl_platform_check_context(buffer->device->platform, context, "cl_mem"));
  TRY(OCL_CALL(clGetMemObjectInfo, native, CL_MEM_TYPE, sizeof type, &type, NULL));
  if (type != CL_MEM_OBJECT_BUFFER) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_ARGUMENT,
                        "the cl_mem is an image or a pipe, not a buffer");
  }
  TRY(OCL_CALL(clGetMemObjectInfo, native, CL_MEM_SIZE, sizeof buffer->bytes, &buffer->bytes,
               NULL));
  TRY(OCL_CALL(clRetainMemObject, native));
  buffer->native = native;
  return reserve_addresses(buffer);
}

tac_status_t ocl_buffer_create(tac_adapter_device_t *device, void **native, void **pointer,
                               size_t *bytes, tac_adapter_buffer_t **out_buffer) {
  tac_adapter_buffer_t *buffer = calloc(1, sizeof *buffer);
  if (!buffer) return ADAPTER_OUT_OF_MEMORY("a buffer");
  buffer->device = device;
  tac_status_t status = *native ? wrap(buffer, *native) : create_over(buffer, *pointer, *bytes);
  if (status != TAC_OK) {
    ocl_buffer_destroy(buffer);
    return status;
  }
  *native = buffer->native;
  if (buffer->address) {
    *pointer = buffer->address;
    *bytes = buffer->bytes;
  }
  *out_buffer = buffer;
  return TAC_OK;
}

void ocl_buffer_destroy(tac_adapter_buffer_t *buffer) {
  if (buffer->address) {
    pthread_rwlock_wrlock(&wrapped.lock);
    tdelete(buffer, &wrapped.tree, compare_ranges);
    wrapped.count--;
    pthread_rwlock_unlock(&wrapped.lock);
    munmap(buffer->address, buffer->bytes);
  }
  for (view_t *view = buffer->views, *next = NULL; view; view = next) {
    next = view->next;
    ocl.clReleaseMemObject(view->native);
    free(view);
  }
  if (buffer->native) ocl.clReleaseMemObject(buffer->native);
  free(buffer);
}
