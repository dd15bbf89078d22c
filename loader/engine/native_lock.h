// Several queues may stand for one native lane, which a driver need not let two threads use at
// once. So every call on a lane that the caller has is made under the lock of its native handle.
#ifndef TACTUS_LOADER_ENGINE_NATIVE_LOCK_H_
#define TACTUS_LOADER_ENGINE_NATIVE_LOCK_H_

#include <pthread.h>
#include <tactus/tactus.h>

// The mutex is recursive, since a native function may enqueue on another of those queues.
tac_status_t native_lock_get(const tac_device_t *device, const void *handle,
                             pthread_mutex_t **out_lock);
void native_lock_put(pthread_mutex_t *lock);

#endif  // TACTUS_LOADER_ENGINE_NATIVE_LOCK_H_
