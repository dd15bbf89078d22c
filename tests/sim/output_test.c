// What a kernel prints has been shown when a wait for it returns, at no cost where none can print.
#include <stdlib.h>
#include <string.h>

#include "rig.h"

// A launch of the empty kernel, from an image that names the function behind printf.
static tac_launch_t printing_launch(const rig *on) {
  static const char name[] = "vprintf";
  static tac_program_t *program;
  static tac_kernel_t *kernel;
  tac_program_desc_t desc;
  OK(tac_kernels_describe(on->device, "suite", &desc));
  char *image = realloc((void *)desc.image, desc.image_bytes + sizeof name);
  REQUIRE(image != NULL);
  memcpy(image + desc.image_bytes, name, sizeof name);
  desc.image = image;
  desc.image_bytes += sizeof name;
  OK(tac_program_build(on->device, &desc, &program));
  free(image);
  OK(tac_kernel_create(program, "empty", &kernel));
  return tac_kernels_launch(kernel, 1, NULL, 0);
}

// For a queue that has been given work that prints. Its lane looks for output from then on, so the
// queue is kept: a later one could get that lane, and would pass whatever its own work is.
static void check_finish_shows_output(const rig *on, tac_queue_t *queue) {
  rig_close_gate(on, queue, NULL);
  sim_device_print(on->sim);
  rig_open_gate(on);
  OK(tac_queue_finish(queue));
  CHECK(!sim_device_has_unshown_output(on->sim));
}

SIM_CASE_ON("cuda", output, is_shown_by_every_kind_of_wait_and_looked_for_by_no_other_queue) {
  const rig *self = rig_open(0);
  const tac_launch_t launch = printing_launch(self);
  tac_queue_t *queue = rig_create_queue(self, 0);
  tac_event_t *event;
  sim_device_print(self->sim);
  OK(tac_queue_launch(queue, &launch, 0, NULL, &event));
  OK(tac_event_wait(1, &event, TAC_WAIT_FOREVER));
  CHECK(!sim_device_has_unshown_output(self->sim));
  OK(tac_event_release(event));

  sim_device_print(self->sim);
  OK(tac_queue_launch(queue, &launch, 0, NULL, NULL));
  for (bool is_idle = false; !is_idle;) OK(tac_queue_is_idle(queue, &is_idle));
  CHECK(!sim_device_has_unshown_output(self->sim));
  check_finish_shows_output(self, queue);

  OK(tac_queue_release(queue));
  OK(tac_device_trim(self->device));
  sim_device_print(self->sim);
  rig_launch(self, self->queue, NULL);
  OK(tac_queue_finish(self->queue));
  CHECK(sim_device_has_unshown_output(self->sim));
}

static tac_status_t do_nothing(const tac_native_target_t *target, void *user_data) {
  (void)target, (void)user_data;
  return TAC_OK;
}

static const tac_native_command_t native = {.struct_size = sizeof native, .function = do_nothing};

SIM_CASE_ON("cuda", output, may_come_from_native_work) {
  const rig *self = rig_open(0);
  tac_queue_t *queue = rig_create_queue(self, 0);
  OK(tac_queue_get_native(queue, &(void *){NULL}));
  check_finish_shows_output(self, queue);
  queue = rig_create_queue(self, 0);
  OK(tac_queue_native_command(queue, &native, 0, NULL, NULL));
  check_finish_shows_output(self, queue);
}

SIM_CASE_ON("cuda", output, may_come_from_a_graph_however_it_got_there) {
  enum { ADDED, UPDATED, CAPTURED, WAY_COUNT };
  const rig *self = rig_open(0);
  const tac_launch_t printing = printing_launch(self);
  const tac_launch_t silent = tac_kernels_launch(self->empty, 1, NULL, 0);
  for (int way = 0; way < WAY_COUNT; way++) {
    tac_graph_t *graph;
    tac_event_t *node;
    OK(tac_graph_create(self->device, &graph));
    OK(tac_graph_add_launch(graph, way == ADDED ? &printing : &silent, 0, NULL, &node));
    if (way == CAPTURED) OK(tac_graph_add_native_command(graph, &native, 0, NULL, NULL));
    OK(tac_graph_finalize(graph));
    if (way == UPDATED) OK(tac_graph_set_launch(graph, node, &printing));
    tac_queue_t *queue = rig_create_queue(self, 0);
    OK(tac_queue_launch_graph(queue, graph, 0, NULL, NULL));
    check_finish_shows_output(self, queue);
    OK(tac_event_release(node));
    OK(tac_graph_release(graph));
  }
}
