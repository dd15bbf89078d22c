#include "native_scope.h"

static _Thread_local const native_scope_t *current;

const native_scope_t *native_scope_get(void) {
  return current;
}

const native_scope_t *native_scope_set(const native_scope_t *scope) {
  const native_scope_t *outer = current;
  current = scope;
  return outer;
}
