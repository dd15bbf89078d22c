#include "resource/program.h"

#include <stdlib.h>
#include <string.h>

#include "engine/chain.h"
#include "format/image.h"
#include "resource/reclaim.h"

// While the device is never idle, this many released programs are kept before a build destroys
// them.
enum { MOST_UNUSED = 64 };

// Released programs whose work has ended. A driver that unloads one may wait for every running
// kernel, the program's own native ones too, and stall all launches meanwhile. So that is left to
// calls that may wait for the device anyway.
typedef struct {
  pthread_mutex_t lock;  // Guards the rest. No other lock is taken under it.
  job_t *first;
  size_t count;
} unused_t;

DEFINE_DEVICE_PART(unused_of, unused_t, DEVICE_PART_PROGRAMS)

static void discard(tac_program_t *program) {
  pthread_mutex_destroy(&program->lock);
  program->handle.kind = HANDLE_RELEASED;
  free(program->image);
  free(program->options);
  free(program);
}

static void destroy(job_t *job) {
  tac_program_t *program = CONTAINER_OF(job, tac_program_t, clean_up);
  const tac_adapter_t *adapter = program->device->adapter;
  bool is_forgotten = false;
  while (program->kernels.root) {
    listed_kernel_t *listed = CONTAINER_OF(program->kernels.root, listed_kernel_t, node);
    tree_remove(&program->kernels, &listed->node);
    if (!is_forgotten && listed->kernel.batching.was_chained) {
      chains_forget_kernels(program->device);
      is_forgotten = true;
    }
    adapter->kernel_destroy(listed->kernel.desc.kernel);
    listed->kernel.handle.kind = HANDLE_RELEASED;
    free(listed);
  }
  adapter->program_destroy(program->desc.program);
  discard(program);
}

static void set_aside(job_t *job) {
  unused_t *unused = unused_of(CONTAINER_OF(job, tac_program_t, clean_up)->device);
  pthread_mutex_lock(&unused->lock);
  job->next = unused->first;
  unused->first = job;
  unused->count++;
  pthread_mutex_unlock(&unused->lock);
}

// NULL unless more than `kept` are unused.
static job_t *take_unused(tac_device_t *device, size_t kept) {
  unused_t *unused = unused_of(device);
  pthread_mutex_lock(&unused->lock);
  job_t *job = unused->count > kept ? unused->first : NULL;
  if (job) {
    unused->first = job->next;
    unused->count--;
  }
  pthread_mutex_unlock(&unused->lock);
  return job;
}

static void destroy_unused(tac_device_t *device, size_t kept) {
  if (!process_begin_housekeeping()) return;
  for (job_t *job; (job = take_unused(device, kept));) destroy(job);
  process_end_housekeeping();
}

void program_destroy_unused(tac_device_t *device) {
  destroy_unused(device, 0);
}

static void make_room(tac_device_t *device) {
  destroy_unused(device, device_is_idle(device, IDLE_BUT_FOR_NATIVE_WORK) ? 0 : MOST_UNUSED);
}

static tac_status_t begin(tac_device_t *device, const char *options, tac_program_t **out_program) {
  TRY(device_open(device));
  tac_program_t *program = calloc(1, sizeof *program);
  if (!program) return OUT_OF_MEMORY("a program");
  handle_init(&program->handle, HANDLE_PROGRAM, REF_USER);
  pthread_mutex_init(&program->lock, NULL);
  program->device = device;
  program->desc.struct_size = sizeof program->desc;
  program->clean_up.run = set_aside;
  program->options = strdup(options ? options : "");
  if (!program->options) {
    discard(program);
    return OUT_OF_MEMORY("a program's options");
  }
  *out_program = program;
  return TAC_OK;
}

// Hands out a program from begin(), or discards it if making it has failed.
static tac_status_t conclude(tac_program_t *program, tac_status_t status,
                             tac_program_t **out_program) {
  status = device_note(program->device, status);
  if (status == TAC_OK) {
    *out_program = program;
  } else {
    discard(program);
  }
  return status;
}

static tac_status_t check_constants(const tac_spec_constant_t *constants, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (!constants[i].value || constants[i].bytes == 0) {
      return FAIL(TAC_ERROR_INVALID_ARGUMENT, "specialization constant %u has no value",
                  constants[i].id);
    }
  }
  return TAC_OK;
}

