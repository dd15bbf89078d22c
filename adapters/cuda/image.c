#include "image.h"

#include <elf.h>
#include <string.h>

typedef struct {
  uint32_t magic;
  uint16_t version, header_bytes;
  uint64_t payload_bytes;
} fatbin_header_t;

typedef struct {
  uint16_t kind, version;
  uint32_t header_bytes;
  uint64_t payload_bytes;
  uint32_t unused[3];
  uint32_t capability;
} fatbin_entry_t;

// PTX and a cubin name the functions that they call.
static bool names_printf(const void *code, size_t bytes) {
  static const char function[] = "vprintf";
  return memmem(code, bytes, function, sizeof function - 1);
}

// Entries may be compressed. But a cubin for this very device is what the driver takes, and mostly
// is not.
static bool fatbin_is_silent(const char *image, uint32_t capability) {
  fatbin_header_t header;
  memcpy(&header, image, sizeof header);
  const char *end = image + header.header_bytes + header.payload_bytes;
  bool has_cubin = false;
  fatbin_entry_t entry;
  for (const char *at = image + header.header_bytes; (size_t)(end - at) >= sizeof entry;
       at += entry.header_bytes + entry.payload_bytes) {
    enum { KIND_CUBIN = 2 };
    memcpy(&entry, at, sizeof entry);
    if (entry.kind != KIND_CUBIN || entry.capability != capability) continue;
    const char *code = at + entry.header_bytes;
    const bool is_plain = entry.payload_bytes >= SELFMAG && memcmp(code, ELFMAG, SELFMAG) == 0;
    if (!is_plain || names_printf(code, entry.payload_bytes)) return false;
    has_cubin = true;
  }
  return has_cubin;
}

bool image_is_silent(const void *image, size_t bytes, tac_image_format_t format,
                     uint32_t capability) {
  return format == TAC_IMAGE_FATBIN ? fatbin_is_silent(image, capability)
                                    : !names_printf(image, bytes);
}
