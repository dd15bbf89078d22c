// The scenarios of `tactus check`. Each returns false only if it could not be run.
#ifndef TACTUS_TOOLS_CHECK_SCENARIOS_H_
#define TACTUS_TOOLS_CHECK_SCENARIOS_H_

#include "batch.h"

typedef struct {
  fixture_t *fixture;
  const char *title;     // For progress.
  uint64_t events;       // Go on until there are this many,
  uint64_t deadline_ns;  // or until this time.
  uint64_t ageing_seconds;
  tally_t tally;
  json_t *result;  // For what a scenario finds beyond its tally.
  uint64_t next_progress_ns;
} trial_t;

// Whether to run another round; true for the first. Shows the progress of a long trial.
bool trial_goes_on(trial_t *trial);

// Says what the scenario could not do on this device.
void trial_note(trial_t *trial, const char *note);

bool scenario_ordering(trial_t *trial);
bool scenario_tags(trial_t *trial);
bool scenario_barriers(trial_t *trial);
bool scenario_graph(trial_t *trial);
bool scenario_overlap(trial_t *trial);
bool scenario_witness(trial_t *trial);
bool scenario_durations(trial_t *trial);
bool scenario_ageing_asleep(trial_t *trial);
bool scenario_ageing_busy(trial_t *trial);

// A launch of one work-item that keeps the device busy. It points into itself.
typedef struct {
  uint64_t duration_ns;
  tac_arg_t arg;
  tac_launch_t launch;
} spin_t;

bool spin_prepare(fixture_t *fixture, uint64_t duration_ns, spin_t *out_spin);

#endif  // TACTUS_TOOLS_CHECK_SCENARIOS_H_
