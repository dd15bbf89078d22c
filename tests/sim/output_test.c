// What a kernel prints has been shown when a wait for it returns, at no cost where none can print.
#include <stdlib.h>
#include <string.h>

#include "rig.h"

static void print_from_kernel(const rig *on, tac_queue_t *queue, tac_event_t **out_event) {
  rig_close_gate(on, queue, out_event);
  sim_device_print(on->sim);
  rig_open_gate(on);
}

static void check_waits_show_output(const rig *self) {
  tac_queue_t *queue = rig_create_queue(self, 0);
  tac_event_t *event;
  print_from_kernel(self, queue, &event);
  OK(tac_event_wait(1, &event, TAC_WAIT_FOREVER));
  CHECK(!sim_device_has_unshown_output(self->sim));
  OK(tac_event_release(event));

  print_from_kernel(self, queue, NULL);
  OK(tac_queue_finish(queue));
  CHECK(!sim_device_has_unshown_output(self->sim));

  print_from_kernel(self, queue, NULL);
  for (bool is_idle = false; !is_idle;) OK(tac_queue_is_idle(queue, &is_idle));
  CHECK(!sim_device_has_unshown_output(self->sim));
}

SIM_CASE_ON("cuda", output, is_not_looked_for_until_a_program_calls_printf) {
  static const char name[] = "vprintf";
  const rig *self = rig_open(0);
  rig_launch(self, self->queue, NULL);
  OK(tac_queue_finish(self->queue));
  CHECK_EQ(sim_call_count("cuEventSynchronize"), 0);

  tac_program_desc_t desc;
  OK(tac_kernels_describe(self->device, "suite", &desc));
  char *image = realloc((void *)desc.image, desc.image_bytes + sizeof name);
  REQUIRE(image != NULL);
  memcpy(image + desc.image_bytes, name, sizeof name);
  desc.image = image;
  desc.image_bytes += sizeof name;
  static tac_program_t *program;
  OK(tac_program_build(self->device, &desc, &program));
  free(image);
  check_waits_show_output(self);
}

SIM_CASE_ON("cuda", output, may_come_from_the_programs_own_work_on_a_queue) {
  const rig *self = rig_open(0);
  OK(tac_queue_get_native(self->queue, &(void *){NULL}));
  check_waits_show_output(self);
}
