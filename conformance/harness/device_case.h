// The cases of tactus-cts. Each is registered once for every selected device, with a name such as
// `barriers.first_on_a_queue/cuda_0`, and its body receives `device`.
//
//   DEVICE_CASE(memory, shared_is_visible_to_the_host, TAC_CAP_SHARED_MEMORY) { ... }
//
// The last argument is the capabilities that the case needs, or 0. A device that lacks one skips
// the case, and nothing else does: cases do not use SKIP.
#ifndef TACTUS_CONFORMANCE_HARNESS_DEVICE_CASE_H_
#define TACTUS_CONFORMANCE_HARNESS_DEVICE_CASE_H_

#include "fixture.h"

#define DEVICE_CASE(suite, name, needs) \
  DEFINE_CASE(suite, name, needs, plain, const void *no_variant)

// Once for each kind of gate that the device has, which the body receives as `gate_kind`.
#define GATED_CASE(suite, name, needs) DEFINE_CASE(suite, name, needs, gated, gate_kind_t gate_kind)

// Once for each submit-time strategy that the device has, which the body receives as `strategy`.
#define TIMED_CASE(suite, name, needs) \
  DEFINE_CASE(suite, name, needs, timed, tac_submit_time_t strategy)

// Once for each selected device as `other`, the device itself included.
#define PAIR_CASE(suite, name, needs) DEFINE_CASE(suite, name, needs, pair, tac_device_t *other)

// For cases that come from a table. The body runs for every selected device, before any case, and
// calls register_device_case() for each row that applies. It must not use CHECK or REQUIRE.
#define CASE_TABLE(name)                                                  \
  static void case_table_##name(tac_device_t *device);                    \
  __attribute__((constructor)) static void declare_table_##name(void) {   \
    static case_declaration_t declaration = {.table = case_table_##name}; \
    declare_case(&declaration);                                           \
  }                                                                       \
  static void case_table_##name(tac_device_t *device)

// The strings are copied. `row` is passed on to the body, and must outlive the run.
typedef void (*device_case_body_t)(tac_device_t *device, const void *row);
void register_device_case(tac_device_t *device, const char *suite, const char *name, uint64_t needs,
                          device_case_body_t body, const void *row);

// A body for run_child(), which starts it in a process that has not yet called Tactus. There
// TACTUS_DEVICE_SELECTOR picks the one device.
#define CHILD_CASE(name)                                                                 \
  static void child_##name(void *unused);                                                \
  __attribute__((constructor)) static void declare_child_##name(void) {                  \
    static case_declaration_t declaration = {.case_name = #name, .child = child_##name}; \
    declare_case(&declaration);                                                          \
  }                                                                                      \
  static void child_##name(__attribute__((unused)) void *unused)

// Fails the case, with the child's output, unless the child passes and exits with 0. `settings` is
// null, or further NAME=value strings for its environment, with a null at their end.
void run_child(tac_device_t *device, const char *name, const char *const *settings);

// What the macros are made of.

typedef struct case_declaration {
  const char *case_suite;
  const char *case_name;
  uint64_t capabilities;
  // Exactly one of these is set.
  device_case_body_t plain;
  void (*gated)(tac_device_t *device, gate_kind_t gate_kind);
  void (*timed)(tac_device_t *device, tac_submit_time_t strategy);
  void (*pair)(tac_device_t *device, tac_device_t *other);
  void (*table)(tac_device_t *device);
  test_body_t child;
  struct case_declaration *next;
} case_declaration_t;

void declare_case(case_declaration_t *declaration);

// NOLINTBEGIN(bugprone-macro-parentheses): `variant` declares a parameter.
#define DEFINE_CASE(suite, name, needs, form, variant)                       \
  static void case_##suite##_##name(tac_device_t *device, variant);          \
  __attribute__((constructor)) static void declare_##suite##_##name(void) {  \
    static case_declaration_t declaration = {.case_suite = #suite,           \
                                             .case_name = #name,             \
                                             .capabilities = (needs),        \
                                             .form = case_##suite##_##name}; \
    declare_case(&declaration);                                              \
  }                                                                          \
  static void case_##suite##_##name(tac_device_t *device, __attribute__((unused)) variant)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // TACTUS_CONFORMANCE_HARNESS_DEVICE_CASE_H_
