// What the plugins know of a oneAPI release.
//
// A UR loader keeps one flat table of entry points for each adapter, and asks for it slice by
// slice. The version that it passes stays the same when the layout changes, but the distances
// between the slices' addresses do not, so they tell the release.
//
// layout.c and shims.c are compiled once for each release, with its headers and with RELEASE as in
// 202503. The rest of ur/ is compiled once, and uses only what all releases share.
#ifndef TACTUS_UR_RELEASE_RELEASE_H_
#define TACTUS_UR_RELEASE_RELEASE_H_

#include "api.h"

#define RELEASE_MAX_SLOTS 256

// Every slice that some release asks for, as urGet<name>ProcAddrTable. A loader starts with one of
// the first two.
// clang-format off
#define SLICES(X)                                                                               \
  X(Adapter) X(Global) X(BindlessImagesExp) X(CommandBufferExp) X(Context) X(Device)            \
  X(DeviceExp) X(Enqueue) X(EnqueueExp) X(Event) X(EventExp) X(GraphExp) X(IPCExp) X(Kernel)    \
  X(KernelExp) X(Mem) X(MemoryExportExp) X(PhysicalMem) X(Platform) X(Program) X(ProgramExp)    \
  X(Queue) X(QueueExp) X(Sampler) X(TensorMapExp) X(USM) X(USMExp) X(UsmP2PExp) X(VirtualMem)
// clang-format on

#define SLICE_ENUMERATOR(name) SLICE_##name,
typedef enum slice_t { SLICES(SLICE_ENUMERATOR) SLICE_COUNT } slice_t;

typedef struct slice_start_t {
  slice_t slice;
  uint32_t slot;
} slice_start_t;

typedef struct release_t {
  const char *name;
  ur_api_version_t version;
  const slice_start_t *starts;  // in the table's order; the last is SLICE_COUNT, at the table's end
  const char *const *function_names;  // by slot
  // Sets the slots of the entry points that are implemented.
  void (*fill)(entry_point_t *table);
} release_t;

#ifdef RELEASE

#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)
#define OF_THIS_RELEASE(name) JOIN(name##_, RELEASE)

enum {
#define _UR_API(function) LISTED_##function,
#include <ur_api_funcs.def>
#undef _UR_API
};

// The table is in the order of ur_api_funcs.def. That of 2025.3 has one slot that the list lacks.
#define SLOT_OF(listed) \
  ((listed) + (RELEASE == 202503 && (listed) >= LISTED_urEnqueueNativeCommandExp))
#define SLOT(function) SLOT_OF(LISTED_##function)

// Sets the slots of the entry points that differ among the releases.
void OF_THIS_RELEASE(shims_fill)(entry_point_t *table);

#endif

#endif  // TACTUS_UR_RELEASE_RELEASE_H_
