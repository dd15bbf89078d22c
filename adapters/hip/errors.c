// What the runtime's results mean, which depends on its release.
#include "stream/driver.h"

int vendor_version;

tac_status_t vendor_status(hipError_t result) {
  switch (result) {
  case hipErrorOutOfMemory:
    return TAC_ERROR_OUT_OF_DEVICE_MEMORY;
  case hipErrorInvalidImage:
  case hipErrorInvalidKernelFile:
  case hipErrorNoBinaryForGpu:
    return TAC_ERROR_INVALID_IMAGE;
  case hipErrorSharedObjectInitFailed:
  case hipErrorSharedObjectSymbolNotFound:
    return TAC_ERROR_BUILD_FAILED;
  case hipErrorInvalidConfiguration:
  case hipErrorLaunchOutOfResources:
  case hipErrorCooperativeLaunchTooLarge:
    return TAC_ERROR_INVALID_LAUNCH;
  case hipErrorNotSupported:
  case hipErrorPeerAccessUnsupported:
    return TAC_ERROR_UNSUPPORTED;
  case hipErrorDeinitialized:
  case hipErrorECCNotCorrectable:
  case hipErrorIllegalAddress:
  case hipErrorLaunchTimeOut:
  case hipErrorAssert:
  case hipErrorLaunchFailure:
    return TAC_ERROR_DEVICE_LOST;
  default:
    return TAC_ERROR_DRIVER;
  }
}

void vendor_explain(hipError_t result, const char **out_name, const char **out_meaning) {
  *out_name = driver.error_name(result);
  *out_meaning = driver.error_meaning(result);
}

// 7 does not count a pending query as an error, and keeps the caller's across it.
void vendor_forget(hipError_t result) {
  if (result != hipErrorNotReady || vendor_version < 70000000) (void)driver.take_last_error();
}
