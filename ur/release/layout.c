// Where one release's loader has each entry point.
#include "release.h"

// An entry point that no file defines has the address null.
#define _UR_API(function) extern __typeof__(function)(function) __attribute__((weak));
#include <ur_api_funcs.def>
#undef _UR_API

// The list ends with the loader's own functions.
_Static_assert(SLOT(urLoaderConfigCreate) <= RELEASE_MAX_SLOTS, "the table has grown");

#define START(slice, function) \
  { SLICE_##slice, SLOT(function) }

static const slice_start_t starts[] = {
    START(Adapter, urAdapterGet),
    START(Platform, urPlatformGet),
    START(Context, urContextCreate),
    START(Event, urEventGetInfo),
#if RELEASE >= 202602
    START(EventExp, urEventCreateExp),
#endif
    START(Program, urProgramCreateWithIL),
#if RELEASE >= 202600
    START(ProgramExp, urProgramDynamicLinkExp),
#else
    START(ProgramExp, urProgramBuildExp),
#endif
    START(Kernel, urKernelCreate),
    START(Queue, urQueueGetInfo),
#if RELEASE >= 202600
    START(QueueExp, urQueueBeginGraphCaptureExp),
#endif
    START(Sampler, urSamplerCreate),
    START(Mem, urMemImageCreate),
    START(PhysicalMem, urPhysicalMemCreate),
#if RELEASE >= 202602
    START(Enqueue, urEnqueueEventsWait),
#else
    START(Enqueue, urEnqueueKernelLaunch),
#endif
#if RELEASE >= 202600
    START(EnqueueExp, urEnqueueKernelLaunchWithArgsExp),
#else
    START(EnqueueExp, urEnqueueUSMDeviceAllocExp),
#endif
    START(USM, urUSMHostAlloc),
    START(USMExp, urUSMPoolCreateExp),
    START(BindlessImagesExp, urBindlessImagesUnsampledImageHandleDestroyExp),
    START(CommandBufferExp, urCommandBufferCreateExp),
#if RELEASE >= 202600
    START(GraphExp, urGraphCreateExp),
    START(IPCExp, urIPCGetMemHandleExp),
#endif
    START(MemoryExportExp, urMemoryExportAllocExportableMemoryExp),
    START(UsmP2PExp, urUsmP2PEnablePeerAccessExp),
    START(VirtualMem, urVirtualMemGranularityGetInfo),
    START(Device, urDeviceGet),
#if RELEASE >= 202600
    START(DeviceExp, urDeviceWaitExp),
#endif
    START(COUNT, urLoaderConfigCreate),
};

static const char *const function_names[] = {
#define _UR_API(function) [SLOT(function)] = #function,
#include <ur_api_funcs.def>
#undef _UR_API
};

static void fill(entry_point_t *table) {
  static const entry_point_t defined[] = {
#define _UR_API(function) [SLOT(function)] = (entry_point_t)(function),
#include <ur_api_funcs.def>
#undef _UR_API
  };
  for (int slot = 0; slot < SLOT(urLoaderConfigCreate); slot++) {
    if (defined[slot]) table[slot] = defined[slot];
  }
  OF_THIS_RELEASE(shims_fill)(table);
}

const release_t OF_THIS_RELEASE(release) = {RELEASE_NAME, UR_API_VERSION_CURRENT, starts,
                                            function_names, fill};
