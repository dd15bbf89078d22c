// Start-up, the thread's device, errors and what devices report.
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "forward.h"

enum { MAX_DEVICES = 16 };

static atomic_bool started;
static _Atomic(CUcontext) contexts[MAX_DEVICES];  // retained on first use, for good
static _Thread_local int current_device;
static _Thread_local hipError_t last_error;

CUresult runtime_start(void) {
  if (started) return CUDA_SUCCESS;
  const CUresult result = cuInit(0);
  if (result == CUDA_SUCCESS) started = true;
  return result;
}

static CUresult runtime_context(int device, CUcontext *out_context) {
  if (device < 0 || device >= MAX_DEVICES) return CUDA_ERROR_INVALID_DEVICE;
  *out_context = contexts[device];
  if (*out_context) return CUDA_SUCCESS;
  CUresult result = runtime_start();
  if (result == CUDA_SUCCESS) result = cuDevicePrimaryCtxRetain(out_context, device);
  if (result == CUDA_SUCCESS) contexts[device] = *out_context;
  return result;
}

CUresult runtime_enter(void) {
  CUcontext context;
  const CUresult result = runtime_context(current_device, &context);
  return result == CUDA_SUCCESS ? cuCtxPushCurrent(context) : result;
}

CUcontext runtime_current_context(void) {
  return contexts[current_device];
}

hipError_t runtime_leave(CUresult result) {
  // The call has taken effect, so an injected failure of the pop must not show: pop another way.
  if (cuCtxPopCurrent(NULL) != CUDA_SUCCESS) cuCtxSetCurrent(NULL);
  return runtime_finish(result);
}

hipError_t runtime_finish(unsigned result) {
  if (result != hipSuccess && result != hipErrorNotReady) last_error = (hipError_t)result;
  return (hipError_t)result;
}

hipError_t hipGetLastError(void) {
  const hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}

const char *hipGetErrorName(hipError_t hip_error) {
#define NAME(code) \
  case code:       \
    return #code
  switch (hip_error) {
    NAME(hipSuccess);
    NAME(hipErrorInvalidValue);
    NAME(hipErrorOutOfMemory);
    NAME(hipErrorNotInitialized);
    NAME(hipErrorDeinitialized);
    NAME(hipErrorInvalidConfiguration);
    NAME(hipErrorInvalidDeviceFunction);
    NAME(hipErrorNoDevice);
    NAME(hipErrorInvalidDevice);
    NAME(hipErrorInvalidImage);
    NAME(hipErrorInvalidContext);
    NAME(hipErrorNoBinaryForGpu);
    NAME(hipErrorInvalidKernelFile);
    NAME(hipErrorOperatingSystem);
    NAME(hipErrorInvalidHandle);
    NAME(hipErrorNotFound);
    NAME(hipErrorNotReady);
    NAME(hipErrorIllegalAddress);
    NAME(hipErrorLaunchOutOfResources);
    NAME(hipErrorPeerAccessAlreadyEnabled);
    NAME(hipErrorLaunchFailure);
    NAME(hipErrorCooperativeLaunchTooLarge);
    NAME(hipErrorNotSupported);
  default:
    return "hipErrorUnknown";
  }
#undef NAME
}

const char *hipGetErrorString(hipError_t hipError) {
  const char *text = NULL;
  cuGetErrorString((CUresult)hipError, &text);
  return text ? text : hipGetErrorName(hipError);
}

hipError_t hipInit(unsigned flags) {
  VALID(flags == 0);
  return runtime_finish(runtime_start());
}

hipError_t hipRuntimeGetVersion(int *runtimeVersion) {
  VALID(runtimeVersion);
  *runtimeVersion = 70200000;
  return runtime_finish(hipSuccess);
}

hipError_t hipGetDeviceCount(int *count) {
  FORWARD_ANYWHERE(cuDeviceGetCount(count));
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal) {
  FORWARD_ANYWHERE(cuDeviceGet(device, ordinal));
}

hipError_t hipSetDevice(int deviceId) {
  CUcontext context;
  const CUresult result = runtime_context(deviceId, &context);
  if (result == CUDA_SUCCESS) current_device = deviceId;
  return runtime_finish(result);
}

hipError_t hipDeviceReset(void) {
  contexts[current_device] = NULL;
  FORWARD_ANYWHERE(cuDevicePrimaryCtxReset(current_device));
}

hipError_t hipGetDevice(int *deviceId) {
  VALID(deviceId);
  *deviceId = current_device;
  return runtime_finish(runtime_start());
}

hipError_t hipDeviceGetName(char *name, int len, hipDevice_t device) {
  FORWARD_ANYWHERE(cuDeviceGetName(name, len, device));
}

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device) {
  FORWARD_ANYWHERE(cuDeviceGetUuid((CUuuid *)uuid, device));
}

