// Any bytes give either a format that the device takes and a sound copy, or a message.
#include <stdlib.h>
#include <string.h>

#include "expect.h"
#include "format/image.h"

static void check_copy(const uint8_t *data, size_t size, tac_image_format_t format,
                       uint32_t accepted) {
  size_t bytes = 0;
  char *copy = image_copy(data, size, format, &bytes);
  expect(copy && copy[bytes] == '\0');
  if (format & (TAC_IMAGE_PTX | TAC_IMAGE_OPENCL_C)) {
    expect(strlen(copy) == bytes && !strchr(copy, '\r') && copy[bytes - 1] == '\n');
    expect(strncmp(copy, "\xEF\xBB\xBF", 3) != 0);
  } else {
    expect(bytes == size && memcmp(copy, data, size) == 0);
    tac_image_format_t again = TAC_IMAGE_DETECT;
    expect(image_identify(copy, bytes, TAC_IMAGE_DETECT, accepted, &again) == TAC_OK);
    expect(again == format);
  }
  free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const uint32_t devices[] = {
      TAC_IMAGE_PTX | TAC_IMAGE_CUBIN | TAC_IMAGE_FATBIN,
      TAC_IMAGE_AMD_CODE_OBJECT | TAC_IMAGE_AMD_BUNDLE,
      TAC_IMAGE_OPENCL_C | TAC_IMAGE_SPIRV | TAC_IMAGE_NATIVE,
      TAC_IMAGE_HOST_OBJECT,
  };
  for (size_t i = 0; i < sizeof devices / sizeof *devices; i++) {
    tac_image_format_t format = TAC_IMAGE_DETECT;
    tac_status_t status = image_identify(data, size, TAC_IMAGE_DETECT, devices[i], &format);
    if (status == TAC_OK) {
      expect((format & devices[i]) != 0);
      check_copy(data, size, format, devices[i]);
    } else {
      expect(status == TAC_ERROR_INVALID_IMAGE && strstr(tac_error_message(), "program image"));
    }
  }
  return 0;
}
