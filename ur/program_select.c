// The choice among a program's images for several kinds of device.
#include <stdio.h>
#include <string.h>

#include "device.h"
#include "program.h"
#include "report.h"

#define INTEL_VENDOR_ID 0x8086

// The target of images compiled ahead of time for the device, or null.
static const char *native_target(ur_device_handle_t device) {
  if (backend.binary_target) return backend.binary_target;
  if (device->info.type == TAC_DEVICE_FPGA) return UR_DEVICE_BINARY_TARGET_SPIRV64_FPGA;
  if (device->info.vendor_id != INTEL_VENDOR_ID || !device_takes(device, TAC_IMAGE_SPIRV)) {
    return NULL;
  }
  return device->info.type == TAC_DEVICE_CPU ? UR_DEVICE_BINARY_TARGET_SPIRV64_X86_64
                                             : UR_DEVICE_BINARY_TARGET_SPIRV64_GEN;
}

// The SYCL runtime may point `pNext` at the image's address and length, and then leaves `stype`
// unset. AMD's bundles name their targets as in "amdgcn-amd-amdhsa--gfx90a".
static bool names_architecture(const ur_device_binary_t *binary, ur_device_handle_t device) {
  const image_t *image = binary->pNext;
  if (!backend.shows_candidate_images || !image ||
      binary->stype == UR_STRUCTURE_TYPE_DEVICE_BINARY) {
    return false;
  }
  char target[64];
  snprintf(target, sizeof target, "amdhsa--%s", device->info.architecture);
  return memmem(image->data, image->bytes, target, strlen(target));
}

ur_result_t urDeviceSelectBinary(ur_device_handle_t device, const ur_device_binary_t *binaries,
                                 uint32_t count, uint32_t *out_index) {
  for (uint32_t i = 0; i < count; i++) {
    if (!names_architecture(&binaries[i], device)) continue;
    *out_index = i;
    return UR_RESULT_SUCCESS;
  }
  const char *preferred[] = {native_target(device), device_takes(device, TAC_IMAGE_SPIRV)
                                                        ? UR_DEVICE_BINARY_TARGET_SPIRV64
                                                        : NULL};
  for (size_t rank = 0; rank < COUNT_OF(preferred); rank++) {
    for (uint32_t i = 0; preferred[rank] && i < count; i++) {
      if (strcmp(binaries[i].pDeviceTargetSpec, preferred[rank]) != 0) continue;
      *out_index = i;
      return UR_RESULT_SUCCESS;
    }
  }
  return FAIL(INVALID_BINARY, "none of %u images is for %s", count, device->info.id);
}
