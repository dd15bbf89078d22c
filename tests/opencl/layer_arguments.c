// As a GPU, treats arguments as NVIDIA's driver does: a launch is refused if one is a null for SVM,
// or is a cl_mem and has ever been SVM.
#include <pthread.h>
#include <stdint.h>

#include "layer_parts.h"

// A bit for each argument. A kernel that loses its slot to another is forgiven its past.
typedef struct {
  cl_kernel kernel;
  uint64_t has_been_svm, is_unset;
} slot_t;

enum { SLOT_COUNT = 61 };

static cl_icd_dispatch next;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static slot_t slots[SLOT_COUNT];

static slot_t *lock_slot(cl_kernel kernel) {
  pthread_mutex_lock(&lock);
  slot_t *slot = &slots[(uintptr_t)kernel % SLOT_COUNT];
  if (slot->kernel != kernel) *slot = (slot_t){.kernel = kernel};
  return slot;
}

static cl_kernel create(cl_program program, const char *name, cl_int *out_error) {
  cl_kernel kernel = next.clCreateKernel(program, name, out_error);
  *lock_slot(kernel) = (slot_t){.kernel = kernel};
  pthread_mutex_unlock(&lock);
  return kernel;
}

static void note(cl_kernel kernel, cl_uint index, bool is_svm, bool is_null) {
  uint64_t bit = index < 64 ? UINT64_C(1) << index : 0;
  slot_t *slot = lock_slot(kernel);
  if (is_svm) slot->has_been_svm |= bit;
  slot->is_unset &= ~bit;
  if (!is_svm || is_null) slot->is_unset |= slot->has_been_svm & bit;
  pthread_mutex_unlock(&lock);
}

static cl_int set(cl_kernel kernel, cl_uint index, size_t bytes, const void *value) {
  note(kernel, index, false, false);
  return next.clSetKernelArg(kernel, index, bytes, value);
}

static cl_int set_svm(cl_kernel kernel, cl_uint index, const void *pointer) {
  note(kernel, index, true, !pointer);
  return next.clSetKernelArgSVMPointer(kernel, index, pointer);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint wait_count, const cl_event *waits, cl_event *out_event) {
  bool is_unset = lock_slot(kernel)->is_unset != 0;
  pthread_mutex_unlock(&lock);
  if (layer.as_gpu && is_unset) return CL_INVALID_KERNEL_ARGS;
  return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                     waits, out_event);
}

void layer_add_arguments(cl_icd_dispatch *table) {
  next = *table;
  table->clCreateKernel = create;
  table->clSetKernelArg = set;
  table->clSetKernelArgSVMPointer = set_svm;
  table->clEnqueueNDRangeKernel = launch;
}
