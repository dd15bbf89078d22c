#include "metadata.h"

#include <stdlib.h>
#include <string.h>

// A byte array starts with its length in bits, and its `size` counts that too.
#define ARRAY_HEADER_BYTES sizeof(uint64_t)

typedef enum tag_t {
  TAG_REQUIRED_SIZE,
  TAG_MAX_SIZE,
  TAG_MAX_LINEAR_SIZE,
  TAG_REQUIRED_SUB_GROUP_SIZE,
  TAG_GLOBAL_SYMBOL,
  TAG_COUNT,
  TAG_SCATTERED,  // the plugin's own
} tag_t;

static const char *const tag_names[TAG_COUNT] = {"reqd_work_group_size", "max_work_group_size",
                                                 "max_linear_work_group_size",
                                                 "reqd_sub_group_size", "global_id_mapping"};

struct metadata_entry_t {
  metadata_entry_t *next;
  size_t bytes;  // of all of it
  tag_t tag;
  uint32_t numbers[3];
  char text[];  // the symbol that it is about, then the value of TAG_GLOBAL_SYMBOL; each with a NUL
};

// The bytes of an array or string. False if the item is neither, or cut off.
static bool read_bytes(const ur_program_metadata_t *item, const char **out_data,
                       size_t *out_bytes) {
  size_t header = item->type == UR_PROGRAM_METADATA_TYPE_BYTE_ARRAY ? ARRAY_HEADER_BYTES : 0;
  if (!header && item->type != UR_PROGRAM_METADATA_TYPE_STRING) return false;
  if (!item->value.pData || item->size <= header) return false;
  *out_data = (const char *)item->value.pData + header;
  *out_bytes = item->size - header;
  return true;
}

static bool read_sizes(const ur_program_metadata_t *item, uint32_t out_sizes[3]) {
  const char *data;
  size_t bytes;
  if (!read_bytes(item, &data, &bytes)) return false;
  if (bytes % sizeof(uint32_t) || bytes > sizeof(uint32_t[3])) return false;
  out_sizes[1] = out_sizes[2] = 1;
  memcpy(out_sizes, data, bytes);
  return out_sizes[0] && out_sizes[1] && out_sizes[2];
}

// A limit that 32 bits cannot hold limits nothing, and becomes the largest that they can.
static bool read_number(const ur_program_metadata_t *item, uint32_t *out_number) {
  uint64_t number;
  const char *data;
  size_t bytes;
  if (item->type == UR_PROGRAM_METADATA_TYPE_UINT32) {
    number = item->value.data32;
  } else if (item->type == UR_PROGRAM_METADATA_TYPE_UINT64) {
    number = item->value.data64;
  } else if (read_bytes(item, &data, &bytes) && bytes == sizeof number) {
    memcpy(&number, data, bytes);
  } else {
    return false;
  }
  *out_number = number > UINT32_MAX ? UINT32_MAX : (uint32_t)number;
  return true;
}

static bool add_entry(metadata_t *metadata, tag_t tag, const uint32_t numbers[3],
                      const char *symbol, size_t symbol_bytes, const char *value,
                      size_t value_bytes) {
  size_t bytes = sizeof(metadata_entry_t) + symbol_bytes + 1 + value_bytes + 1;
  metadata_entry_t *entry = calloc(1, bytes);
  if (!entry) return false;
  entry->next = metadata->entries;
  entry->bytes = bytes;
  entry->tag = tag;
  memcpy(entry->numbers, numbers, sizeof entry->numbers);
  memcpy(entry->text, symbol, symbol_bytes);
  memcpy(entry->text + symbol_bytes + 1, value, value_bytes);
  metadata->entries = entry;
  return true;
}

ur_result_t metadata_add(metadata_t *metadata, const ur_program_metadata_t *item) {
  if (!item->pName) return UR_RESULT_ERROR_INVALID_VALUE;
  const char *separator = strrchr(item->pName, '@');
  if (!separator) return UR_RESULT_SUCCESS;
  tag_t tag = 0;
  while (tag < TAG_COUNT && strcmp(separator + 1, tag_names[tag]) != 0) tag++;
  if (tag == TAG_COUNT) return UR_RESULT_SUCCESS;

  uint32_t numbers[3] = {0};
  const char *value = "";
  size_t value_bytes = 0;
  bool valid = tag == TAG_GLOBAL_SYMBOL ? read_bytes(item, &value, &value_bytes)
               : tag == TAG_REQUIRED_SIZE || tag == TAG_MAX_SIZE ? read_sizes(item, numbers)
                                                                 : read_number(item, numbers);
  if (!valid) return UR_RESULT_ERROR_INVALID_VALUE;

  bool is_added = add_entry(metadata, tag, numbers, item->pName, (size_t)(separator - item->pName),
                            value, strnlen(value, value_bytes));
  return is_added ? UR_RESULT_SUCCESS : UR_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

bool metadata_mark_scattered(metadata_t *metadata, const char *id) {
  return add_entry(metadata, TAG_SCATTERED, (uint32_t[3]){0}, id, strlen(id), "", 0);
}

bool metadata_merge(metadata_t *metadata, const metadata_t *other) {
  for (const metadata_entry_t *entry = other->entries; entry; entry = entry->next) {
    metadata_entry_t *copy = malloc(entry->bytes);
    if (!copy) return false;
    memcpy(copy, entry, entry->bytes);
    copy->next = metadata->entries;
    metadata->entries = copy;
  }
  return true;
}

void metadata_free(metadata_t *metadata) {
  while (metadata->entries) {
    metadata_entry_t *entry = metadata->entries;
    metadata->entries = entry->next;
    free(entry);
  }
}

group_limits_t metadata_group_limits(const metadata_t *metadata, const char *kernel) {
  group_limits_t limits = {0};
  for (const metadata_entry_t *entry = metadata->entries; entry; entry = entry->next) {
    if (strcmp(entry->text, kernel) != 0) continue;
    if (entry->tag == TAG_REQUIRED_SIZE) {
      memcpy(limits.required_size, entry->numbers, sizeof entry->numbers);
    }
    if (entry->tag == TAG_MAX_SIZE) memcpy(limits.max_size, entry->numbers, sizeof entry->numbers);
    if (entry->tag == TAG_MAX_LINEAR_SIZE) limits.max_linear_size = entry->numbers[0];
    if (entry->tag == TAG_REQUIRED_SUB_GROUP_SIZE)
      limits.required_sub_group_size = entry->numbers[0];
  }
  return limits;
}

// Null if there is none. A null `symbol` stands for any.
static const metadata_entry_t *find_entry(const metadata_t *metadata, tag_t tag,
                                          const char *symbol) {
  const metadata_entry_t *entry = metadata->entries;
  while (entry && (entry->tag != tag || (symbol && strcmp(entry->text, symbol) != 0))) {
    entry = entry->next;
  }
  return entry;
}

const char *metadata_global_symbol(const metadata_t *metadata, const char *id) {
  const metadata_entry_t *entry = find_entry(metadata, TAG_GLOBAL_SYMBOL, id);
  return entry ? entry->text + strlen(entry->text) + 1 : id;
}

bool metadata_has_globals(const metadata_t *metadata) {
  return find_entry(metadata, TAG_GLOBAL_SYMBOL, NULL);
}

bool metadata_is_scattered(const metadata_t *metadata, const char *id) {
  return find_entry(metadata, TAG_SCATTERED, id);
}
