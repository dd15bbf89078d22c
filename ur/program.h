// A program: its images, and what has been built from them for each device.
#ifndef TACTUS_UR_PROGRAM_H_
#define TACTUS_UR_PROGRAM_H_

#include <pthread.h>

#include "program_images.h"

// A program on one device.
typedef struct build_t {
  image_t binary;  // as given for this device, if any
  ur_program_build_status_t status;
  ur_program_binary_type_t type;
  char *options, *log;  // may be null
  // One module, unless complete images were linked (see links_images()): those stay apart, and a
  // kernel or global is looked for in each.
  tac_program_t **modules;
  uint32_t module_count;
} build_t;

struct ur_program_handle_t_ {
  handle_t handle;
  ur_context_handle_t context;
  image_t il;
  metadata_t metadata;
  ur_native_handle_t owned;        // a native program that the client has handed over, or 0
  pthread_mutex_t lock;            // guards the rest; held during a build
  tac_spec_constant_t *constants;  // owns their values
  uint32_t constant_count;
  ur_device_handle_t *devices;  // that it is meant for; with room for all of the platform's
  uint32_t device_count;
  build_t builds[];  // by the device's index
};

// A program of modules that are built already: one or null for each of the context's devices. It
// retains them.
ur_result_t program_from_modules(ur_context_handle_t context, tac_program_t *const *modules,
                                 ur_program_handle_t *out_program);

// Whether a native program or kernel that works on this device may work on the context's others
// too.
bool program_spans_devices(ur_device_handle_t device);

// Makes it of that type for the devices or, with none, for all that it is meant for.
ur_result_t program_build(ur_program_handle_t program, uint32_t count,
                          const ur_device_handle_t *devices, const char *options,
                          ur_program_binary_type_t type);

// After UR_RESULT_ERROR_PROGRAM_LINK_FAILURE there is a program too, for its log.
ur_result_t program_link(ur_context_handle_t context, uint32_t device_count,
                         const ur_device_handle_t *devices, uint32_t count,
                         const ur_program_handle_t *inputs, const char *options,
                         ur_program_handle_t *out_program);

// The kernel `name` on `device`, or null if the program is not an executable there.
ur_result_t program_create_kernel(ur_program_handle_t program, ur_device_handle_t device,
                                  const char *name, tac_kernel_t **out_kernel);

// The program's one module on its first device that has any, not retained.
ur_result_t program_get_module(ur_program_handle_t program, tac_program_t **out_module,
                               ur_device_handle_t *out_device);

#endif  // TACTUS_UR_PROGRAM_H_
