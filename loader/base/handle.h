// What every public object starts with, and the checks of what callers pass in.
#ifndef TACTUS_LOADER_BASE_HANDLE_H_
#define TACTUS_LOADER_BASE_HANDLE_H_

#include <stdatomic.h>

#include "base/error.h"
#include "base/process.h"

// The first word of an object. Unlikely values, so that other memory is rarely taken for one.
typedef enum {
  HANDLE_RELEASED = 0,
  HANDLE_DEVICE = 0x7AC70001,
  HANDLE_PROGRAM,
  HANDLE_KERNEL,
  HANDLE_QUEUE,
  HANDLE_EVENT,
  HANDLE_NODE,  // A recorded event.
  HANDLE_GRAPH,
  HANDLE_OBSERVER,
} handle_kind_t;

// One word counts the caller's references and the loader's own. The object is freed when both are
// gone, but some objects must act as soon as the caller's are.
#define REF_INTERNAL 1ULL
#define REF_USER (1ULL << 32)

typedef struct {
  handle_kind_t kind;
  _Atomic uint64_t refs;
} handle_t;

static inline void handle_init(handle_t *handle, handle_kind_t kind, uint64_t refs) {
  handle->kind = kind;
  atomic_store_explicit(&handle->refs, refs, memory_order_relaxed);
}

static inline void handle_ref(handle_t *handle, uint64_t ref) {
  atomic_fetch_add_explicit(&handle->refs, ref, memory_order_relaxed);
}

// True if that was the last reference of either sort.
static inline bool handle_unref(handle_t *handle, uint64_t ref) {
  return atomic_fetch_sub_explicit(&handle->refs, ref, memory_order_acq_rel) == ref;
}

// Trades a caller's reference for an internal one. True if it was the caller's last.
static inline bool handle_trade_user_ref(handle_t *handle) {
  return atomic_fetch_sub(&handle->refs, REF_USER - REF_INTERNAL) / REF_USER == 1;
}

static inline bool handle_has_user(handle_t *handle) {
  return atomic_load_explicit(&handle->refs, memory_order_relaxed) >= REF_USER;
}

static inline bool handle_is(const void *object, handle_kind_t kind) {
  return object && *(const handle_kind_t *)object == kind;
}

__attribute__((cold, noinline)) tac_status_t handle_refuse(const void *object, handle_kind_t kind);

// Also refuses a forked child, so every call that takes a handle does.
static inline tac_status_t handle_check(const void *object, handle_kind_t kind) {
  if (handle_is(object, kind) && !process_forked) return TAC_OK;
  tac_status_t status = handle_refuse(object, kind);
  if (status == TAC_OK) __builtin_unreachable();
  return status;
}

// The whole of tac_<object>_retain.
tac_status_t handle_retain(void *object, handle_kind_t kind);

// handle_check, and that the caller still has a reference to give back.
tac_status_t handle_check_release(void *object, handle_kind_t kind);

#define CHECK_POINTER(pointer) \
  TRY((pointer) ? TAC_OK : FAIL(TAC_ERROR_INVALID_ARGUMENT, "%s is null", #pointer))

// Checks the size that a caller gave for a struct, or for the items of an array, of which this
// library knows `known` bytes. With `input`, also that the bytes past those are zero. It
// refuses a shorter one, so a struct that grows must first pass its size in release 1.0 here.
OUT_OF_LINE tac_status_t struct_check_size(const void *input, size_t size, size_t known,
                                           const char *name);

// Refuses a value in a field that has no meaning yet, so that a later release can give it one.
tac_status_t struct_check_unset(uint32_t field, const char *name);

#define CHECK_INPUT(input)                                                          \
  do {                                                                              \
    CHECK_POINTER(input);                                                           \
    if (UNLIKELY((input)->struct_size != sizeof *(input))) {                        \
      TRY(struct_check_size(input, (input)->struct_size, sizeof *(input), #input)); \
    }                                                                               \
  } while (0)

#define CHECK_OUTPUT(output)                                                          \
  do {                                                                                \
    CHECK_POINTER(output);                                                            \
    if ((output)->struct_size != sizeof *(output)) {                                  \
      TRY(struct_check_size(NULL, (output)->struct_size, sizeof *(output), #output)); \
    }                                                                                 \
  } while (0)

static inline tac_status_t check_flags(uint32_t flags, uint32_t known, const char *what) {
  if ((flags & ~known) == 0) return TAC_OK;
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, "unknown %s flags 0x%x", what, flags & ~known);
}

// Fills a result that has passed CHECK_OUTPUT from `value`, keeping its struct_size.
void struct_write(void *output, const void *value, size_t known);

// Copies a struct that starts with its size from an adapter, which may be older or newer.
void struct_read(void *copy, size_t known, const void *source);

// Copies `count` items of `known` bytes from an array of another stride. The caller frees it.
OUT_OF_LINE tac_status_t struct_pack(const void *items, size_t count, size_t stride, size_t known,
                                     const char *name, void **out_packed);

#endif  // TACTUS_LOADER_BASE_HANDLE_H_
