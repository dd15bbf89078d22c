#include "metadata.h"

#include <search.h>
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

typedef struct entry_t {
  tag_t tag;
  const char *symbol;  // that it is about
  const char *value;   // of TAG_GLOBAL_SYMBOL
  uint32_t numbers[3];
  char text[];  // holds both strings
} entry_t;

static int compare(const void *left_entry, const void *right_entry) {
  const entry_t *left = left_entry;
  const entry_t *right = right_entry;
  return left->tag == right->tag ? strcmp(left->symbol, right->symbol)
                                 : (int)left->tag - (int)right->tag;
}

// Null if there is none.
static const entry_t *find_entry(const metadata_t *metadata, tag_t tag, const char *symbol) {
  entry_t **node = tfind(&(entry_t){.tag = tag, .symbol = symbol}, &metadata->tree, compare);
  return node ? *node : NULL;
}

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

// Of two entries with one symbol and tag, the first stays.
static bool add_entry(metadata_t *metadata, tag_t tag, const uint32_t numbers[3],
                      const char *symbol, size_t symbol_bytes, const char *value,
                      size_t value_bytes) {
  entry_t *entry = calloc(1, sizeof *entry + symbol_bytes + 1 + value_bytes + 1);
  if (!entry) return false;
  entry->tag = tag;
  entry->symbol = memcpy(entry->text, symbol, symbol_bytes);
  entry->value = memcpy(entry->text + symbol_bytes + 1, value, value_bytes);
  memcpy(entry->numbers, numbers, sizeof entry->numbers);
  entry_t **node = tsearch(entry, &metadata->tree, compare);
  if (!node || *node != entry) free(entry);
  metadata->has_globals |= tag == TAG_GLOBAL_SYMBOL;
  return node != NULL;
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

typedef struct merge_t {
  metadata_t *into;
  bool has_failed;
} merge_t;

static void merge_node(const void *node, VISIT visit, void *context) {
  const entry_t *entry = *(const entry_t *const *)node;
  merge_t *merge = context;
  if (visit != postorder && visit != leaf) return;
  merge->has_failed |= !add_entry(merge->into, entry->tag, entry->numbers, entry->symbol,
                                  strlen(entry->symbol), entry->value, strlen(entry->value));
}

bool metadata_merge(metadata_t *metadata, const metadata_t *other) {
  merge_t merge = {metadata, false};
  twalk_r(other->tree, merge_node, &merge);
  return !merge.has_failed;
}

void metadata_free(metadata_t *metadata) {
  tdestroy(metadata->tree, free);
  *metadata = (metadata_t){0};
}

static void copy_numbers(const metadata_t *metadata, tag_t tag, const char *kernel,
                         uint32_t *numbers, size_t count) {
  const entry_t *entry = find_entry(metadata, tag, kernel);
  if (entry) memcpy(numbers, entry->numbers, count * sizeof *numbers);
}

group_limits_t metadata_group_limits(const metadata_t *metadata, const char *kernel) {
  group_limits_t limits = {0};
  copy_numbers(metadata, TAG_REQUIRED_SIZE, kernel, limits.required_size, 3);
  copy_numbers(metadata, TAG_MAX_SIZE, kernel, limits.max_size, 3);
  copy_numbers(metadata, TAG_MAX_LINEAR_SIZE, kernel, &limits.max_linear_size, 1);
  copy_numbers(metadata, TAG_REQUIRED_SUB_GROUP_SIZE, kernel, &limits.required_sub_group_size, 1);
  return limits;
}

bool metadata_has_global(const metadata_t *metadata, const char *id) {
  return find_entry(metadata, TAG_GLOBAL_SYMBOL, id);
}

const char *metadata_global_symbol(const metadata_t *metadata, const char *id) {
  const entry_t *entry = find_entry(metadata, TAG_GLOBAL_SYMBOL, id);
  return entry ? entry->value : id;
}

bool metadata_is_scattered(const metadata_t *metadata, const char *id) {
  return find_entry(metadata, TAG_SCATTERED, id);
}
