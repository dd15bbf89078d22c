// Fails each driver call and each allocation of the workload in turn, each in a fresh process.
//
// The call that meets the fault must say why and succeed when made again, or else a wait or finish
// must report it. If none does, the results must be right. Nothing may crash, hang or leak.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocations.h"
#include "workload.h"

// Polling makes any number of calls, so only the first ones of a function are failed.
enum { MAX_FUNCTIONS = 128, MAX_TURNS = 48 };

// What a run without faults did. It is shared with the child process that makes it.
typedef struct clean_run {
  struct {
    char name[64];
    uint64_t count;
  } functions[MAX_FUNCTIONS];
  uint64_t allocation_count;
  uint64_t objects_left;  // what the adapter keeps for the life of the process
  uint64_t noticed;       // the later trials in which a step failed
} clean_run;

typedef struct trial {
  clean_run *clean;
  const char *function;  // NULL for an allocation
  uint64_t turn;
} trial;

static void check_message(const char *step, tac_status_t status) {
  const char *message = tac_error_message();
  const char *prefix = rig_backend_is("hip") ? "hip" : rig_function("cu", "ze");
  const bool clear = message[0] && (status != TAC_ERROR_DRIVER || strstr(message, prefix));
  if (!clear || status == TAC_ERROR_DEVICE_LOST || status == TAC_NOT_READY) {
    FAIL_CHECK("The step %s gave %s: \"%s\"", step, tac_status_name(status), message);
  }
}

// Returns how many steps failed.
static size_t run_workload(void) {
  size_t failures = 0;
  bool work_failed = false;
  const workload_step *step;
  for (size_t i = 0; (step = workload_step_at(i)); i++) {
    tac_status_t status = step->run();
    if (status == TAC_OK) continue;
    failures++;
    check_message(step->name, status);
    work_failed |= step->reports && status != TAC_ERROR_UNAVAILABLE;
    if (!step->reports && (status = step->run()) != TAC_OK) {
      FAIL_CHECK("The step %s failed twice, with %s: %s", step->name, tac_status_name(status),
                 tac_error_message());
      work_failed = true;
      break;
    }
  }
  if (!work_failed) workload_check_results();
  return failures + (workload_end() != TAC_OK);
}

static void run_clean(void *context) {
  clean_run *clean = context;
  allocations_watch(ALLOCATIONS_NEVER_FAIL);
  REQUIRE(workload_begin());
  CHECK_EQ(run_workload(), 0);
  clean->allocation_count = allocations_count();
  clean->objects_left = sim_object_live_count(SIM_OBJECT_ANY);
  for (size_t i = 0; sim_call_name(i); i++) {
    REQUIRE_LT(i + 1, MAX_FUNCTIONS);
    snprintf(clean->functions[i].name, sizeof clean->functions[i].name, "%s", sim_call_name(i));
    clean->functions[i].count = sim_call_count(sim_call_name(i));
  }
}

// An object that the driver refuses to take back stays, and so must what it is a part of.
static uint64_t objects_kept_by_failing(const char *function) {
  if (!function) return 0;
  if (strcmp(function, "zeKernelDestroy") == 0) return 2;  // with its module
  if (strcmp(function, "zeEventDestroy") == 0) return 3;   // with its pool, and the pool's memory
  return strstr(function, "Destroy") || strstr(function, "Free") || strstr(function, "Unload") ||
         strstr(function, "Ctx") || strstr(function, "Release");
}

// A thread of the library may still hold an event, as just after its callback.
static void check_objects_fall_to(uint64_t count) {
  for (int i = 0; i < 2000 && sim_object_live_count(SIM_OBJECT_ANY) > count; i++) {
    usleep(1000);
    workload_trim();
  }
  CHECK_LE(sim_object_live_count(SIM_OBJECT_ANY), count);
}

static void run_trial(void *context) {
  const trial *self = context;
  if (self->function) {
    sim_fault_arm(self->function, self->turn, 1, SIM_FAULT_DEFAULT);
  } else {
    allocations_watch(self->turn);
  }
  if (!workload_begin()) {
    CHECK(rig_unavailable_reason() != NULL);
    return;
  }
  self->clean->noticed += run_workload() > 0;
  check_objects_fall_to(self->clean->objects_left + objects_kept_by_failing(self->function));
}

static clean_run *measure_clean_run(void) {
  clean_run *clean =
      mmap(NULL, sizeof *clean, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(clean != MAP_FAILED);
  REQUIRE(rig_run_isolated(run_clean, clean));
  return clean;
}

// Returns whether the trial passed.
static bool try_fault(clean_run *clean, const char *function, uint64_t turn) {
  if (rig_run_isolated(run_trial, &(trial){clean, function, turn})) return true;
  printf("^ with a fault in %s number %ju\n", function ? function : "allocation", (uintmax_t)turn);
  return false;
}

TEST_CASE(faults, each_driver_call_fails_in_turn) {
  clean_run *clean = measure_clean_run();
  size_t trials = 0;
  size_t passed = 0;
  for (size_t i = 0; clean->functions[i].count > 0; i++) {
    for (uint64_t turn = 0; turn < clean->functions[i].count && turn < MAX_TURNS; turn++) {
      trials++;
      passed += try_fault(clean, clean->functions[i].name, turn);
    }
  }
  CHECK_LT(50, trials);
  CHECK_LT(0, clean->noticed);
  CHECK_EQ(passed, trials);
}

TEST_CASE(faults, each_allocation_fails_in_turn) {
  clean_run *clean = measure_clean_run();
  size_t passed = 0;
  for (uint64_t turn = 0; turn < clean->allocation_count; turn++) {
    passed += try_fault(clean, NULL, turn);
  }
  CHECK_LT(20, clean->allocation_count);
  CHECK_LT(0, clean->noticed);
  CHECK_EQ(passed, clean->allocation_count);
}
