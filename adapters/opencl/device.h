// A device: what it is, and what Tactus keeps on it.
#ifndef TACTUS_ADAPTERS_OPENCL_DEVICE_H_
#define TACTUS_ADAPTERS_OPENCL_DEVICE_H_

#include "clock.h"
#include "memory.h"
#include "platform.h"
#include "row_kernel.h"

#define OCL_VENDOR_NVIDIA 0x10de

// Lives as long as the process.
struct tac_adapter_device {
  // Fixed by ocl_device_init().
  ocl_platform_t *platform;
  cl_device_id id;
  unsigned version;  // As ocl_parse_version() gives it; no higher than the platform's.
  bool uses_usm;     // Pointers come from cl_intel_unified_shared_memory; otherwise from SVM.
  bool has_sub_groups;
  bool has_non_uniform_groups;
  // PoCL compiles a kernel when it starts, so a launch that it took can fail. The commands that are
  // behind it in its queue at that moment fail too, and later ones know nothing of it.
  bool fails_late;
  // At exit Intel's CPU runtime finishes one queue after another, and runs no other meanwhile. So
  // it never ends while a command still waits for another queue.
  bool waits_hang_exit;
  // NVIDIA's driver takes no null for SVM, and no cl_mem for an argument that has ever been SVM.
  // It crashes if an allocation that a kernel was told of is freed before the launch has run.
  bool has_fragile_svm;
  size_t buffer_alignment;  // Of a sub-buffer's origin.
  cl_device_svm_capabilities svm;
  tac_adapter_device_desc_t desc;
  tac_device_info_t info;
  char architecture[16];
  char pci_address[24];
  char unavailable_reason[320];

  // Each of these starts as zeros, and is written by the file of its name.
  ocl_memory_t memory;
  ocl_row_kernel_t row_kernel;
  ocl_clock_t clock;
};

// Cannot fail: a device that cannot be read or used gets an unavailable_reason.
void ocl_device_init(tac_adapter_device_t *device, ocl_platform_t *platform, cl_device_id id);

bool ocl_device_has_extension(const tac_adapter_device_t *device, const char *name);

static inline bool ocl_device_can(const tac_adapter_device_t *device, uint64_t capabilities) {
  return (device->info.capabilities & capabilities) == capabilities;
}

tac_status_t ocl_device_open(tac_adapter_device_t *device, tac_native_device_t *out_native);

// After a failure, tells whether the device's context has died with it. Leaves the message alone.
bool ocl_device_is_lost(const tac_adapter_device_t *device);

tac_status_t ocl_device_get_free_memory(tac_adapter_device_t *device, uint64_t *out_bytes);
tac_status_t ocl_device_can_access_peer(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                        bool *out_can_access);
tac_status_t ocl_device_set_peer_access(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                        bool enabled);

#endif  // TACTUS_ADAPTERS_OPENCL_DEVICE_H_