hipError_t hipDeviceGetPCIBusId(char *pciBusId, int len, int device) {
  FORWARD_ANYWHERE(cuDeviceGetPCIBusId(pciBusId, len, device));
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device) {
  FORWARD_ANYWHERE(cuDeviceTotalMem(bytes, device));
}

// 0 for an attribute that the adapter does not ask for.
static CUdevice_attribute translate_attribute(hipDeviceAttribute_t attribute) {
#define SAME(hip, cuda)         \
  case hipDeviceAttribute##hip: \
    return CU_DEVICE_ATTRIBUTE_##cuda
  switch (attribute) {
    SAME(EccEnabled, ECC_ENABLED);
    SAME(CanMapHostMemory, CAN_MAP_HOST_MEMORY);
    SAME(ClockRate, CLOCK_RATE);
    SAME(ComputeCapabilityMajor, COMPUTE_CAPABILITY_MAJOR);
    SAME(ComputeCapabilityMinor, COMPUTE_CAPABILITY_MINOR);
    SAME(ComputeMode, COMPUTE_MODE);
    SAME(ConcurrentKernels, CONCURRENT_KERNELS);
    SAME(ConcurrentManagedAccess, CONCURRENT_MANAGED_ACCESS);
    SAME(CooperativeLaunch, COOPERATIVE_LAUNCH);
    SAME(Integrated, INTEGRATED);
    SAME(L2CacheSize, L2_CACHE_SIZE);
    SAME(ManagedMemory, MANAGED_MEMORY);
    SAME(MaxBlockDimX, MAX_BLOCK_DIM_X);
    SAME(MaxBlockDimY, MAX_BLOCK_DIM_Y);
    SAME(MaxBlockDimZ, MAX_BLOCK_DIM_Z);
    SAME(MaxGridDimX, MAX_GRID_DIM_X);
    SAME(MaxGridDimY, MAX_GRID_DIM_Y);
    SAME(MaxGridDimZ, MAX_GRID_DIM_Z);
    SAME(MaxPitch, MAX_PITCH);
    SAME(MaxRegistersPerBlock, MAX_REGISTERS_PER_BLOCK);
    SAME(MaxSharedMemoryPerBlock, MAX_SHARED_MEMORY_PER_BLOCK);
    SAME(MaxThreadsPerBlock, MAX_THREADS_PER_BLOCK);
    SAME(MemoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH);
    SAME(MemoryClockRate, MEMORY_CLOCK_RATE);
    SAME(MultiprocessorCount, MULTIPROCESSOR_COUNT);
    SAME(PageableMemoryAccess, PAGEABLE_MEMORY_ACCESS);
    SAME(TotalConstantMemory, TOTAL_CONSTANT_MEMORY);
    SAME(WarpSize, WARP_SIZE);
    SAME(HostNativeAtomicSupported, HOST_NATIVE_ATOMIC_SUPPORTED);
  default:
    return 0;
  }
#undef SAME
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId) {
  VALID(translate_attribute(attr));
  FORWARD_ANYWHERE(cuDeviceGetAttribute(pi, translate_attribute(attr), deviceId));
}

// The plain symbol has the layout of 5 in every release. Only the architecture is filled in.
static CUresult read_properties(char *out_properties, int device) {
  enum { BYTES = 792, ARCHITECTURE_OFFSET = 396, ARCHITECTURE_BYTES = 256 };
  int major = 0;
  int minor = 0;
  CUresult result =
      cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  if (result == CUDA_SUCCESS) {
    result = cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  }
  memset(out_properties, 0, BYTES);
  snprintf(out_properties + ARCHITECTURE_OFFSET, ARCHITECTURE_BYTES, "sm_%d%d:xnack-", major,
           minor);
  return result;
}

#undef hipGetDeviceProperties
EXPORT hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId) {
  VALID(prop);
  FORWARD_ANYWHERE(read_properties((char *)prop, deviceId));
}

hipError_t hipDeviceCanAccessPeer(int *canAccessPeer, int deviceId, int peerDeviceId) {
  FORWARD_ANYWHERE(cuDeviceCanAccessPeer(canAccessPeer, deviceId, peerDeviceId));
}

static CUresult enable_peer_access(int peer, unsigned flags) {
  CUcontext context;
  const CUresult result = runtime_context(peer, &context);
  return result == CUDA_SUCCESS ? cuCtxEnablePeerAccess(context, flags) : result;
}

hipError_t hipDeviceEnablePeerAccess(int peerDeviceId, unsigned flags) {
  FORWARD(enable_peer_access(peerDeviceId, flags));
}

static CUresult disable_peer_access(int peer) {
  CUcontext context;
  const CUresult result = runtime_context(peer, &context);
  return result == CUDA_SUCCESS ? cuCtxDisablePeerAccess(context) : result;
}

hipError_t hipDeviceDisablePeerAccess(int peerDeviceId) {
  FORWARD(disable_peer_access(peerDeviceId));
}
