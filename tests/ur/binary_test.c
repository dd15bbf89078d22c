// The choice among images for several AMD architectures, over the HIP plugin.
#include <string.h>

#include "client.h"

// As the SYCL runtime shows an image.
typedef struct image_t {
  const char *data;
  size_t bytes;
} image_t;

// The simulated device is NVIDIA's, behind HIP.
TEST_CASE(binary, is_chosen_by_the_architecture_that_it_names) {
  client_t client = client_open(1);
  static const char *const texts[] = {"hipv4-amdgcn-amd-amdhsa--gfx1100",
                                      "hipv4-amdgcn-amd-amdhsa--sm_90"};
  image_t images[2];
  ur_device_binary_t binaries[2];
  for (int i = 0; i < 2; i++) {
    images[i] = (image_t){texts[i], strlen(texts[i])};
    binaries[i] = (ur_device_binary_t){.pNext = &images[i], .pDeviceTargetSpec = "amdgcn"};
  }
  uint32_t index;
  OK(urDeviceSelectBinary(client.devices[0], binaries, 2, &index));
  CHECK_EQ(index, 1);
  binaries[1].pNext = NULL;
  OK(urDeviceSelectBinary(client.devices[0], binaries, 2, &index));
  CHECK_EQ(index, 0);
  binaries[0].pDeviceTargetSpec = "nvptx64";
  FAILS(urDeviceSelectBinary(client.devices[0], binaries, 1, &index), INVALID_BINARY);
  client_close(&client);
}
