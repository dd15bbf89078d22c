// What every public object starts with: its kind and its references.
#ifndef TACTUS_LOADER_BASE_HANDLE_H_
#define TACTUS_LOADER_BASE_HANDLE_H_

#include <stdatomic.h>

#include "base/error.h"
#include "base/process.h"
#include "base/sized.h"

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
  HANDLE_POOL,
  HANDLE_PHYSICAL,
  HANDLE_BUFFER,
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

#endif  // TACTUS_LOADER_BASE_HANDLE_H_
