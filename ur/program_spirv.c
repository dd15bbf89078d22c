#include "program_spirv.h"

enum {
  MAGIC = 0x07230203,
  HEADER_WORDS = 5,
  OP_TYPE_INT = 21,
  OP_TYPE_FLOAT = 22,
  OP_SPEC_CONSTANT = 50,
  OP_FUNCTION = 54,
  OP_DECORATE = 71,
  DECORATION_SPEC_ID = 1,
};

// The first instruction before the functions that has this opcode, at least 3 words, and
// `value` as its word `position`. Null if there is none.
static const uint32_t *find(image_t image, uint32_t opcode, uint32_t position, uint32_t value) {
  const uint32_t *words = image.data;
  size_t count = image.bytes / sizeof *words;
  for (size_t at = HEADER_WORDS; at < count && (words[at] & 0xffff) != OP_FUNCTION;) {
    uint32_t length = words[at] >> 16;
    if (length == 0 || length > count - at) break;
    const uint32_t *instruction = words + at;
    at += length;
    if ((*instruction & 0xffff) != opcode || length < 3 || length <= position) continue;
    if (opcode == OP_DECORATE && instruction[2] != DECORATION_SPEC_ID) continue;
    if (instruction[position] == value) return instruction;
  }
  return NULL;
}

uint32_t spirv_constant_bytes(image_t image, uint32_t id) {
  if (image.bytes < sizeof(uint32_t) || *(const uint32_t *)image.data != MAGIC) {
    return SPIRV_UNKNOWN_BYTES;
  }
  const uint32_t *decoration = find(image, OP_DECORATE, 3, id);
  if (!decoration) return 0;
  const uint32_t *constant = find(image, OP_SPEC_CONSTANT, 2, decoration[1]);
  if (!constant) return 1;  // a Boolean, which has opcodes of its own
  const uint32_t *type = find(image, OP_TYPE_INT, 1, constant[1]);
  if (!type) type = find(image, OP_TYPE_FLOAT, 1, constant[1]);
  return type ? type[2] / 8 : SPIRV_UNKNOWN_BYTES;
}
