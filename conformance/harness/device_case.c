// The main() of tactus-cts: registers every declared case for every selected device.
#include "device_case.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "child.h"
#include "selection.h"

enum { NAME_SIZE = 256 };

// One registered case. `body` is set, or else the declaration has the function.
typedef struct instance {
  tac_device_t *device;
  uint64_t needs;
  device_case_body_t body;
  const void *row;
  const case_declaration_t *declaration;
  gate_kind_t gate_kind;
  tac_submit_time_t strategy;
  tac_device_t *other;
  struct instance *next;
} instance_t;

static case_declaration_t *declarations;
static case_declaration_t **declarations_end = &declarations;
static instance_t *instances;

void declare_case(case_declaration_t *declaration) {
  *declarations_end = declaration;
  declarations_end = &declaration->next;
}

static void run_instance(void *context) {
  const instance_t *instance = context;
  uint64_t lacking = instance->needs & ~device_info(instance->device).capabilities;
  if (lacking) SKIP("The device lacks the capability bits %#" PRIx64, lacking);
  const case_declaration_t *declaration = instance->declaration;
  if (instance->body) {
    instance->body(instance->device, instance->row);
  } else if (declaration->gated) {
    declaration->gated(instance->device, instance->gate_kind);
  } else if (declaration->timed) {
    declaration->timed(instance->device, instance->strategy);
  } else {
    declaration->pair(instance->device, instance->other);
  }
}

// Names the case `name`[/`variant`]/`device id`. A filter would misread the id's ':' and '.'.
static void register_instance(const char *suite, const char *name, const char *variant,
                              instance_t instance) {
  char full_name[NAME_SIZE];
  snprintf(full_name, sizeof full_name, "%s%s%s/%s", name, *variant ? "/" : "", variant,
           device_info(instance.device).id);
  for (char *letter = full_name; *letter; letter++) {
    if (*letter != '/' && !isalnum((unsigned char)*letter)) *letter = '_';
  }
  instance.next = instances;
  instances = malloc(sizeof *instances);
  if (!instances) abort();
  *instances = instance;
  test_register(suite, full_name, run_instance, instances);
}

void register_device_case(tac_device_t *device, const char *suite, const char *name, uint64_t needs,
                          device_case_body_t body, const void *row) {
  register_instance(suite, name, "",
                    (instance_t){.device = device, .needs = needs, .body = body, .row = row});
}

static void register_declaration(const case_declaration_t *declaration, tac_device_t *device,
                                 const selection_t *selection) {
  static const char *const gate_names[] = {"host_event", "host_function", "kernel"};
  static const char *const strategy_names[] = {"", "host_clock", "event_dependency",
                                               "secondary_stream"};
  const char *suite = declaration->case_suite;
  const char *name = declaration->case_name;
  instance_t instance = {.device = device,
                         .needs = declaration->capabilities,
                         .body = declaration->plain,
                         .declaration = declaration};
  if (declaration->plain) register_instance(suite, name, "", instance);
  if (declaration->table) declaration->table(device);
  for (gate_kind_t kind = 0; declaration->gated && kind < COUNT_OF(gate_names); kind++) {
    instance.gate_kind = kind;
    if (kind <= last_gate_kind(device)) register_instance(suite, name, gate_names[kind], instance);
  }
  for (tac_submit_time_t way = 1; declaration->timed && way < COUNT_OF(strategy_names); way++) {
    instance.strategy = way;
    if (way <= last_strategy(device)) register_instance(suite, name, strategy_names[way], instance);
  }
  for (uint32_t i = 0; declaration->pair && i < selection->count; i++) {
    instance.other = selection->devices[i];
    char variant[NAME_SIZE / 4];
    snprintf(variant, sizeof variant, "with_%s", device_info(instance.other).id);
    register_instance(suite, name, variant, instance);
  }
}

static int run_as_child(const char *name, int argc, char **argv) {
  for (const case_declaration_t *declared = declarations; declared; declared = declared->next) {
    if (declared->child && strcmp(declared->case_name, name) == 0) {
      test_register("child", name, declared->child, NULL);
      return test_main(argc, argv);
    }
  }
  fprintf(stderr, "tactus-cts: no child case is named '%s'\n", name);
  return 2;
}

static void fail_with(void *message) {
  FAIL_CHECK("%s", (const char *)message);
}

int main(int argc, char **argv) {
  const char *child = child_requested(argc, argv);
  if (child) return run_as_child(child, argc, argv);

  static selection_t selection;
  if (selection_read(&selection) != TAC_OK) {
    fprintf(stderr, "tactus-cts: %s\n", tac_error_message());
    return 2;
  }
  if (*selection.missing) test_register("selection", "has_devices", fail_with, selection.missing);
  for (const case_declaration_t *declared = declarations; declared; declared = declared->next) {
    for (uint32_t i = 0; i < selection.count; i++) {
      register_declaration(declared, selection.devices[i], &selection);
    }
  }
  int status = test_main(argc, argv);
  if (!*selection.missing) return status;
  // Also when a filter has left that case out.
  fprintf(stderr, "tactus-cts: %s", selection.missing);
  return 1;
}
