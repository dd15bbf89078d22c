#include "tally.h"

#include <inttypes.h>
#include <stdio.h>

void tally_expect(tally_t *tally, bool holds, const char *violation, ...) {
  if (holds || tally->violations++) return;
  va_list arguments;
  va_start(arguments, violation);
  vsnprintf(tally->first_violation, sizeof tally->first_violation, violation, arguments);
  va_end(arguments);
}

void tally_event(tally_t *tally, const tac_times_t *times, uint64_t before_ns, uint64_t after_ns) {
  tally->events++;
  tally_expect(tally,
               before_ns <= times->submit_ns && times->submit_ns <= times->start_ns &&
                   times->start_ns <= times->end_ns && times->end_ns <= after_ns,
               "out of order: before the call %" PRIu64 ", submit %" PRIu64 ", start %" PRIu64
               ", end %" PRIu64 ", after the wait %" PRIu64,
               before_ns, times->submit_ns, times->start_ns, times->end_ns, after_ns);
  tally_expect(tally, tally->allows_shifts || times->shift_ns <= times->uncertainty_ns,
               "a time had to be shifted by %" PRIu64 " ns, beyond its uncertainty of %" PRIu64
               " ns",
               times->shift_ns, times->uncertainty_ns);
  tally->exact += times->kind == TAC_TIME_EXACT;
  tally->shifted += times->shift_ns > 0;
  tally->shifted_beyond_uncertainty += times->shift_ns > times->uncertainty_ns;
  if (times->shift_ns > tally->largest_shift_ns) tally->largest_shift_ns = times->shift_ns;
  if (times->uncertainty_ns > tally->largest_uncertainty_ns) {
    tally->largest_uncertainty_ns = times->uncertainty_ns;
  }
  tally->total_uncertainty_ns += (double)times->uncertainty_ns;
}

void tally_follows(tally_t *tally, const tac_times_t *cause, const tac_times_t *effect) {
  tally_expect(tally, cause->end_ns <= effect->start_ns,
               "a command started %" PRIu64 " ns before the end of one that it follows",
               cause->end_ns - effect->start_ns);
}

void tally_describe(const tally_t *tally, json_t *object) {
#define COUNT(field) json_object_set_new(object, #field, json_integer((json_int_t)tally->field))
  double events = tally->events ? (double)tally->events : 1;
  COUNT(events);
  COUNT(violations);
  COUNT(exact);
  COUNT(shifted);
  json_object_set_new(object, "shifted_share", json_real((double)tally->shifted / events));
  COUNT(largest_shift_ns);
  COUNT(shifted_beyond_uncertainty);
  json_object_set_new(object, "mean_uncertainty_ns",
                      json_real(tally->total_uncertainty_ns / events));
  COUNT(largest_uncertainty_ns);
  if (tally->violations) {
    json_object_set_new(object, "first_violation", json_string(tally->first_violation));
  }
}
