// A set of devices of one platform. Tactus has one native context for each platform, so memory and
// events of one context work in the platform's others.
#ifndef TACTUS_UR_CONTEXT_H_
#define TACTUS_UR_CONTEXT_H_

#include <pthread.h>

#include "api.h"

typedef struct context_deleter_t context_deleter_t;

// Queues, events, buffers, programs and command buffers each hold a reference.
struct ur_context_handle_t_ {
  handle_t handle;
  ur_platform_handle_t platform;
  pthread_mutex_t lock;          // guards `deleters`, and where buffers are placed
  pthread_rwlock_t buffer_lock;  // see buffer.h; taken after `lock`
  context_deleter_t *deleters;
  uint32_t device_count;
  ur_device_handle_t devices[];
};

// Fails unless `device` is one of the context's, or part of one.
ur_result_t context_check_device(ur_context_handle_t context, ur_device_handle_t device);

// For what names no device: one that is in use if there is any, since opening another is dear.
ur_device_handle_t context_any_device(ur_context_handle_t context);

#endif  // TACTUS_UR_CONTEXT_H_
