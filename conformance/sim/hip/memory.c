// Allocations, copies and fills.
#include <string.h>

#include "forward.h"

// hipMemoryType, which the headers of 5 number differently.
enum { MEMORY_UNREGISTERED, MEMORY_HOST, MEMORY_DEVICE, MEMORY_MANAGED };

// A size of 0 gives NULL, where CUDA refuses it.
static hipError_t allocate_nothing(void **out_pointer) {
  VALID(out_pointer);
  *out_pointer = NULL;
  return runtime_finish(hipSuccess);
}

hipError_t hipMalloc(void **ptr, size_t size) {
  if (size == 0) return allocate_nothing(ptr);
  FORWARD(cuMemAlloc((CUdeviceptr *)ptr, size));
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned flags) {
  const unsigned coherence = hipHostMallocCoherent | hipHostMallocNonCoherent;
  VALID((flags & coherence) != coherence);
  if (size == 0) return allocate_nothing(ptr);
  FORWARD(cuMemHostAlloc(ptr, size, flags & ~(coherence | hipHostMallocNumaUser)));
}

hipError_t hipMallocManaged(void **dev_ptr, size_t size, unsigned flags) {
  FORWARD(cuMemAllocManaged((CUdeviceptr *)dev_ptr, size, flags));
}

hipError_t hipFree(void *ptr) {
  FORWARD(cuMemFree(as_address(ptr)));
}

hipError_t hipHostFree(void *ptr) {
  FORWARD(cuMemFreeHost(ptr));
}

hipError_t hipMemGetInfo(size_t *free, size_t *total) {
  FORWARD(cuMemGetInfo(free, total));
}

// hipPointerAttribute_t, whose first member changed its name.
typedef struct pointer_facts {
  int type;
  int device;
  void *device_pointer;
  void *host_pointer;
  int is_managed;
  unsigned allocation_flags;
} pointer_facts;

static CUresult describe(const void *pointer, pointer_facts *out_facts) {
  *out_facts = (pointer_facts){0};
  unsigned type = 0;
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void *values[] = {&type, &out_facts->device, &out_facts->is_managed};
  const CUresult result = cuPointerGetAttributes(3, names, values, as_address(pointer));
  if (result != CUDA_SUCCESS || type == 0) return result;
  const bool on_host = type == CU_MEMORYTYPE_HOST;
  out_facts->type = on_host ? MEMORY_HOST : MEMORY_DEVICE;
  if (out_facts->is_managed) out_facts->type = MEMORY_MANAGED;
  out_facts->device_pointer = (void *)pointer;
  if (on_host || out_facts->is_managed) out_facts->host_pointer = (void *)pointer;
  return CUDA_SUCCESS;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *ptr) {
  VALID(attributes);
  FORWARD(describe(ptr, (pointer_facts *)attributes));
}

static CUresult read_buffer_id(CUdeviceptr address, unsigned long long *out_id) {
  CUpointer_attribute name = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  const CUresult result = cuPointerGetAttributes(1, &name, (void *[]){out_id}, address);
  return result == CUDA_SUCCESS && *out_id == 0 ? CUDA_ERROR_INVALID_VALUE : result;
}

hipError_t hipPointerGetAttribute(void *data, hipPointer_attribute attribute, hipDeviceptr_t ptr) {
  VALID(data && attribute == HIP_POINTER_ATTRIBUTE_BUFFER_ID);
  FORWARD_ANYWHERE(read_buffer_id(as_address(ptr), data));
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *pbase, size_t *psize, hipDeviceptr_t dptr) {
  FORWARD(cuMemGetAddressRange((CUdeviceptr *)pbase, psize, as_address(dptr)));
}

static CUmemLocation location_of(int device) {
  if (device == hipCpuDeviceId) return (CUmemLocation){CU_MEM_LOCATION_TYPE_HOST, 0};
  return (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device};
}

// In 6 the caller waits for the stream.
hipError_t hipMemPrefetchAsync(const void *dev_ptr, size_t count, int device, hipStream_t stream) {
  const hipError_t waited = hipStreamSynchronize(stream);
  if (waited != hipSuccess) return waited;
  FORWARD(
      cuMemPrefetchAsync_v2(as_address(dev_ptr), count, location_of(device), 0, (CUstream)stream));
}

