#include "rig.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files.h"
#include "sim.h"

char rig_message[4096];
char rig_log[4096];

static tac_status_t fail(tac_status_t status, int64_t native_code, const char *format, ...) {
  (void)native_code;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(rig_message, sizeof rig_message, format, arguments);
  va_end(arguments);
  return status;
}

static void append_to_log(const char *format, ...) {
  const size_t used = strlen(rig_log);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(rig_log + used, sizeof rig_log - used, format, arguments);
  va_end(arguments);
}

void (*rig_before_time)(void);

static uint64_t time_now_ns(void) {
  if (rig_before_time) rig_before_time();
  return sim_time_now_ns();
}

static const char *setting(const char *name) {
  const char *value = getenv(name);
  REQUIRE(value != NULL);
  return value;
}

const tac_adapter_t *rig_load(void) {
  static const tac_adapter_loader_t loader = {sizeof loader, TAC_ADAPTER_ABI_VERSION, fail,
                                              append_to_log, time_now_ns};
  void *library = dlopen(setting("TACTUS_TEST_ADAPTER"), RTLD_NOW);
  REQUIRE(library != NULL);
  __typeof__(&tac_adapter_handshake) handshake = dlsym(library, "tac_adapter_handshake");
  REQUIRE(handshake != NULL);
  return handshake(&loader);
}

static tac_program_desc_t read_image(void) {
  const file_t image = file_read(setting("TACTUS_TEST_IMAGE"));
  return (tac_program_desc_t){.struct_size = sizeof(tac_program_desc_t),
                              .image = image.data,
                              .image_bytes = image.bytes,
                              .options = "",
                              .format = image.data[0] == 0x7F ? TAC_IMAGE_CUBIN : TAC_IMAGE_PTX};
}

const rig_t *rig_get(void) {
  static rig_t rig;
  if (rig.empty) return &rig;
  rig.adapter = rig_load();
  REQUIRE_OK(rig.adapter->enumerate(&rig.descs, &rig.device_count));
  rig.device = rig.descs[0]->device;
  rig.is_cuda = rig.descs[0]->info->vendor_id == 0x10DE;
  tac_native_device_t native = {.struct_size = sizeof native};
  REQUIRE_OK(rig.adapter->device_open(rig.device, &native));

  rig.context = native.context;
  const tac_adapter_lane_desc_t lane = {.struct_size = sizeof lane};
  REQUIRE_OK(rig.adapter->lane_create(rig.device, &lane, &rig.lane, &rig.stream));
  rig.image = read_image();
  tac_adapter_program_desc_t program = {.struct_size = sizeof program};
  REQUIRE_OK(rig.adapter->program_build(rig.device, &rig.image, &program));
  rig.program = program.program;
  tac_adapter_kernel_desc_t kernel = {.struct_size = sizeof kernel};
  REQUIRE_OK(rig.adapter->kernel_create(rig.program, "empty", NULL, &kernel));
  rig.empty = kernel.kernel;
  return &rig;
}

tac_adapter_event_t *rig_event(bool timed) {
  tac_adapter_event_t *event;
  REQUIRE_OK(rig_get()->adapter->event_create(rig_get()->device, timed, &event));
  return event;
}

void *rig_allocate(tac_memory_kind_t kind, size_t bytes) {
  void *pointer;
  REQUIRE_OK(rig_get()->adapter->memory_allocate(rig_get()->device, kind, bytes, 1, &pointer));
  return pointer;
}

tac_adapter_command_t rig_launch_command(tac_adapter_kernel_t *kernel) {
  return (tac_adapter_command_t){
      .struct_size = sizeof(tac_adapter_command_t),
      .kind = TAC_COMMAND_LAUNCH,
      .as.launch = {
          .kernel = kernel, .global_size = {1, 1, 1}, .local_size = {1, 1, 1}, .dimensions = 1}};
}

// It leaves the kinds of memory for the adapter to find out.
tac_adapter_command_t rig_copy_command(void *to, const void *from, size_t bytes) {
  return (tac_adapter_command_t){.struct_size = sizeof(tac_adapter_command_t),
                                 .kind = TAC_COMMAND_COPY,
                                 .as.copy = {to, from, bytes, 1, 1, bytes, bytes, bytes, bytes,
                                             TAC_MEMORY_UNKNOWN, TAC_MEMORY_UNKNOWN}};
}

tac_status_t rig_submit(const tac_adapter_command_t *command, uint32_t flags,
                        tac_adapter_event_t *signal) {
  const tac_adapter_submit_t submit = {.struct_size = sizeof submit,
                                       .flags = flags,
                                       .command = command,
                                       .submit_time = TAC_SUBMIT_TIME_HOST_CLOCK,
                                       .signal = signal};
  return rig_get()->adapter->submit(rig_get()->lane, &submit);
}

void rig_wait(tac_adapter_event_t *event) {
  tac_status_t status;
  while ((status = rig_get()->adapter->event_query(event)) == TAC_NOT_READY) usleep(20);
  REQUIRE_OK(status);
}

void rig_finish(void) {
  tac_status_t status;
  while ((status = rig_get()->adapter->lane_query(rig_get()->lane)) == TAC_NOT_READY) usleep(20);
  REQUIRE_OK(status);
}

void rig_run(const tac_adapter_command_t *command) {
  tac_status_t status = rig_submit(command, 0, NULL);
  if (status == TAC_NOT_READY) status = rig_submit(command, TAC_SUBMIT_MAY_BLOCK, NULL);
  REQUIRE_OK(status);
  rig_finish();
}

tac_adapter_clock_sample_t rig_sample(void) {
  tac_adapter_clock_sample_t sample = {.struct_size = sizeof sample};
  REQUIRE_OK(rig_get()->adapter->clock_sample(rig_get()->device, &sample));
  return sample;
}

tac_adapter_stamps_t rig_stamps(tac_adapter_event_t *event) {
  tac_adapter_stamps_t stamps = {.struct_size = sizeof stamps};
  REQUIRE_OK(rig_get()->adapter->event_get_stamps(event, &stamps));
  return stamps;
}
