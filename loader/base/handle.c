#include "base/handle.h"

static const char *kind_name(handle_kind_t kind) {
  static const char *const names[] = {"a device", "a program",         "a kernel", "a queue",
                                      "an event", "a recorded event",  "a graph",  "an observer",
                                      "a pool",   "a physical memory", "a buffer"};
  if (kind < HANDLE_DEVICE || kind > HANDLE_BUFFER) return "a released or foreign object";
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