static tac_status_t build(tac_program_t *program, tac_program_desc_t desc) {
  program->flags = desc.flags;
  program->image = image_copy(desc.image, desc.image_bytes, desc.format, &program->image_bytes);
  if (!program->image) return OUT_OF_MEMORY("a program's image");
  void *constants = NULL;
  tac_status_t status = struct_pack(desc.constants, desc.constant_count, desc.constant_stride,
                                    SIZES_OF(desc.constants), "constants", &constants);
  desc.struct_size = sizeof desc;
  desc.image = program->image;
  desc.image_bytes = program->image_bytes;
  desc.options = program->options;
  desc.constants = constants;
  desc.constant_stride = sizeof *desc.constants;
  tac_device_t *device = program->device;
  if (status == TAC_OK) status = check_constants(desc.constants, desc.constant_count);
  if (status == TAC_OK) {
    status = device->adapter->program_build(device->native, &desc, &program->desc);
  }
  if (status == TAC_ERROR_OUT_OF_DEVICE_MEMORY) {
    program_destroy_unused(device);
    reclaim_everything(device);
    status = device->adapter->program_build(device->native, &desc, &program->desc);
  }
  free(constants);
  return status;
}

static tac_status_t require_linker(const tac_device_t *device) {
  return device_require(device, device_has(device, TAC_CAP_LINK) && device->adapter->program_link,
                        "compiling and linking apart");
}

tac_status_t tac_program_build(tac_device_t *device, const tac_program_desc_t *desc,
                               tac_program_t **out_program) {
  TRY(handle_check(device, HANDLE_DEVICE));
  CHECK_INPUT(desc);
  TRY(struct_check_unset(desc->reserved, "desc"));
  CHECK_POINTER(desc->image);
  CHECK_POINTER(out_program);
  TRY(check_flags(desc->flags, TAC_PROGRAM_COMPILE_ONLY, "program"));
  if (desc->flags & TAC_PROGRAM_COMPILE_ONLY) TRY(require_linker(device));
  if (desc->constant_count > 0) {
    CHECK_POINTER(desc->constants);
    TRY(device_require(device, device_has(device, TAC_CAP_SPEC_CONSTANTS),
                       "specialization constants"));
  }
  tac_program_desc_t checked = *desc;
  TRY(image_identify(desc->image, desc->image_bytes, desc->format, device->info.image_formats,
                     &checked.format));
  make_room(device);
  tac_program_t *program = NULL;
  TRY(begin(device, desc->options, &program));
  return conclude(program, build(program, checked), out_program);
}

static tac_status_t link_inputs(tac_program_t *program, uint32_t count,
                                tac_program_t *const *inputs) {
  tac_adapter_program_t **natives = calloc(count, sizeof(tac_adapter_program_t *));
  if (!natives) return OUT_OF_MEMORY("the programs to link");
  for (uint32_t i = 0; i < count; i++) natives[i] = inputs[i]->desc.program;
  tac_device_t *device = program->device;
  tac_status_t status = device->adapter->program_link(device->native, count, natives,
                                                      program->options, &program->desc);
  free(natives);
  return status;
}

tac_status_t tac_program_link(uint32_t count, tac_program_t *const *programs, const char *options,
                              tac_program_t **out_program) {
  TRY(process_check());
  if (count == 0) return FAIL(TAC_ERROR_INVALID_ARGUMENT, "there are no programs to link");
  CHECK_POINTER(programs);
  CHECK_POINTER(out_program);
  for (uint32_t i = 0; i < count; i++) {
    TRY(handle_check(programs[i], HANDLE_PROGRAM));
    if (programs[i]->device != programs[0]->device) {
      return FAIL(TAC_ERROR_INVALID_ARGUMENT, "program %u is of another device than the first", i);
    }
    if (!(programs[i]->flags & TAC_PROGRAM_COMPILE_ONLY)) {
      return FAIL(TAC_ERROR_INVALID_ARGUMENT,
                  "program %u cannot be linked: it was not built with TAC_PROGRAM_COMPILE_ONLY", i);
    }
  }
  make_room(programs[0]->device);
  tac_program_t *program = NULL;
  TRY(begin(programs[0]->device, options, &program));
  return conclude(program, link_inputs(program, count, programs), out_program);
}

