// An adapter whose one device finishes every command at once, without doing it. Over it, all the
// time of an enqueue is the loader's. It lives in a folder of its own, where only `tactus bench`
// looks.
#include <stdlib.h>

#include "support.h"

struct tac_adapter_event {
  bool timed;
  uint64_t time_ns;
};

// Stands for every object that has no state.
static max_align_t nothing;

static tac_status_t enumerate(const tac_adapter_device_desc_t *const **out_devices,
                              uint32_t *out_count) {
  static const tac_device_info_t info = {
      .struct_size = sizeof info,
      .type = TAC_DEVICE_OTHER,
      .name = "The loader alone, over an adapter that does nothing",
      .capabilities = TAC_CAP_CONCURRENT_KERNELS,
      .max_group_size = 1024,
      .allocation_alignment = _Alignof(max_align_t),
      .timer_resolution_ns = 1,
      .image_formats = TAC_IMAGE_OPENCL_C};
  static const tac_adapter_device_desc_t device = {.struct_size = sizeof device,
                                                   .flags = TAC_ADAPTER_HOST_CLOCK,
                                                   .device = (void *)&nothing,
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
  *out_pointer = malloc(bytes);
  return *out_pointer ? TAC_OK : ADAPTER_OUT_OF_MEMORY("an allocation");
}

static tac_status_t memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind,
                                void *pointer) {
  (void)device, (void)kind;
  free(pointer);
  return TAC_OK;
}

static tac_status_t program_build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                                  tac_adapter_program_desc_t *out_desc) {
  (void)device, (void)desc;
  out_desc->program = (void *)&nothing;
  return TAC_OK;
}

static void program_destroy(tac_adapter_program_t *program) {
  (void)program;
}

static tac_status_t kernel_create(tac_adapter_program_t *program, const char *name, void *native,
                                  tac_adapter_kernel_desc_t *out_desc) {
  (void)program, (void)name, (void)native;
  static const tac_kernel_info_t info = {.struct_size = sizeof info,
                                         .arg_count = TAC_UNKNOWN_COUNT,
                                         .max_group_size = 1024,
                                         .preferred_group_size = 256};
  out_desc->kernel = (void *)&nothing;
  out_desc->info = &info;
  return TAC_OK;
}

static void kernel_destroy(tac_adapter_kernel_t *kernel) {
  (void)kernel;
}

static tac_status_t lane_create(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                                tac_adapter_lane_t **out_lane, void **out_native) {
  (void)device, (void)desc;
  *out_lane = (void *)&nothing;
  *out_native = NULL;
  return TAC_OK;
}

static void lane_destroy(tac_adapter_lane_t *lane) {
  (void)lane;
}

static tac_status_t lane_query(tac_adapter_lane_t *lane) {
  (void)lane;
  return TAC_OK;
}

static tac_status_t submit(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submission) {
  (void)lane;
  tac_adapter_event_t *signal = submission->signal;
  if (signal && signal->timed) signal->time_ns = adapter_loader->time_now_ns();
  return TAC_OK;
}

static tac_status_t event_create(tac_adapter_device_t *device, bool timed,
                                 tac_adapter_event_t **out_event) {
  (void)device;
  tac_adapter_event_t *event = malloc(sizeof *event);
  if (!event) return ADAPTER_OUT_OF_MEMORY("an event");
  *event = (tac_adapter_event_t){.timed = timed};
  *out_event = event;
  return TAC_OK;
}

static void event_destroy(tac_adapter_event_t *event) {
  free(event);
}

static tac_status_t event_query(tac_adapter_event_t *event) {
  (void)event;
  return TAC_OK;
}

static tac_status_t event_get_stamps(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps) {
  out_stamps->start_ticks = out_stamps->end_ticks = event->time_ns;
  return TAC_OK;
}

const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *loader) {
  static const tac_adapter_t table = {
      .struct_size = sizeof table,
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
      .lane_query = lane_query,
      .submit = submit,
      .event_create = event_create,
      .event_destroy = event_destroy,
      .event_query = event_query,
      .event_get_stamps = event_get_stamps,
  };
  return adapter_accept(loader, &table);
}
