#include "base/worker.h"

#include <string.h>

#include "base/error.h"
#include "base/process.h"

tac_status_t worker_start(void) {
  process_begin_use();
  int error = worker_try_start();
  if (error == 0) return TAC_OK;
  return FAIL(TAC_ERROR_OUT_OF_HOST_MEMORY, "cannot start a thread: %s", strerrordesc_np(error));
}
