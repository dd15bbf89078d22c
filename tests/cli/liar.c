// Preloaded into `tactus check`, it spoils the times that Tactus gives in the way that LIE names.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <tactus/tactus.h>

tac_status_t tac_event_get_times(tac_event_t *event, tac_times_t *out_times) {
  static uint64_t calls;
  __typeof__(&tac_event_get_times) real = dlsym(RTLD_NEXT, "tac_event_get_times");
  tac_status_t status = real(event, out_times);
  const char *lie = getenv("LIE");
  if (!lie || status != TAC_OK) return status;
  if (strcmp(lie, "late-submit") == 0) out_times->submit_ns = out_times->start_ns + 1;
  if (strcmp(lie, "early-start") == 0) out_times->start_ns = out_times->submit_ns;
  if (strcmp(lie, "no-duration") == 0) out_times->start_ns = out_times->end_ns;
  if (strcmp(lie, "unstable") == 0) out_times->uncertainty_ns += calls++;
  // These three keep every promise that times can be held to among themselves.
  if (strcmp(lie, "early-end") == 0) out_times->end_ns = out_times->start_ns + 1;
  if (strcmp(lie, "late-start") == 0) out_times->start_ns = out_times->end_ns - 1;
  if (strcmp(lie, "nudged") == 0) out_times->shift_ns = out_times->uncertainty_ns = 4000;
  if (strcmp(lie, "shifted") == 0) {
    out_times->shift_ns = 5000;
    out_times->uncertainty_ns = 4000;
  }
  return status;
}
