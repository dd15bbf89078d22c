// Which images the adapter takes to be silent, and so spares the search for printed output.
#include "adapters/cuda/image.h"

#include <string.h>

#include "harness.h"

enum { PTX = 1, CUBIN = 2 };

// As NVIDIA's fatbinary writes them.
typedef struct {
  uint16_t kind, version;
  uint32_t header_bytes;
  uint64_t payload_bytes;
  uint32_t unused[3], capability, more[8];
  char payload[16];
} entry_t;

static entry_t entry_of(uint16_t kind, uint32_t capability, const char *payload) {
  entry_t entry = {kind, 0x101, offsetof(entry_t, payload), sizeof entry.payload, {0}, capability,
                   {0},  ""};
  memcpy(entry.payload, payload, strlen(payload));
  return entry;
}

static bool is_silent_on_90(entry_t first, entry_t second) {
  const struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t payload_bytes;
    entry_t entries[2];
  } image = {0xBA55ED50, 1, 16, 2 * sizeof first, {first, second}};
  return image_is_silent(&image, sizeof image, TAC_IMAGE_FATBIN, 90);
}

TEST_CASE(images, a_fatbin_is_silent_only_by_a_plain_cubin_for_the_device) {
  const entry_t compressed_ptx = entry_of(PTX, 90, "\x28\xB5\x2F\xFD");
  const entry_t silent = entry_of(CUBIN, 90, "\177ELF");
  CHECK(is_silent_on_90(silent, compressed_ptx));
  CHECK(is_silent_on_90(entry_of(CUBIN, 80, "\177ELF vprintf"), silent));
  CHECK(!is_silent_on_90(silent, entry_of(CUBIN, 90, "\177ELF vprintf")));
  CHECK(!is_silent_on_90(entry_of(CUBIN, 80, "\177ELF"), compressed_ptx));
  CHECK(!is_silent_on_90(entry_of(CUBIN, 90, "\xA2\177ELF"), compressed_ptx));
}
