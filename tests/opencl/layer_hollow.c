// Memory that is only addresses, so that transfers of gigabytes can be counted at no cost.
#include <sys/mman.h>

#include "layer_parts.h"

static cl_icd_dispatch next;

static void *allocate(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
  if (!layer.hollow) return next.clSVMAlloc(context, flags, bytes, alignment);
  void *addresses =
      mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return addresses == MAP_FAILED ? NULL : addresses;
}

static void release(cl_context context, void *pointer) {
  if (!layer.hollow) next.clSVMFree(context, pointer);
}

static void count(const char *destination, size_t bytes) {
  if (bytes == sizeof(cl_uint)) return;  // A stamp.
  layer.pieces++;
  if (bytes > layer.largest_piece_bytes) layer.largest_piece_bytes = bytes;
  layer.gaps += atomic_exchange(&layer.pieces_end, destination + bytes) != destination;
}

static cl_int fill(cl_command_queue queue, void *destination, const void *pattern,
                   size_t pattern_bytes, size_t bytes, cl_uint wait_count, const cl_event *waits,
                   cl_event *out_event) {
  if (!layer.hollow) {
    return next.clEnqueueSVMMemFill(queue, destination, pattern, pattern_bytes, bytes, wait_count,
                                    waits, out_event);
  }
  if (bytes % pattern_bytes != 0) return CL_INVALID_VALUE;
  count(destination, bytes);
  return next.clEnqueueBarrierWithWaitList(queue, wait_count, waits, out_event);
}

static cl_int copy(cl_command_queue queue, cl_bool blocking, void *destination, const void *source,
                   size_t bytes, cl_uint wait_count, const cl_event *waits, cl_event *out_event) {
  if (!layer.hollow) {
    return next.clEnqueueSVMMemcpy(queue, blocking, destination, source, bytes, wait_count, waits,
                                   out_event);
  }
  count(destination, bytes);
  layer.sources_end = (const char *)source + bytes;
  return next.clEnqueueBarrierWithWaitList(queue, wait_count, waits, out_event);
}

void layer_add_hollow(cl_icd_dispatch *table) {
  next = *table;
  table->clSVMAlloc = allocate;
  table->clSVMFree = release;
  table->clEnqueueSVMMemFill = fill;
  table->clEnqueueSVMMemcpy = copy;
}
