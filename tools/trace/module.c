// libtactus_trace.so. The loader opens it when TACTUS_TRACE is set, and so does the CUDA driver of
// any program when CUDA_INJECTION64_PATH names it. It is never closed.
#include <stddef.h>

#include "base/settings.h"
#include "device/exact_module.h"
#include "session.h"

#if HAS_CUPTI_MODULE
static const exact_module_t *const cupti = &tac_exact_module;
#else
static const exact_module_t *const cupti = NULL;
#endif

static void on_command(const tac_command_record_t *record, void *unused) {
  (void)unused;
  session_add((trace_item_t){TRACE_COMMAND, .command = record});
}

static void on_range(const tac_range_record_t *record, void *unused) {
  (void)unused;
  session_add((trace_item_t){TRACE_RANGE, .range = record});
}

// The wait may have been for a graph's or a library's kernels too.
static void on_wait(void *unused) {
  (void)unused;
  if (cupti) cupti->drain();
  session_flush();
}

static void on_cuda_work(const tac_command_record_t *record) {
  session_add((trace_item_t){TRACE_CUDA_WORK, .command = record});
}

static const exact_listener_t listener = {on_cuda_work, session_flush};

// Returns NULL, or why there will be no trace. The loader calls it once.
TAC_API const char *tac_trace_start(void) {
  static const tac_observer_desc_t desc = {.struct_size = sizeof desc,
                                           .flags = TAC_OBSERVE_EXACT_TIMES,
                                           .on_command = on_command,
                                           .on_range = on_range,
                                           .on_wait = on_wait};
  const char *problem = NULL;
  if (!session_open(&problem)) return problem;
  if (cupti) cupti->listen(&listener);
  tac_observer_t *observer = NULL;
  return tac_observer_attach(&desc, &observer) == TAC_OK ? NULL
                                                         : "there is no memory for its observer";
}

static const char *start_cupti(void) {
  if (setting_get(SETTING_EXACT_TIMES).length && !setting_is_on(SETTING_EXACT_TIMES)) {
    return SETTING_EXACT_TIMES " is off";
  }
  if (!cupti) return "Tactus was built without CUPTI's headers";
  cupti->listen(&listener);
  return cupti->start(NULL);
}

// The driver calls it inside cuInit.
TAC_API int InitializeInjection(void) {
  const char *problem = session_start() ? start_cupti() : NULL;
  if (problem) session_add((trace_item_t){TRACE_NO_CUDA, .text = problem});
  return 1;
}
