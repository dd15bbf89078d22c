// The least that passes the conformance suite: the required slots, over a driver whose every call
// blocks. The loader makes it asynchronous, and adds out-of-order queues, graphs and the timeline.
#include <stdlib.h>
#include <string.h>
#include <tactus/adapter.h>

#include "driver.h"

struct tac_adapter_program {
  driver_module_t module;
};

struct tac_adapter_kernel {
  const tac_host_kernel_t *code;
  tac_kernel_info_t info;
  uint32_t arg_bytes[];
};

struct tac_adapter_event {
  uint64_t start_ns, end_ns;
};

static const tac_adapter_loader_t *loader;
static max_align_t stateless;  // The device and its lanes.

static tac_status_t out_of_memory(const char *what) {
  return loader->fail(TAC_ERROR_OUT_OF_HOST_MEMORY, 0, "out of host memory for %s", what);
}

static tac_status_t enumerate(const tac_adapter_device_desc_t *const **out_devices,
                              uint32_t *out_count) {
  static const tac_device_info_t info = {
      .struct_size = sizeof info,
      .type = TAC_DEVICE_OTHER,
      .name = "Example device",
      .capabilities = TAC_CAP_HOST_MEMORY | TAC_CAP_SHARED_MEMORY,
      .memory_bytes = 1 << 30,
      .max_allocation_bytes = 1 << 30,
      .local_memory_bytes = DRIVER_LOCAL_BYTES,
      .max_group_count = {INT32_MAX, UINT16_MAX, UINT16_MAX},
      .max_group_size = DRIVER_MAX_GROUP_SIZE,
      .max_group_extent = {DRIVER_MAX_GROUP_SIZE, DRIVER_MAX_GROUP_SIZE, DRIVER_MAX_GROUP_SIZE},
      .max_arg_bytes = TAC_MAX_ARG_BYTES,
      .compute_units = 1,
      .allocation_alignment = DRIVER_ALIGNMENT,
      .timer_resolution_ns = 1,
      .image_formats = TAC_IMAGE_HOST_OBJECT,
      .atomic_orders = TAC_ORDER_RELAXED,
      .atomic_scopes = TAC_SCOPE_WORK_ITEM | TAC_SCOPE_SUB_GROUP | TAC_SCOPE_WORK_GROUP,
      .fence_orders = TAC_ORDER_RELAXED,
      .fence_scopes = TAC_SCOPE_WORK_ITEM | TAC_SCOPE_SUB_GROUP | TAC_SCOPE_WORK_GROUP};
  // A device with a counter of its own would describe it here, and fill the slot clock_sample.
  static const tac_adapter_device_desc_t device = {.struct_size = sizeof device,
                                                   .flags = TAC_ADAPTER_HOST_CLOCK,
                                                   .device = (void *)&stateless,
                                                   .info = &info,
                                                   .ticks_per_second = 1000000000,
                                                   .sample_bits = 64,
                                                   .stamp_bits = 64};
  static const tac_adapter_device_desc_t *const devices[] = {&device};
  *out_devices = devices;
  *out_count = 1;
  return TAC_OK;
}

static tac_status_t memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind,
                                    size_t bytes, size_t alignment, void **out_pointer) {
  (void)device, (void)kind, (void)alignment;
  return posix_memalign(out_pointer, DRIVER_ALIGNMENT, bytes) ? out_of_memory("a buffer") : TAC_OK;
}

static tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind,
                                void *pointer) {
  (void)device, (void)kind;
  free(pointer);
  return TAC_OK;
}

static void program_destroy(tac_adapter_program_t *program) {
  driver_unload(&program->module);
  free(program);
}

static tac_status_t program_build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                                  tac_adapter_program_desc_t *out_desc) {
  (void)device;
  tac_adapter_program_t *program = malloc(sizeof *program);
  if (!program) return out_of_memory("a program");
  const char *cause = driver_load(desc->image, desc->image_bytes, &program->module);
  if (cause) {
    loader->fail(TAC_ERROR_INVALID_IMAGE, 0, "cannot load the program: %s", cause);
    program_destroy(program);
    return TAC_ERROR_INVALID_IMAGE;
  }
  out_desc->program = program;
  return TAC_OK;
}

static tac_status_t kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                                  tac_adapter_kernel_desc_t *out_desc) {
  (void)native;
  const tac_host_kernel_t *const *entry = program->module.program->kernels_begin;
  const tac_host_kernel_t *const *end = program->module.program->kernels_end;
  while (entry < end && strcmp((*entry)->name, name) != 0) entry++;
  if (entry == end) return loader->fail(TAC_ERROR_NOT_FOUND, 0, "there is no kernel '%s'", name);

  const tac_host_kernel_t *code = *entry;
  tac_adapter_kernel_t *kernel = malloc(sizeof *kernel + code->parameter_count * sizeof(uint32_t));
  if (!kernel) return out_of_memory("a kernel");
  // The loader checks every launch against this.
  *kernel = (tac_adapter_kernel_t){.code = code,
                                   .info = {.struct_size = sizeof kernel->info,
                                            .arg_count = code->parameter_count,
                                            .max_group_size = DRIVER_MAX_GROUP_SIZE,
                                            .preferred_group_size = 32}};
  for (int d = 0; d < 3; d++) kernel->info.required_group_size[d] = code->required_local_size[d];
  for (uint32_t i = 0; i < code->parameter_count; i++) {
    kernel->arg_bytes[i] = code->parameters[i].size;
  }
  out_desc->kernel = kernel;
  out_desc->info = &kernel->info;
  out_desc->arg_bytes = kernel->arg_bytes;
  return TAC_OK;
}

