// The calls on an observer, and what else a profiler asks.
#include "engine/observer.h"

#include "base/sized.h"
#include "engine/exact.h"
#include "engine/settle.h"

tac_status_t tac_observer_attach(const tac_observer_desc_t *desc, tac_observer_t **out_observer) {
  TRY(process_check());
  CHECK_INPUT(desc);
  TRY(check_flags(desc->flags, TAC_OBSERVE_EXACT_TIMES, "observer"));
  CHECK_POINTER(desc->on_command);
  CHECK_POINTER(out_observer);
  return observer_create(desc, out_observer);
}

tac_status_t tac_observer_create(tac_observer_function_t function, void *user_data,
                                 tac_observer_t **out_observer) {
  TRY(process_check());
  CHECK_POINTER(function);
  CHECK_POINTER(out_observer);
  return observer_create(&(tac_observer_desc_t){.on_command = function, .user_data = user_data},
                         out_observer);
}

tac_status_t tac_observer_flush(tac_observer_t *observer) {
  TRY(handle_check(observer, HANDLE_OBSERVER));
  settle_for_observers();
  return TAC_OK;
}

tac_status_t tac_observer_release(tac_observer_t *observer) {
  if (!observer) return TAC_OK;
  TRY(tac_observer_flush(observer));
  observer_destroy(observer);
  return TAC_OK;
}

tac_status_t tac_device_check_exact_times(tac_device_t *device) {
  TRY(handle_check(device, HANDLE_DEVICE));
  const char *refusal = exact_check(device, false);
  return refusal ? FAIL(TAC_ERROR_UNAVAILABLE, "%s", refusal) : TAC_OK;
}
