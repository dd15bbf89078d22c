// What a device can do follows from what its driver says of it. Each simulation has two devices of
// different generations.
#include <string.h>

#include "rig.h"

static tac_device_info_t info_of(const rig *on) {
  tac_device_info_t info = {.struct_size = sizeof info};
  OK(tac_device_get_info(on->device, &info));
  return info;
}

SIM_CASE_ON("cuda", devices, memory_orders_follow_the_compute_capability) {
  const tac_device_info_t newer = info_of(rig_open(0));
  const tac_device_info_t older = info_of(rig_open(1));
  CHECK(newer.atomic_orders & newer.fence_orders & TAC_ORDER_SEQ_CST);
  CHECK_EQ(older.atomic_orders, TAC_ORDER_RELAXED);
  CHECK_EQ(older.fence_orders & (TAC_ORDER_ACQ_REL | TAC_ORDER_SEQ_CST), TAC_ORDER_ACQ_REL);
}

// The simulation compiles no PTX, and says so in the compiler's log.
SIM_CASE_ON("cuda", devices, a_program_that_cannot_run_says_why_and_spoils_no_other) {
  static const char ptx[] = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { ret; }\n";
  const rig *on = rig_open(0);
  const tac_program_desc_t desc = {
      .struct_size = sizeof desc, .image = ptx, .image_bytes = strlen(ptx)};
  tac_program_t *program = NULL;
  CHECK_EQ(tac_program_build(on->device, &desc, &program), TAC_ERROR_BUILD_FAILED);
  CHECK_STR_CONTAINS(tac_error_message(), "runs only host shared objects");
  rig_launch(on, on->queue, NULL);
  OK(tac_queue_finish(on->queue));
  CHECK_EQ(sim_device_kernel_count(on->sim), 1);
}

SIM_CASE(devices, each_clock_query_calibrates) {
  const rig *on = rig_open(0);
  tac_clock_info_t first = {.struct_size = sizeof first};
  tac_clock_info_t second = first;
  OK(tac_device_get_clock(on->device, &first));
  OK(tac_device_get_clock(on->device, &second));
  CHECK_LT(first.calibration_count, second.calibration_count);
}
