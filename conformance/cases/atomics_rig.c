#include "atomics_rig.h"

#include <stdio.h>
#include <stdlib.h>

#include "fixture.h"

#define MAX_ARRAYS 4
#define RIG_BYTES (sizeof(uint64_t) * MAX_ARRAYS * ATOMICS_MAX_ITEMS)

static const struct {
  const char *name;
  const char *kernel;
  uint32_t word_bytes;
  uint32_t array_count;  // With three, a local block follows.
} programs[PROGRAM_COUNT] = {
    [PROGRAM_INT32] = {"atomics_int32", "apply", 4, 3},
    [PROGRAM_INT64] = {"atomics_int64", "apply", 8, 3},
    [PROGRAM_FLOAT32] = {"atomics_float32", "apply", 4, 3},
    [PROGRAM_FLOAT64] = {"atomics_float64", "apply", 8, 3},
    [PROGRAM_MESSAGE] = {"atomics_message", "pass_message", 4, 4},
};

// A GPU needs several sub-groups in a group for them to collide. On a CPU a group is one thread.
static void choose_sizes(atomics_rig_t *rig, const tac_device_info_t *info) {
  bool on_cpu =
      info->type == TAC_DEVICE_CPU || tac_kernels_format(rig->device) == TAC_IMAGE_HOST_OBJECT;
  rig->group_size = on_cpu ? 8 : 128;
  rig->items = 4 * rig->group_size;
  rig->sub_group_size = info->sub_group_sizes[0] ? info->sub_group_sizes[0] : 1;
  if (rig->sub_group_size > rig->group_size) rig->sub_group_size = rig->group_size;
}

static void release_rig(void *context) {
  atomics_rig_t *rig = context;
  for (int i = 0; i < PROGRAM_COUNT; i++) CHECK_OK(tac_kernel_release(rig->kernels[i]));
  CHECK_OK(tac_queue_release(rig->queue));
  CHECK_OK(tac_memory_free(rig->memory));
  if (device_has(rig->device, TAC_CAP_HOST_MEMORY)) {
    CHECK_OK(tac_memory_free(rig->staging));
  } else {
    free(rig->staging);
  }
}

atomics_rig_t *atomics_rig_of(tac_device_t *device) {
  static atomics_rig_t *rigs;
  for (atomics_rig_t *rig = rigs; rig; rig = rig->next) {
    if (rig->device == device) return rig;
  }
  atomics_rig_t made = {.device = device, .next = rigs};
  tac_device_info_t info = device_info(device);
  choose_sizes(&made, &info);
  REQUIRE_OK(tac_queue_create(device, NULL, &made.queue));
  REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_DEVICE, RIG_BYTES, 0, (void **)&made.memory));
  if (info.capabilities & TAC_CAP_HOST_MEMORY) {
    REQUIRE_OK(tac_memory_allocate(device, TAC_MEMORY_HOST, RIG_BYTES, 0, &made.staging));
  } else {
    made.staging = malloc(RIG_BYTES);
  }
  atomics_rig_t *rig = malloc(sizeof *rig);
  REQUIRE(rig && made.staging);
  *rig = made;
  release_after_run(device, release_rig, rig);
  return rigs = rig;
}

static void build(atomics_rig_t *rig, atomics_program_t which) {
  tac_program_desc_t desc;
  if (tac_kernels_describe(rig->device, programs[which].name, &desc) != TAC_OK) {
    FAIL_CHECK("%s", tac_kernels_error_message());
    return;
  }
  keep_buffer((void *)desc.image);
  tac_device_info_t info = device_info(rig->device);
  char options[256];
  snprintf(options, sizeof options,
           "%s -DATOMICS_ORDERS=%u -DATOMICS_SCOPES=%u -DATOMICS_FENCE_ORDERS=%u "
           "-DATOMICS_FENCE_SCOPES=%u -DATOMICS_GENERIC=%d",
           desc.options, info.atomic_orders, info.atomic_scopes, info.fence_orders,
           info.fence_scopes, device_has(rig->device, TAC_CAP_GENERIC_ADDRESSES));
  if (tac_kernels_format(rig->device) == TAC_IMAGE_OPENCL_C) desc.options = options;
  tac_program_t *program = NULL;
  REQUIRE_OK(tac_program_build(rig->device, &desc, &program));
  REQUIRE_OK(
      tac_kernel_create(keep_program(program), programs[which].kernel, &rig->kernels[which]));
}

static tac_kernel_t *kernel_of(atomics_rig_t *rig, atomics_program_t program) {
  if (!rig->was_tried[program]) {
    rig->was_tried[program] = true;
    build(rig, program);
  }
  if (!rig->kernels[program]) {
    FAIL_CHECK("%s did not build; the first case that needed it says why", programs[program].name);
    test_end();
  }
  return rig->kernels[program];
}

void atomics_rig_run(atomics_rig_t *rig, atomics_program_t program, const atomics_request *request,
                     uint32_t items, uint64_t arrays[][ATOMICS_MAX_ITEMS]) {
  uint32_t word_bytes = programs[program].word_bytes;
  size_t array_count = programs[program].array_count;
  size_t count = array_count * items;
  uint32_t *narrow = rig->staging;
  uint64_t *wide = rig->staging;
  for (size_t i = 0; i < count; i++) {
    if (word_bytes == 4) narrow[i] = (uint32_t)arrays[i / items][i % items];
    if (word_bytes == 8) wide[i] = arrays[i / items][i % items];
  }

  tac_arg_t args[1 + MAX_ARRAYS] = {{TAC_ARG_VALUE, sizeof *request, request}};
  args[MAX_ARRAYS] = tac_kernels_local(rig->group_size * word_bytes);
  for (size_t i = 0; i < array_count; i++) {
    args[1 + i] = tac_kernels_pointer(rig->memory + i * items * word_bytes);
  }
  tac_launch_t launch = tac_kernels_launch(kernel_of(rig, program), items, args, COUNT_OF(args));
  launch.local_size[0] = rig->group_size;
  size_t bytes = count * word_bytes;
  REQUIRE_OK(tac_queue_copy(rig->queue, rig->memory, rig->staging, bytes, NO_WAITS, NULL));
  REQUIRE_OK(tac_queue_launch(rig->queue, &launch, NO_WAITS, NULL));
  REQUIRE_OK(wait_for(enqueue_copy(rig->queue, rig->staging, rig->memory, bytes, NO_WAITS)));

  for (size_t i = 0; i < count; i++) {
    arrays[i / items][i % items] = word_bytes == 4 ? narrow[i] : wide[i];
  }
}
