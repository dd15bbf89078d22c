// The one thing in which the plugins differ: what clients of Unified Runtime expect of each
// backend, where that is a convention and no capability of a device.
#ifndef TACTUS_UR_BACKEND_H_
#define TACTUS_UR_BACKEND_H_

#include "api.h"

typedef enum native_kind_t {
  NATIVE_QUEUE,
  NATIVE_EVENT,
  NATIVE_BUFFER,
  NATIVE_PROGRAM,
  NATIVE_KERNEL,
  NATIVE_KIND_COUNT
} native_kind_t;

typedef struct backend_t {
  const char *name;  // Tactus's name for it
  ur_backend_t id;
  const char *binary_target;  // of the images compiled for it; null where the device decides
  // What libraries look for on Intel's devices. Null if that is the driver's own name.
  const char *intel_platform_name;
  // The driver's spelling of compiler options, or null if it has none.
  struct {
    const char *optimize[4];  // by level
    const char *round_correctly;
  } options;
  // Where the driver counts references: the library and the functions that drop one.
  struct {
    const char *library;
    const char *functions[NATIVE_KIND_COUNT];
  } releases;
  bool has_shared_block;         // a launch can reserve dynamic work-group memory
  bool shares_across_devices;    // shared memory serves all of a platform's devices
  bool has_full_float;           // every rounding mode, denormals and FMA, in every type
  bool version_is_architecture;  // the SYCL runtime reads the architecture from the version
  bool shows_candidate_images;   // the SYCL runtime lets urDeviceSelectBinary see the images
  bool describes_native_queues;  // with an int32_t: whether it is an immediate command list
} backend_t;

extern const backend_t backend;

#endif  // TACTUS_UR_BACKEND_H_
