// Everything that depends on the oneAPI release: the layout of the UR loader's tables, and what the
// SYCL runtime passes beyond the specification.
//
// oneAPI ships no ur_ddi.h. Its loader keeps one flat table for each adapter, in the order of
// ur_api_funcs.def, and asks for it slice by slice. The version number that it passes stays the
// same when the layout changes, but the distances between the slices' addresses do not.
//
// The build compiles this file first, and leaves the plugins out if that fails.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "api.h"

#define RELEASE_NAME "oneAPI 2025.3"

// An entry point that no file defines has the address null.
#define _UR_API(function) extern __typeof__(function)(function) __attribute__((weak));
#include <ur_api_funcs.def>
#undef _UR_API

enum {
#define _UR_API(function) LISTED_##function,
#include <ur_api_funcs.def>
#undef _UR_API
};

_Static_assert(UR_API_VERSION_CURRENT == UR_MAKE_VERSION(0, 12) &&
                   LISTED_urEnqueueNativeCommandExp == 122 && LISTED_urLoaderConfigCreate == 211,
               "ur_api.h is not that of " RELEASE_NAME);

// The loader's table has one slot that the list lacks, before urEnqueueNativeCommandExp.
#define SLOT_OF(listed) ((listed) + ((listed) >= LISTED_urEnqueueNativeCommandExp))
#define SLOT(function) SLOT_OF(LISTED_##function)
#define SLOT_COUNT SLOT(urLoaderConfigCreate)

// Each table, its first function, and the function that follows its last.
#define TABLES(X)                                                                                \
  X(Adapter, urAdapterGet, urPlatformGet)                                                        \
  X(Platform, urPlatformGet, urContextCreate)                                                    \
  X(Context, urContextCreate, urEventGetInfo)                                                    \
  X(Event, urEventGetInfo, urProgramCreateWithIL)                                                \
  X(Program, urProgramCreateWithIL, urProgramBuildExp)                                           \
  X(ProgramExp, urProgramBuildExp, urKernelCreate)                                               \
  X(Kernel, urKernelCreate, urQueueGetInfo)                                                      \
  X(Queue, urQueueGetInfo, urSamplerCreate)                                                      \
  X(Sampler, urSamplerCreate, urMemImageCreate)                                                  \
  X(Mem, urMemImageCreate, urPhysicalMemCreate)                                                  \
  X(PhysicalMem, urPhysicalMemCreate, urEnqueueKernelLaunch)                                     \
  X(Enqueue, urEnqueueKernelLaunch, urEnqueueUSMDeviceAllocExp)                                  \
  X(EnqueueExp, urEnqueueUSMDeviceAllocExp, urUSMHostAlloc)                                      \
  X(USM, urUSMHostAlloc, urUSMPoolCreateExp)                                                     \
  X(USMExp, urUSMPoolCreateExp, urBindlessImagesUnsampledImageHandleDestroyExp)                  \
  X(BindlessImagesExp, urBindlessImagesUnsampledImageHandleDestroyExp, urCommandBufferCreateExp) \
  X(CommandBufferExp, urCommandBufferCreateExp, urMemoryExportAllocExportableMemoryExp)          \
  X(MemoryExportExp, urMemoryExportAllocExportableMemoryExp, urUsmP2PEnablePeerAccessExp)        \
  X(UsmP2PExp, urUsmP2PEnablePeerAccessExp, urVirtualMemGranularityGetInfo)                      \
  X(VirtualMem, urVirtualMemGranularityGetInfo, urDeviceGet)                                     \
  X(Device, urDeviceGet, urLoaderConfigCreate)

entry_point_t release_table[SLOT_COUNT];

// The loader asks for the tables on one thread, Adapter first.
static uintptr_t loader_table;
static bool declined;

// Stands in for any signature: on Linux the caller removes the arguments.
static ur_result_t unsupported(void) {
  return UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

static void fill_release_table(void) {
  static const entry_point_t listed[] = {
#define _UR_API(function) (entry_point_t)(function),
#include <ur_api_funcs.def>
#undef _UR_API
  };
  for (int slot = 0; slot < SLOT_COUNT; slot++) release_table[slot] = (entry_point_t)unsupported;
  for (int i = 0; i < LISTED_urLoaderConfigCreate; i++) {
    if (listed[i]) release_table[SLOT_OF(i)] = listed[i];
  }
}

// No logger exists this early, and the loader drops an adapter without a word.
static ur_result_t decline(const char *difference) {
  if (!declined) {
    fprintf(stderr,
            "tactus: the %s plugin was built for " RELEASE_NAME
            " and declines this Unified Runtime loader: %s\n",
            backend.name, difference);
  }
  declined = true;
  return UR_RESULT_ERROR_UNSUPPORTED_VERSION;
}

static ur_result_t get_table(const char *name, size_t first, size_t end, ur_api_version_t version,
                             void *table) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_release_table);
  if (!table) return UR_RESULT_ERROR_INVALID_NULL_POINTER;
  if (first == 0) {
    loader_table = (uintptr_t)table;
    declined = false;
  }

  char difference[128] = "";
  intptr_t slot = (intptr_t)((uintptr_t)table - loader_table) / (intptr_t)sizeof(entry_point_t);
  if (version != UR_API_VERSION_CURRENT) {
    snprintf(difference, sizeof difference, "its version is %d.%d, not %d.%d",
             UR_MAJOR_VERSION(version), UR_MINOR_VERSION(version),
             UR_MAJOR_VERSION(UR_API_VERSION_CURRENT), UR_MINOR_VERSION(UR_API_VERSION_CURRENT));
  } else if (slot != (intptr_t)first) {
    snprintf(difference, sizeof difference, "its %s table starts at entry %td, not %zu", name, slot,
             first);
  }
  if (difference[0] || declined) return decline(difference);
  memcpy(table, &release_table[first], (end - first) * sizeof(entry_point_t));
  return UR_RESULT_SUCCESS;
}

bool release_is_accepted(void) {
  return !declined;
}

// For HIP the SYCL runtime points `pNext` at an address and a length, and leaves `stype` unset.
bool release_peek_image(const ur_device_binary_t *binary, const void **out_data,
                        size_t *out_bytes) {
  const struct {
    const void *data;
    size_t bytes;
  } *image = binary->pNext;
  if (backend.id != UR_BACKEND_HIP || !image || binary->stype == UR_STRUCTURE_TYPE_DEVICE_BINARY) {
    return false;
  }
  *out_data = image->data;
  *out_bytes = image->bytes;
  return true;
}

#define DEFINE_GETTER(name, first, next)                                          \
  __attribute__((visibility("default")))                                          \
  ur_result_t urGet##name##ProcAddrTable(ur_api_version_t version, void *table);  \
  ur_result_t urGet##name##ProcAddrTable(ur_api_version_t version, void *table) { \
    return get_table(#name, SLOT(first), SLOT(next), version, table);             \
  }
TABLES(DEFINE_GETTER)
