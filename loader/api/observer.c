// The calls on an observer that first settle what has finished.
#include "engine/observer.h"

#include "engine/settle.h"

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