static void kernel_destroy(tac_adapter_kernel_t *kernel) {
  free(kernel);
}

static tac_status_t lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                                tac_adapter_lane_t **out_lane, void **out_native) {
  (void)device, (void)desc;
  *out_lane = (void *)&stateless;
  *out_native = NULL;
  return TAC_OK;
}

static void lane_destroy(tac_adapter_lane_t *lane) {
  (void)lane;
}

static void run_copy(const tac_adapter_copy_t *copy) {
  for (size_t slice = 0; slice < copy->slices; slice++) {
    char *to = (char *)copy->destination + slice * copy->destination_slice_pitch;
    const char *from = (const char *)copy->source + slice * copy->source_slice_pitch;
    for (size_t row = 0; row < copy->rows; row++) {
      memcpy(to + row * copy->destination_row_pitch, from + row * copy->source_row_pitch,
             copy->row_bytes);
    }
  }
}

static void run_fill(const tac_adapter_fill_t *fill) {
  for (size_t row = 0; row < fill->rows; row++) {
    char *to = (char *)fill->destination + row * fill->row_pitch;
    for (size_t at = 0; at < fill->row_bytes; at += fill->pattern_bytes) {
      memcpy(to + at, fill->pattern, fill->pattern_bytes);
    }
  }
}

static tac_status_t run_command(const tac_adapter_command_t *command) {
  switch (command->kind) {
  case TAC_COMMAND_LAUNCH:
    if (driver_launch(command->as.launch.kernel->code, &command->as.launch)) return TAC_OK;
    return out_of_memory("a launch");
  case TAC_COMMAND_COPY:
    run_copy(&command->as.copy);
    return TAC_OK;
  case TAC_COMMAND_FILL:
    run_fill(&command->as.fill);
    return TAC_OK;
  case TAC_COMMAND_PREFETCH:
  case TAC_COMMAND_MARKER:
    return TAC_OK;
  default:
    return loader->fail(TAC_ERROR_UNSUPPORTED, 0, "command kind %d is unknown", (int)command->kind);
  }
}

// Work is declined until the loader offers it on a thread that may block. It has ended when this
// returns, so a lane is always idle and a submitted event always complete: waits need nothing.
static tac_status_t submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submission) {
  (void)lane;
  bool is_marker = submission->command->kind == TAC_COMMAND_MARKER;
  if (!is_marker && !(submission->flags & TAC_SUBMIT_MAY_BLOCK)) return TAC_NOT_READY;
  uint64_t start_ns = loader->time_now_ns();
  tac_status_t status = run_command(submission->command);
  uint64_t end_ns = is_marker ? start_ns : loader->time_now_ns();
  if (submission->signal) *submission->signal = (tac_adapter_event_t){start_ns, end_ns};
  return status;
}

static tac_status_t event_create(tac_adapter_device_t *device, bool timed,
                                 tac_adapter_event_t **out_event) {
  (void)device, (void)timed;
  *out_event = malloc(sizeof **out_event);
  return *out_event ? TAC_OK : out_of_memory("an event");
}

static void event_destroy(tac_adapter_event_t *event) {
  free(event);
}

static tac_status_t event_query(tac_adapter_event_t *event) {
  (void)event;
  return TAC_OK;
}

static tac_status_t event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps) {
  out_stamps->start_ticks = event->start_ns;
  out_stamps->end_ticks = event->end_ns;
  return TAC_OK;
}

const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *offered) {
  static const tac_adapter_t table = {.struct_size = sizeof table,
                                      .abi_version = TAC_ADAPTER_ABI_VERSION,
                                      .enumerate = enumerate,
                                      .memory_allocate = memory_allocate,
                                      .memory_free = memory_free,
                                      .program_build = program_build,
                                      .program_destroy = program_destroy,
                                      .kernel_create = kernel_create,
                                      .kernel_destroy = kernel_destroy,
                                      .lane_create = lane_create,
                                      .lane_destroy = lane_destroy,
                                      .submit = submit,
                                      .event_create = event_create,
                                      .event_destroy = event_destroy,
                                      .event_query = event_query,
                                      .event_get_stamps = event_get_stamps};
  if (offered->abi_version != TAC_ADAPTER_ABI_VERSION) return NULL;
  loader = offered;
  return &table;
}