tac_status_t program_wrap(tac_device_t *device, void *native, tac_program_t **out_program) {
  tac_program_t *program = NULL;
  TRY(begin(device, NULL, &program));
  program->clean_up.run = destroy;  // Nothing is unloaded.
  program->is_wrapped = true;
  return conclude(program, device->adapter->program_wrap(device->native, native, &program->desc),
                  out_program);
}

tac_status_t tac_program_wrap(tac_device_t *device, void *native, tac_program_t **out_program) {
  TRY(device_open_for_wrapping(device));
  CHECK_POINTER(native);
  CHECK_POINTER(out_program);
  return program_wrap(device, native, out_program);
}

tac_status_t tac_program_retain(tac_program_t *program) {
  return handle_retain(program, HANDLE_PROGRAM);
}

tac_status_t tac_program_release(tac_program_t *program) {
  if (!program) return TAC_OK;
  TRY(handle_check_release(program, HANDLE_PROGRAM));
  if (handle_unref(&program->handle, REF_USER)) {
    device_clean_up_after_work(program->device, &program->clean_up);
  }
  return TAC_OK;
}

tac_status_t tac_program_get_info(tac_program_t *program, tac_program_info_t *out_info) {
  TRY(handle_check(program, HANDLE_PROGRAM));
  CHECK_OUTPUT(out_info);
  tac_program_info_t info = {.flags = program->flags,
                             .device = program->device,
                             .options = program->options,
                             .log = program->desc.log ? program->desc.log : "",
                             .kernel_names = program->desc.kernel_names};
  struct_write(out_info, &info, sizeof info);
  return TAC_OK;
}

static tac_status_t fetch_binary(tac_program_t *program) {
  const tac_device_t *device = program->device;
  const void *binary = NULL;
  size_t bytes = 0;
  tac_status_t status = TAC_ERROR_UNSUPPORTED;
  if (device->adapter->program_get_binary) {
    status = device->adapter->program_get_binary(program->desc.program, &binary, &bytes);
  }
  if (status == TAC_ERROR_UNSUPPORTED) {
    binary = program->image;
    bytes = program->image_bytes;
    status = device_require(device, binary != NULL, "handing out this program's binary");
  }
  TRY(status);
  program->binary = binary;
  program->binary_bytes = bytes;
  return TAC_OK;
}

tac_status_t tac_program_get_binary(tac_program_t *program, const void **out_image,
                                    size_t *out_bytes) {
  TRY(handle_check(program, HANDLE_PROGRAM));
  CHECK_POINTER(out_image);
  CHECK_POINTER(out_bytes);
  pthread_mutex_lock(&program->lock);
  tac_status_t status = program->binary ? TAC_OK : fetch_binary(program);
  pthread_mutex_unlock(&program->lock);
  TRY(status);
  *out_image = program->binary;
  *out_bytes = program->binary_bytes;
  return TAC_OK;
}

tac_status_t program_check_linked(const tac_program_t *program) {
  TRY(handle_check(program, HANDLE_PROGRAM));
  if (!(program->flags & TAC_PROGRAM_COMPILE_ONLY)) return device_check_alive(program->device);
  return FAIL(TAC_ERROR_INVALID_STATE, "the program is compile-only; link it first");
}

tac_status_t tac_program_get_global(tac_program_t *program, const char *name, void **out_pointer,
                                    size_t *out_bytes) {
  TRY(program_check_linked(program));
  CHECK_POINTER(name);
  CHECK_POINTER(out_pointer);
  tac_device_t *device = program->device;
  bool has_globals =
      device_has(device, TAC_CAP_PROGRAM_GLOBALS) && device->adapter->program_get_global;
  TRY(device_require(device, has_globals, "access to a program's globals"));
  void *pointer = NULL;
  size_t bytes = 0;
  TRY(device_note(
      device, device->adapter->program_get_global(program->desc.program, name, &pointer, &bytes)));
  *out_pointer = pointer;
  if (out_bytes) *out_bytes = bytes;
  return TAC_OK;
}

tac_status_t tac_program_get_native(tac_program_t *program, void **out_native) {
  TRY(handle_check(program, HANDLE_PROGRAM));
  CHECK_POINTER(out_native);
  TRY(device_require(program->device, program->desc.native != NULL,
                     "a native handle for this program"));
  *out_native = program->desc.native;
  return TAC_OK;
}
