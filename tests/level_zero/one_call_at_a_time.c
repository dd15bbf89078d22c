// The validation layer's lifetime check keeps its tables without a lock. Preloaded, this has the
// tracing layer, which sits above that one, hold a lock through each call. So a driver call must
// not wait for what another thread does only after a call of its own.
#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What every callback is, but for the type of its first parameter.
typedef void callback_t(void *parameters, ze_result_t result, void *tracer_data, void **call_data);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void before_call(void *parameters, ze_result_t result, void *tracer_data, void **call_data) {
  (void)parameters, (void)result, (void)tracer_data, (void)call_data;
  pthread_mutex_lock(&lock);
}

static void after_call(void *parameters, ze_result_t result, void *tracer_data, void **call_data) {
  (void)parameters, (void)result, (void)tracer_data, (void)call_data;
  pthread_mutex_unlock(&lock);
}

static void require(ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS) return;
  fprintf(stderr, "one_call_at_a_time: cannot set up a tracer: %#x\n", (unsigned)result);
  exit(1);
}

// The table has the functions of version 1.0. Of the later ones that Tactus calls, only one takes a
// handle that comes and goes.
static void set_callbacks(zel_tracer_handle_t tracer, zel_tracer_reg_t when, callback_t *callback) {
  zel_core_callbacks_t table;
  for (size_t at = 0; at < sizeof table; at += sizeof callback) {
    memcpy((char *)&table + at, (const void *)&callback, sizeof callback);
  }
  require((when == ZEL_REGISTER_PROLOGUE ? zelTracerSetPrologues : zelTracerSetEpilogues)(tracer,
                                                                                          &table));
  require(zelTracerKernelSetGlobalOffsetExpRegisterCallback(
      tracer, when, (ze_pfnKernelSetGlobalOffsetExpCb_t)callback));
}

__attribute__((constructor)) static void start_tracer(void) {
  const zel_tracer_desc_t desc = {.stype = ZEL_STRUCTURE_TYPE_TRACER_DESC, .pUserData = &lock};
  zel_tracer_handle_t tracer = NULL;
  require(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  require(zelTracerCreate(&desc, &tracer));
  set_callbacks(tracer, ZEL_REGISTER_PROLOGUE, before_call);
  set_callbacks(tracer, ZEL_REGISTER_EPILOGUE, after_call);
  require(zelTracerSetEnabled(tracer, true));
}
