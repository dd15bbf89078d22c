#include "base/sized.h"

#include <stdlib.h>
#include <string.h>

// No struct will grow to this, so a larger size was never set.
enum { MAX_STRUCT_BYTES = 4096 };

tac_status_t struct_check_size(size_t size, sizes_t sizes, const char *name) {
  if (size >= sizes.first && size <= MAX_STRUCT_BYTES) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT,
              "%s has a struct_size or stride of %zu; set it to the struct's size, %u", name, size,
              sizes.known);
}

tac_status_t struct_check_unset(uint32_t field, const char *name) {
  if (field == 0) return TAC_OK;
  return FAIL(TAC_ERROR_UNSUPPORTED, "%s sets a field that Tactus %d.%d is too old to know", name,
              TAC_VERSION_MAJOR, TAC_VERSION_MINOR);
}

void struct_fit(void *copy, size_t size, const void *value, size_t known) {
  memcpy(copy, value, MIN(size, known));
  if (size > known) memset((char *)copy + known, 0, size - known);
}

tac_status_t struct_adapt(void *copy, const void *input, size_t size, sizes_t sizes,
                          const char *name) {
  TRY(struct_check_size(size, sizes, name));
  for (size_t i = sizes.known; i < size; i++) {
    TRY(struct_check_unset(((const unsigned char *)input)[i], name));
  }
  struct_fit(copy, sizes.known, input, size);
  return TAC_OK;
}

static uint32_t size_of(const void *sized) {
  return *(const uint32_t *)sized;
}

void struct_write(void *output, const void *value, size_t known) {
  size_t skip = sizeof(uint32_t);
  struct_fit((char *)output + skip, size_of(output) - skip, (const char *)value + skip,
             known - skip);
}

void struct_read(void *copy, size_t known, const void *source) {
  struct_fit(copy, known, source, size_of(source));
}

tac_status_t struct_pack(const void *items, size_t count, size_t stride, sizes_t sizes,
                         const char *name, void **out_packed) {
  char *packed = *out_packed = malloc(MAX(count, 1) * sizes.known);
  if (!packed) return OUT_OF_MEMORY(name);
  for (size_t i = 0; i < count; i++) {
    const char *item = (const char *)items + i * stride;
    TRY(struct_adapt(packed + i * sizes.known, item, stride, sizes, name));
  }
  return TAC_OK;
}
