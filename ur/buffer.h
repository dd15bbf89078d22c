// A buffer, or a sub-buffer of one.
//
// In a context of one device a buffer has its memory from the start, and nothing here locks. With
// several devices it gets memory on the first device that uses it, and moves, once and for good, to
// memory that all can reach when a kernel on another needs it. So a command first places its
// buffers, and then holds the context's buffers still from reading their addresses until it is
// enqueued.
#ifndef TACTUS_UR_BUFFER_H_
#define TACTUS_UR_BUFFER_H_

#include "context.h"
#include "mapping.h"

struct ur_mem_handle_t_ {
  handle_t handle;
  ur_context_handle_t context;
  ur_mem_handle_t whole;  // itself, or the retained buffer that it is part of
  size_t offset, bytes;   // within `whole`
  ur_mem_flags_t flags;
  tac_buffer_t *_Atomic object;  // the driver's, if it was wrapped or has been asked for

  // These are of a whole buffer only.
  char *memory;                     // null until it is placed
  ur_device_handle_t home;          // the one device whose kernels can use `memory`; null for all
  ur_native_handle_t owned_object;  // handed over by the client, or 0
  bool owns_memory;
  bool host_can_access;
  char *host_pointer;    // of UR_MEM_FLAG_USE_HOST_POINTER
  void *first_contents;  // kept until it is placed
  mapping_t *mappings;   // guarded by the context's lock
};

typedef enum buffer_use_t {
  BUFFER_FOR_TRANSFER,  // copies and fills reach any device's memory
  BUFFER_FOR_KERNEL,
  BUFFER_FOR_GOOD,  // the address is kept, as in a command buffer, so it must never move
} buffer_use_t;

static inline bool buffers_can_move(ur_context_handle_t context) {
  return context->device_count > 1;
}

// Makes the buffer fit for that use on `device`, from now on. Call it outside buffers_hold().
ur_result_t buffer_place(ur_mem_handle_t buffer, ur_device_handle_t device, buffer_use_t use);

void buffers_hold(ur_context_handle_t context);
void buffers_let_go(ur_context_handle_t context);

static inline char *buffer_address(ur_mem_handle_t buffer) {
  return buffer->whole->memory + buffer->offset;
}

ur_result_t buffer_check_range(ur_mem_handle_t buffer, size_t offset, size_t bytes);

// Memory that the client brings for a buffer.
typedef struct foreign_memory_t {
  void *memory;
  size_t bytes;
  bool owns_memory;
  tac_buffer_t *object;  // optional; on success the buffer takes it over
  ur_native_handle_t owned_object;
} foreign_memory_t;

ur_result_t buffer_create_over(ur_context_handle_t context, const foreign_memory_t *foreign,
                               ur_mem_handle_t *out_buffer);

// The driver's object for a buffer that is placed for good. It lives as long as the buffer.
ur_result_t buffer_get_object(ur_mem_handle_t buffer, ur_device_handle_t device,
                              tac_buffer_t **out_object);

// As mappings_add() and mappings_take(), for a whole buffer. It frees those that are left to it.
void buffer_add_mapping(ur_mem_handle_t whole, mapping_t *mapping);
mapping_t *buffer_take_mapping(ur_mem_handle_t whole, const void *pointer);

#endif  // TACTUS_UR_BUFFER_H_
