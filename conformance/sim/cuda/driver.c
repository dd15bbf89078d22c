// Initialisation and error names.
#include "driver.h"

#include <stdlib.h>

typedef enum driver_state { UNINITIALISED, RUNNING, SHUT_DOWN, FORKED } driver_state;

static _Atomic driver_state state;

static CUresult check_needs(call_needs needs) {
  const driver_state now = state;
  if (now == SHUT_DOWN) return CUDA_ERROR_DEINITIALIZED;
  if (now != RUNNING) {
    sim_misuse(now == FORKED ? "called in a forked child" : "called before cuInit");
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  if (needs == NEEDS_INIT) return CUDA_SUCCESS;
  if (!context_current()) {
    sim_misuse("the thread has no current context");
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  return context_check(context_current());
}

CUresult call_begin(sim_function *function, call_needs needs) {
  const int fault = sim_call_begin(function);
  if (fault) return fault == SIM_FAULT_DEFAULT ? CUDA_ERROR_OPERATING_SYSTEM : (CUresult)fault;
  return needs == NEEDS_NOTHING ? CUDA_SUCCESS : check_needs(needs);
}

static void shut_down(void) {
  state = SHUT_DOWN;
}

static void mark_forked(void) {
  state = FORKED;
}

// Like the real driver, this one is gone before exit handlers that were registered earlier run.
static void start(void) {
  if (atexit(shut_down) != 0 || pthread_atfork(NULL, NULL, mark_forked) != 0) abort();
  state = RUNNING;
  tool_inject();
}

CUresult cuInit(unsigned Flags) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  BEGIN(NEEDS_NOTHING);
  VALID(Flags == 0);
  pthread_once(&once, start);
  return check_needs(NEEDS_INIT);
}

CUresult cuDriverGetVersion(int *driverVersion) {
  BEGIN(NEEDS_NOTHING);
  VALID(driverVersion);
  const char *wanted = getenv("TACTUS_SIM_CUDA_VERSION");
  *driverVersion = wanted ? (int)strtol(wanted, NULL, 10) : CUDA_VERSION;
  return CUDA_SUCCESS;
}

#define ERRORS(X)                                                                           \
  X(CUDA_SUCCESS, "no error")                                                               \
  X(CUDA_ERROR_INVALID_VALUE, "a value is not valid")                                       \
  X(CUDA_ERROR_OUT_OF_MEMORY, "out of memory")                                              \
  X(CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialised")                            \
  X(CUDA_ERROR_DEINITIALIZED, "the driver has shut down")                                   \
  X(CUDA_ERROR_NO_DEVICE, "there is no device")                                             \
  X(CUDA_ERROR_INVALID_DEVICE, "no such device")                                            \
  X(CUDA_ERROR_INVALID_IMAGE, "the image is not valid")                                     \
  X(CUDA_ERROR_INVALID_CONTEXT, "the context is not valid")                                 \
  X(CUDA_ERROR_NO_BINARY_FOR_GPU, "the image has no code for the device")                   \
  X(CUDA_ERROR_INVALID_PTX, "the PTX did not compile")                                      \
  X(CUDA_ERROR_OPERATING_SYSTEM, "a system call failed")                                    \
  X(CUDA_ERROR_INVALID_HANDLE, "a handle is not valid")                                     \
  X(CUDA_ERROR_NOT_FOUND, "no symbol has that name")                                        \
  X(CUDA_ERROR_NOT_READY, "the work is not complete")                                       \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel used an illegal address")                         \
  X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the launch needs too much")                        \
  X(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "peer access is already enabled")               \
  X(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, "peer access is not enabled")                       \
  X(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was destroyed")                           \
  X(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed")                                            \
  X(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "too many cooperative blocks")                 \
  X(CUDA_ERROR_NOT_PERMITTED, "not permitted")                                              \
  X(CUDA_ERROR_NOT_SUPPORTED, "not supported")                                              \
  X(CUDA_ERROR_ILLEGAL_STATE, "the object is not in a state for that")                      \
  X(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not permitted during a capture")                \
  X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an error has spoiled the capture")              \
  X(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a dependency would leave the capture")            \
  X(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the default stream would wait for a captured one") \
  X(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture")                  \
  X(CUDA_ERROR_UNKNOWN, "unknown error")

static CUresult describe(CUresult error, bool by_name, const char **out_text) {
  VALID(out_text);
  switch (error) {
#define DESCRIBE(code, text)              \
  case code:                              \
    *out_text = by_name ? #code : (text); \
    return CUDA_SUCCESS;
    ERRORS(DESCRIBE)
#undef DESCRIBE
  default:
    *out_text = NULL;
    return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
  BEGIN(NEEDS_NOTHING);
  return describe(error, true, pStr);
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  BEGIN(NEEDS_NOTHING);
  return describe(error, false, pStr);
}
