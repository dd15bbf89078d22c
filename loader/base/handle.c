#include "base/handle.h"

#include <stdlib.h>
#include <string.h>

// No struct will grow to this, so a larger size was never set.
enum { MAX_STRUCT_BYTES = 4096 };

static const char *kind_name(handle_kind_t kind) {
  static const char *const names[] = {"a device", "a program",        "a kernel", "a queue",
                                      "an event", "a recorded event", "a graph",  "an observer"};
  if (kind < HANDLE_DEVICE || kind > HANDLE_OBSERVER) return "a released or foreign object";
  return names[kind - HANDLE_DEVICE];
}

tac_status_t handle_refuse(const void *object, handle_kind_t kind) {
  TRY(process_check());
  if (kind == HANDLE_EVENT && handle_is(object, HANDLE_NODE)) {
    return FAIL(TAC_ERROR_INVALID_STATE,
                "a recorded event names a node of its graph and never completes; "
                "use the event of a replay");
  }
  return FAIL(TAC_ERROR_INVALID_HANDLE, "expected %s handle, but got %s", kind_name(kind),
              object ? kind_name(*(const handle_kind_t *)object) : "null");
}

tac_status_t handle_retain(void *object, handle_kind_t kind) {
  TRY(handle_check(object, kind));
  handle_ref(object, REF_USER);
  return TAC_OK;
}

tac_status_t handle_check_release(void *object, handle_kind_t kind) {
  TRY(handle_check(object, kind));
  if (handle_has_user(object)) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_HANDLE, "%s was released more often than it was retained",
              kind_name(kind));
}

tac_status_t struct_check_size(const void *input, size_t size, size_t known, const char *name) {
  if (size < known || size > MAX_STRUCT_BYTES) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                "%s has a struct_size or stride of %zu; set it to the struct's size, %zu", name,
                size, known);
  }
  for (size_t i = known; input && i < size; i++) {
    TRY(struct_check_unset(((const unsigned char *)input)[i], name));
  }
  return TAC_OK;
}

tac_status_t struct_check_unset(uint32_t field, const char *name) {
  if (field == 0) return TAC_OK;
  return FAIL(TAC_ERROR_UNSUPPORTED, "%s sets a field that Tactus %s is too old to know", name,
              tac_version());
}

static uint32_t size_of(const void *sized) {
  return *(const uint32_t *)sized;
}

void struct_write(void *output, const void *value, size_t known) {
  size_t skip = sizeof(uint32_t);
  memcpy((char *)output + skip, (const char *)value + skip, known - skip);
  memset((char *)output + known, 0, size_of(output) - known);
}

void struct_read(void *copy, size_t known, const void *source) {
  memset(copy, 0, known);
  memcpy(copy, source, MIN(known, size_of(source)));
}

tac_status_t struct_pack(const void *items, size_t count, size_t stride, size_t known,
                         const char *name, void **out_packed) {
  const char *bytes = items;
  for (size_t i = 0; i < count; i++)
    TRY(struct_check_size(bytes + i * stride, stride, known, name));
  char *packed = malloc(MAX(count, 1) * known);
  if (!packed) return OUT_OF_MEMORY(name);
  for (size_t i = 0; i < count; i++) memcpy(packed + i * known, bytes + i * stride, known);
  *out_packed = packed;
  return TAC_OK;
}
