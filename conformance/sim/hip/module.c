// Modules and launches.
#include <string.h>

#include "forward.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

// The first entry that is for an NVIDIA processor and does not need XNACK, or NULL.
static const void *unbundle(const char *bundle) {
  const char *at = bundle + strlen(BUNDLE_MAGIC);
  uint64_t count;
  memcpy(&count, at, sizeof count);
  for (at += sizeof count; count > 0; count--) {
    struct {
      uint64_t offset, bytes, name_bytes;
    } entry;
    memcpy(&entry, at, sizeof entry);
    const char *name = at + sizeof entry;
    if (memmem(name, entry.name_bytes, "--sm_", 5) &&
        !memmem(name, entry.name_bytes, "xnack+", 6)) {
      return bundle + entry.offset;
    }
    at = name + entry.name_bytes;
  }
  return NULL;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  VALID(image);
  if (strncmp(image, "CCOB", 4) == 0) {
    image = NULL;  // None is read here.
  } else if (strncmp(image, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) == 0) {
    image = unbundle(image);
  }
  if (!image) return runtime_finish(hipErrorNoBinaryForGpu);
  FORWARD(cuModuleLoadData((CUmodule *)module, image));
}

hipError_t hipModuleUnload(hipModule_t module) {
  FORWARD(cuModuleUnload((CUmodule)module));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname) {
  FORWARD(cuModuleGetFunction((CUfunction *)function, (CUmodule)module, kname));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *dptr, size_t *bytes, hipModule_t hmod,
                              const char *name) {
  FORWARD(cuModuleGetGlobal((CUdeviceptr *)dptr, bytes, (CUmodule)hmod, name));
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attrib, hipFunction_t hfunc) {
  VALID(attrib < HIP_FUNC_ATTRIBUTE_MAX);
  FORWARD(cuFuncGetAttribute(value, (CUfunction_attribute)attrib, (CUfunction)hfunc));
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, hipFunction_t f,
                                                              int blockSize,
                                                              size_t dynSharedMemPerBlk) {
  FORWARD(cuOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, (CUfunction)f, blockSize,
                                                      dynSharedMemPerBlk));
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize, hipFunction_t f,
                                                   size_t dynSharedMemPerBlk, int blockSizeLimit) {
  FORWARD(cuOccupancyMaxPotentialBlockSize(gridSize, blockSize, (CUfunction)f, NULL,
                                           dynSharedMemPerBlk, blockSizeLimit));
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                 unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                 unsigned blockDimZ, unsigned sharedMemBytes, hipStream_t stream,
                                 void **kernelParams, void **extra) {
  VALID(!extra);
  if (!fits_packet((dim3){gridDimX, gridDimY, gridDimZ}, (dim3){blockDimX, blockDimY, blockDimZ})) {
    return runtime_finish(hipErrorInvalidConfiguration);
  }
  FORWARD(cuLaunchKernel((CUfunction)f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY,
                         blockDimZ, sharedMemBytes, (CUstream)stream, kernelParams, NULL));
}

EXPORT hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t f, unsigned gridDimX,
                                                   unsigned gridDimY, unsigned gridDimZ,
                                                   unsigned blockDimX, unsigned blockDimY,
                                                   unsigned blockDimZ, unsigned sharedMemBytes,
                                                   hipStream_t stream, void **kernelParams) {
  FORWARD(cuLaunchCooperativeKernel((CUfunction)f, gridDimX, gridDimY, gridDimZ, blockDimX,
                                    blockDimY, blockDimZ, sharedMemBytes, (CUstream)stream,
                                    kernelParams));
}
