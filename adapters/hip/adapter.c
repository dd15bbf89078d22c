// The HIP adapter: the stream adapter on AMD's runtime.
#include <stdio.h>
#include <string.h>

#include "stream/slots.h"

// An image is finished code, so there are no options to take and no log to give.
static tac_status_t load(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                         tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t parts = {
      .device = device, .image = desc->image, .image_bytes = desc->image_bytes};
  // Before 6.2 the runtime takes this for an ELF file, and reads wherever its bytes point.
  if (vendor_version < 60200000 && strncmp(desc->image, "CCOB", 4) == 0) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_IMAGE,
                        "the bundle is compressed, and HIP %s cannot read that; 6.2 can",
                        device->driver_version);
  }
  const hipError_t result = driver.module_load(&parts.module, desc->image);
  if (result == hipSuccess) return program_create(&parts, out_desc);
  // The runtime's codes do not tell that the image is for another processor, the usual cause.
  char hint[sizeof device->architecture + 32];
  snprintf(hint, sizeof hint, "the device is a %s", device->architecture);
  return program_fail(result, &driver.module_load, hint);
}

static tac_status_t build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                          tac_adapter_program_desc_t *out_desc) {
  RETURN_ON_DEVICE(device, load(device, desc, out_desc));
}

const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *loader) {
  static const tac_adapter_t table = {STREAM_SLOTS, .program_build = build};
  return adapter_accept(loader, &table);
}
