#include "sequence.h"

#include <sys/param.h>

#include "buffer.h"
#include "device.h"

// A fill of 2^31 bytes or more never ends on NVIDIA's driver, so no driver gets a size that needs
// 32 bits. This is a multiple of every pattern.
#define MAX_PIECE_BYTES ((size_t)1 << 30)

#define ENQUEUE(sequence, function, ...) \
  ocl_sequence_advance(                  \
      sequence, #function,               \
      ocl.function((sequence)->queue, __VA_ARGS__, OCL_SEQUENCE_EVENTS(sequence)))

void ocl_span_release(ocl_span_t *span) {
  if (span->first) ocl.clReleaseEvent(span->first);
  if (span->last) ocl.clReleaseEvent(span->last);
  *span = (ocl_span_t){0};
}

tac_status_t ocl_sequence_advance(ocl_sequence_t *sequence, const char *call, cl_int error) {
  if (error != CL_SUCCESS) return ocl_fail(call, error);
  sequence->started = true;
  sequence->waits = NULL;
  sequence->wait_count = 0;
  ocl_span_t *span = &sequence->span;
  if (span->first) {
    ocl.clReleaseEvent(span->last);
  } else {
    span->first = span->last;
  }
  span->last = sequence->newest;
  return TAC_OK;
}

// Reads and writes of a buffer take SVM for host memory, and so miss what a GPU has in it. Gives a
// buffer over the pointer if it is such memory, and otherwise NULL.
static tac_status_t cover_svm(const tac_adapter_device_t *device, const void *pointer, size_t bytes,
                              cl_mem *out_cover) {
  if (device->uses_usm || device->info.type == TAC_DEVICE_CPU) return TAC_OK;
  cl_int error = CL_SUCCESS;
  cl_mem cover = ocl.clCreateBuffer(device->platform->context, CL_MEM_USE_HOST_PTR, bytes,
                                    (void *)pointer, &error);
  TRY(ocl_check("clCreateBuffer", error));
  cl_bool is_svm = CL_FALSE;
  tac_status_t status =
      OCL_CALL(clGetMemObjectInfo, cover, CL_MEM_USES_SVM_POINTER, sizeof is_svm, &is_svm, NULL);
  if (is_svm) {
    *out_cover = cover;
  } else {
    ocl.clReleaseMemObject(cover);
  }
  return status;
}

static tac_status_t copy_with_buffer(ocl_sequence_t *sequence, void *destination, ocl_place_t to,
                                     const void *source, ocl_place_t from, size_t bytes) {
  cl_mem cover = NULL;
  if (!to.native || !from.native) {
    TRY(cover_svm(sequence->device, to.native ? source : destination, bytes, &cover));
    (to.native ? &from : &to)->native = cover;
  }
  if (!from.native) {
    return ENQUEUE(sequence, clEnqueueWriteBuffer, to.native, CL_FALSE, to.offset, bytes, source);
  }
  if (!to.native) {
    return ENQUEUE(sequence, clEnqueueReadBuffer, from.native, CL_FALSE, from.offset, bytes,
                   destination);
  }
  tac_status_t status =
      ENQUEUE(sequence, clEnqueueCopyBuffer, from.native, to.native, from.offset, to.offset, bytes);
  if (cover) ocl.clReleaseMemObject(cover);
  return status;
}

static tac_status_t copy_piece(ocl_sequence_t *sequence, void *destination, const void *source,
                               size_t bytes) {
  ocl_place_t to;
  ocl_place_t from;
  TRY(ocl_buffer_locate(sequence->device->platform, destination, bytes, &to));
  TRY(ocl_buffer_locate(sequence->device->platform, source, bytes, &from));
  if (to.native || from.native)
    return copy_with_buffer(sequence, destination, to, source, from, bytes);
  bool usm = sequence->device->uses_usm;
  clEnqueueMemcpyINTEL_fn copy =
      usm ? sequence->device->platform->clEnqueueMemcpyINTEL : ocl.clEnqueueSVMMemcpy;
  cl_int error =
      copy(sequence->queue, CL_FALSE, destination, source, bytes, OCL_SEQUENCE_EVENTS(sequence));
  return ocl_sequence_advance(sequence, usm ? "clEnqueueMemcpyINTEL" : "clEnqueueSVMMemcpy", error);
}

tac_status_t ocl_sequence_copy(ocl_sequence_t *sequence, void *destination, const void *source,
                               size_t bytes) {
  for (size_t done = 0; done < bytes; done += MAX_PIECE_BYTES) {
    TRY(copy_piece(sequence, (char *)destination + done, (const char *)source + done,
                   MIN(bytes - done, MAX_PIECE_BYTES)));
  }
  return TAC_OK;
}

static tac_status_t fill_piece(ocl_sequence_t *sequence, void *destination, const void *pattern,
                               size_t pattern_bytes, size_t bytes) {
  ocl_place_t to;
  TRY(ocl_buffer_locate(sequence->device->platform, destination, bytes, &to));
  if (to.native) {
    return ENQUEUE(sequence, clEnqueueFillBuffer, to.native, pattern, pattern_bytes, to.offset,
                   bytes);
  }
  bool usm = sequence->device->uses_usm;
  clEnqueueMemFillINTEL_fn fill =
      usm ? sequence->device->platform->clEnqueueMemFillINTEL : ocl.clEnqueueSVMMemFill;
  cl_int error = fill(sequence->queue, destination, pattern, pattern_bytes, bytes,
                      OCL_SEQUENCE_EVENTS(sequence));
  return ocl_sequence_advance(sequence, usm ? "clEnqueueMemFillINTEL" : "clEnqueueSVMMemFill",
                              error);
}

tac_status_t ocl_sequence_fill(ocl_sequence_t *sequence, void *destination, const void *pattern,
                               size_t pattern_bytes, size_t bytes) {
  for (size_t done = 0; done < bytes; done += MAX_PIECE_BYTES) {
    TRY(fill_piece(sequence, (char *)destination + done, pattern, pattern_bytes,
                   MIN(bytes - done, MAX_PIECE_BYTES)));
  }
  return TAC_OK;
}

tac_status_t ocl_sequence_stamp(ocl_sequence_t *sequence) {
  const cl_uint zero = 0;
  return ocl_sequence_fill(sequence, sequence->device->memory.scratch, &zero, sizeof zero,
                           sizeof zero);
}

tac_status_t ocl_sequence_mark(ocl_sequence_t *sequence) {
  // Only a barrier is bound to hold later commands back until its wait list has completed.
  if (sequence->wait_count > 0) {
    cl_int error = ocl.clEnqueueBarrierWithWaitList(sequence->queue, OCL_SEQUENCE_EVENTS(sequence));
    return ocl_sequence_advance(sequence, "clEnqueueBarrierWithWaitList", error);
  }
  if (!sequence->wants_events) return TAC_OK;
  cl_int error = ocl.clEnqueueMarkerWithWaitList(sequence->queue, OCL_SEQUENCE_EVENTS(sequence));
  return ocl_sequence_advance(sequence, "clEnqueueMarkerWithWaitList", error);
}