hipError_t hipMemAdvise(const void *dev_ptr, size_t count, hipMemoryAdvise advice, int device) {
  FORWARD(cuMemAdvise_v2(as_address(dev_ptr), count, (CUmem_advise)advice, location_of(device)));
}

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind,
                          hipStream_t stream) {
  VALID(kind <= hipMemcpyDefault);
  FORWARD(cuMemcpyAsync(as_address(dst), as_address(src), sizeBytes, (CUstream)stream));
}

hipError_t hipMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, hipMemcpyKind kind, hipStream_t stream) {
  VALID(kind <= hipMemcpyDefault);
  const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .srcDevice = as_address(src),
                              .srcPitch = spitch,
                              .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .dstDevice = as_address(dst),
                              .dstPitch = dpitch,
                              .WidthInBytes = width,
                              .Height = height};
  FORWARD(cuMemcpy2DAsync(&copy, (CUstream)stream));
}

#define SIDE_FROM_PARAMETERS(side)                                               \
  .side##XInBytes = parameters->side##Pos.x, .side##Y = parameters->side##Pos.y, \
  .side##Z = parameters->side##Pos.z, .side##MemoryType = CU_MEMORYTYPE_UNIFIED, \
  .side##Device = as_address(parameters->side##Ptr.ptr),                         \
  .side##Pitch = parameters->side##Ptr.pitch, .side##Height = parameters->side##Ptr.ysize

static CUDA_MEMCPY3D copy_from_parameters(const hipMemcpy3DParms *parameters) {
  return (CUDA_MEMCPY3D){SIDE_FROM_PARAMETERS(src), SIDE_FROM_PARAMETERS(dst),
                         .WidthInBytes = parameters->extent.width,
                         .Height = parameters->extent.height, .Depth = parameters->extent.depth};
}

hipError_t hipMemcpy3DAsync(const struct hipMemcpy3DParms *p, hipStream_t stream) {
  VALID(p && p->kind <= hipMemcpyDefault);
  const CUDA_MEMCPY3D copy = copy_from_parameters(p);
  FORWARD(cuMemcpy3DAsync(&copy, (CUstream)stream));
}

// In 6 the caller waits for the stream and fills pinned memory itself, but only the first row.
static CUresult set(void *to, size_t pitch, unsigned value, size_t element_bytes, size_t count,
                    size_t rows, CUstream stream) {
  pointer_facts facts;
  CUresult result = describe(to, &facts);
  if (result != CUDA_SUCCESS) return result;
  if (facts.type == MEMORY_HOST) {
    result = cuStreamSynchronize(stream);
    for (size_t i = 0; result == CUDA_SUCCESS && i < count; i++) {
      memcpy((char *)to + i * element_bytes, &value, element_bytes);
    }
    return result;
  }
  const CUdeviceptr address = as_address(to);
  if (rows > 1) return cuMemsetD2D8Async(address, pitch, (uint8_t)value, count, rows, stream);
  if (element_bytes == 1) return cuMemsetD8Async(address, (uint8_t)value, count, stream);
  if (element_bytes == 2) return cuMemsetD16Async(address, (uint16_t)value, count, stream);
  return cuMemsetD32Async(address, value, count, stream);
}

hipError_t hipMemsetD8Async(hipDeviceptr_t dest, unsigned char value, size_t count,
                            hipStream_t stream) {
  FORWARD(set(dest, 0, value, 1, count, 1, (CUstream)stream));
}

hipError_t hipMemsetD16Async(hipDeviceptr_t dest, unsigned short value, size_t count,
                             hipStream_t stream) {
  FORWARD(set(dest, 0, value, 2, count, 1, (CUstream)stream));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count, hipStream_t stream) {
  FORWARD(set(dst, 0, (unsigned)value, 4, count, 1, (CUstream)stream));
}

hipError_t hipMemset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
  FORWARD(set(dst, pitch, (unsigned)value, 1, width, height, (CUstream)stream));
}
