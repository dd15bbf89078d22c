// Any metadata is refused or read within its bounds, and reads the same after a merge.
// An input is a series of entries: name, NUL, type, size, then that many bytes.
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "expect.h"
#include "ur/metadata.h"

// Gives the bytes that the entry took. Name and value get blocks of their own, for ASan's sake.
static size_t add_entry(metadata_t *metadata, const uint8_t *data, size_t size) {
  size_t header = strnlen((const char *)data, size) + 3;
  if (header > size) return size;
  char *name = strdup((const char *)data);
  ur_program_metadata_t item = {
      .pName = name, .type = data[header - 2] % 5, .size = MIN(data[header - 1], size - header)};
  void *value = malloc(item.size);
  memcpy(value, data + header, item.size);
  if (item.type == UR_PROGRAM_METADATA_TYPE_UINT32 ||
      item.type == UR_PROGRAM_METADATA_TYPE_UINT64) {
    memcpy(&item.value, value, MIN(item.size, sizeof item.value));
  } else {
    item.value.pData = value;
  }
  ur_result_t result = metadata_add(metadata, &item);
  expect(result == UR_RESULT_SUCCESS || result == UR_RESULT_ERROR_INVALID_VALUE);
  free(value);
  free(name);
  return header + item.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  metadata_t copies[3] = {0};
  for (size_t used = 0; used < size;) used += add_entry(&copies[0], data + used, size - used);
  expect(metadata_merge(&copies[1], &copies[0]) && metadata_merge(&copies[2], &copies[1]));
  group_limits_t limits = metadata_group_limits(&copies[0], "k");
  group_limits_t merged = metadata_group_limits(&copies[2], "k");
  expect(memcmp(&limits, &merged, sizeof limits) == 0);
  expect(!limits.required_size[0] == !limits.required_size[2]);
  expect(strcmp(metadata_global_symbol(&copies[0], "k"), metadata_global_symbol(&copies[2], "k")) ==
         0);
  for (size_t i = 0; i < COUNT_OF(copies); i++) metadata_free(&copies[i]);
  return 0;
}
