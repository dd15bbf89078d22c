// What a kernel prints has been shown when a wait for it returns.
#include "rig.h"

static void print_from_kernel(const rig *on, tac_queue_t *queue, tac_event_t **out_event) {
  rig_close_gate(on, queue, out_event);
  sim_device_print(on->sim);
  rig_open_gate(on);
}

SIM_CASE_ON("cuda", output, is_shown_by_every_kind_of_wait) {
  const rig *self = rig_open(0);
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
