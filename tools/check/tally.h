// Holds events against the timeline's promises, and counts how they fare.
#ifndef TACTUS_TOOLS_CHECK_TALLY_H_
#define TACTUS_TOOLS_CHECK_TALLY_H_

#include <jansson.h>
#include <tactus/tactus.h>

// Starts as zeros, but for its first member.
typedef struct {
  bool allows_shifts;  // even those beyond the uncertainty
  uint64_t events, violations;
  uint64_t exact;  // events whose times are of that kind
  uint64_t shifted, shifted_beyond_uncertainty, largest_shift_ns;
  uint64_t largest_uncertainty_ns;
  double total_uncertainty_ns;
  char first_violation[512];
} tally_t;

// Counts a violation unless `holds`.
__attribute__((format(printf, 3, 4))) void tally_expect(tally_t *tally, bool holds,
                                                        const char *violation, ...);

// Counts an event that was enqueued after `before_ns` and waited for before `after_ns`.
void tally_event(tally_t *tally, const tac_times_t *times, uint64_t before_ns, uint64_t after_ns);

void tally_follows(tally_t *tally, const tac_times_t *cause, const tac_times_t *effect);

// Adds the counts to a JSON object.
void tally_describe(const tally_t *tally, json_t *object);

#endif  // TACTUS_TOOLS_CHECK_TALLY_H_
