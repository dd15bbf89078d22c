// Pointers, from USM where the device has it and from SVM elsewhere.
#ifndef TACTUS_ADAPTERS_OPENCL_MEMORY_H_
#define TACTUS_ADAPTERS_OPENCL_MEMORY_H_

#include <pthread.h>
#include <stdatomic.h>

#include "driver.h"

// A device's SVM allocations. A kernel may follow a pointer that is not one of its arguments only
// into those that it has been told of, and any argument may hide one.
typedef struct {
  pthread_mutex_t lock;  // Guards the list, and changes of `generation`.
  void **pointers;       // In ascending order.
  size_t count, capacity;
  _Atomic uint64_t generation;  // From 1; grows with each change. Stays 1 where no list is needed.
  // With fragile SVM, launches hold it shared from exposing the list until they are enqueued. A
  // free takes it for a moment, without `lock`, to wait for those that have the older list.
  pthread_rwlock_t launches;
} ocl_allocations_t;

typedef struct {
  ocl_allocations_t allocations;
  void *scratch;  // Device memory that nobody reads: the target of ocl_sequence_stamp().
} ocl_memory_t;

// Comes before the other calls, until it succeeds.
tac_status_t ocl_memory_open(tac_adapter_device_t *device);

tac_status_t ocl_memory_allocate(tac_adapter_device_t *device, tac_memory_kind_t kind, size_t bytes,
                                 size_t alignment, void **out_pointer);
tac_status_t ocl_memory_free(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer);

// Knows USM and wrapped buffers. OpenCL has no query about SVM, so that stays unknown, and is
// treated as pageable.
tac_status_t ocl_memory_identify(tac_adapter_device_t *device, const void *pointer,
                                 tac_memory_info_t *out_info, tac_adapter_device_t **out_owner);

// The kind that the loader gave, or where it knew none, the one that the driver does.
tac_memory_kind_t ocl_memory_kind(tac_adapter_device_t *device, const void *pointer,
                                  tac_memory_kind_t known);

// These surround ocl_memory_expose() and the enqueue of its kernel.
void ocl_memory_begin_launch(tac_adapter_device_t *device);
void ocl_memory_end_launch(tac_adapter_device_t *device);

// Lets `kernel` reach all the device's memory. `generation` belongs to the kernel, starts as 0, and
// makes this free while nothing has changed.
tac_status_t ocl_memory_expose(tac_adapter_device_t *device, cl_kernel kernel,
                               uint64_t *generation);

#endif  // TACTUS_ADAPTERS_OPENCL_MEMORY_H_
