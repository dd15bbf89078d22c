// CUPTI and the CUDA driver, opened at run time.
#ifndef TACTUS_TOOLS_CUPTI_LIBRARY_H_
#define TACTUS_TOOLS_CUPTI_LIBRARY_H_

#include <cuda.h>
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>

#include "symbols.h"

// Exported by CUPTI 12.9 to 13.4 at least, though no header has it. Records then keep the GPU's own
// nanoseconds. CUPTI's conversion of them drifts by tens of microseconds, and jumps every 4 s.
CUptiResult cuptiActivityEnableRawTimestamps(uint8_t enable);

#define CUPTI_SYMBOLS(X)              \
  X(cuptiActivityEnable)              \
  X(cuptiActivityEnableRawTimestamps) \
  X(cuptiActivityFlushAll)            \
  X(cuptiActivityGetNextRecord)       \
  X(cuptiActivityRegisterCallbacks)   \
  X(cuptiActivitySetAttribute)        \
  X(cuptiEnableCallback)              \
  X(cuptiGetCallbackName)             \
  X(cuptiGetDeviceId)                 \
  X(cuptiGetResultString)             \
  X(cuptiSubscribe)                   \
  X(cuptiUnsubscribe)

#define CUDA_SYMBOLS(X)         \
  X(cuCtxPopCurrent)            \
  X(cuCtxPushCurrent)           \
  X(cuMemAlloc)                 \
  X(cuMemcpyHtoDAsync)          \
  X(cuStreamCreateWithPriority) \
  X(cuStreamQuery)              \
  X(cuThreadExchangeStreamCaptureMode)

typedef struct {
  CUPTI_SYMBOLS(SYMBOL_FIELD)
  CUDA_SYMBOLS(SYMBOL_FIELD)
} library_t;

extern library_t library;

// Returns NULL, or why not. Call it once.
const char *library_open(void);

// NULL for success; otherwise why there are no exact times. One thread at a time may call it.
const char *library_explain(const char *call, CUptiResult result);

#endif  // TACTUS_TOOLS_CUPTI_LIBRARY_H_
