// Streams, the default ones too.
#include <stdlib.h>
#include <sys/param.h>

#include "driver.h"

enum { DEFAULT_HARDWARE_QUEUES = 8 };

// Guards each context's streams, and what orders them.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static unsigned hardware_queue_count(void) {
  const char *text = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  const unsigned long count = text ? strtoul(text, NULL, 10) : 0;
  return count >= 1 && count <= SIM_MAX_HARDWARE_QUEUES ? (unsigned)count : DEFAULT_HARDWARE_QUEUES;
}

// Needs the lock.
static stream *create(context *owner, bool is_blocking) {
  stream *created = sim_allocate(sizeof *created);
  created->owner = owner;
  created->queue = sim_stream_create_sharing(owner->device, hardware_queue_count());
  created->is_blocking = is_blocking;
  if (is_blocking) LIST_INSERT_HEAD(&owner->blocking_streams, created, link);
  return created;
}

// Needs the lock.
static stream *legacy_of(context *owner) {
  if (!owner->legacy_stream) {
    owner->legacy_stream = create(owner, false);
    owner->legacy_stream->is_legacy = true;
  }
  return owner->legacy_stream;
}

// Needs the lock. A thread has one for each device, in the context in which it last used it.
static stream *per_thread_of(context *owner) {
  static _Thread_local stream *own[DEVICE_COUNT];
  stream **slot = &own[owner->ordinal];
  if (!*slot || (*slot)->owner != owner) *slot = create(owner, true);
  return *slot;
}

CUresult stream_get(CUstream handle, stream **out_stream) {
  if ((uintptr_t)handle > (uintptr_t)CU_STREAM_PER_THREAD) {
    *out_stream = sim_handle_get(handle, "stream");
    return *out_stream ? context_check((*out_stream)->owner) : CUDA_ERROR_INVALID_HANDLE;
  }
  context *owner = context_current();
  if (!owner) {
    sim_misuse("a default stream, but the thread has no current context");
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  pthread_mutex_lock(&lock);
  *out_stream = handle == CU_STREAM_PER_THREAD ? per_thread_of(owner) : legacy_of(owner);
  pthread_mutex_unlock(&lock);
  return context_check(owner);
}

CUresult stream_get_current(CUstream handle, stream **out_stream) {
  TRY(stream_get(handle, out_stream));
  if ((*out_stream)->owner == context_current()) return CUDA_SUCCESS;
  sim_misuse("the stream is not of the current context");
  return CUDA_ERROR_INVALID_HANDLE;
}

// Needs the lock. `uses_awaited` is how many uses of `first` the other already waits for.
static void follow(const stream *second, const stream *first, uint64_t *uses_awaited) {
  if (*uses_awaited == first->use_count) return;
  *uses_awaited = first->use_count;
  sim_signal *reached = queue_mark(first->queue);
  queue_wait(second->queue, reached);
  sim_signal_release(reached);
}

// Needs the lock. The capture of a stream that `used` would wait for, or NULL.
static capture *capture_ahead_of(const stream *used) {
  if (!used->is_legacy) return NULL;
  const stream *each;
  LIST_FOREACH(each, &used->owner->blocking_streams, link) {
    if (each->capture) return each->capture;
  }
  return NULL;
}

// Needs the lock.
static CUresult order_implicitly(stream *used) {
  capture *ahead = capture_ahead_of(used);
  if (ahead) return capture_spoil(ahead, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  stream *each;
  if (used->is_legacy) {
    LIST_FOREACH(each, &used->owner->blocking_streams, link)
    follow(used, each, &each->uses_awaited);
  } else {
    follow(used, legacy_of(used->owner), &used->legacy_uses_awaited);
  }
  used->use_count++;
  return CUDA_SUCCESS;
}

CUresult stream_use(stream *used) {
  if (used->capture) return capture_spoil(used->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  if (!used->is_legacy && !used->is_blocking) return CUDA_SUCCESS;
  pthread_mutex_lock(&lock);
  const CUresult result = order_implicitly(used);
  pthread_mutex_unlock(&lock);
  return result;
}

CUresult stream_submit(stream *target, work *submitted) {
  if (target->capture) return capture_add(target->capture, submitted);
  const CUresult result = stream_use(target);
  if (result == CUDA_SUCCESS) {
    work_submit(submitted, target->queue, false);
  } else {
    work_release(submitted);
  }
  return result;
}

CUresult stream_wait(stream *waited, uint64_t timeout_ns) {
  if (waited->is_legacy || waited->capture) TRY(stream_use(waited));
  const sim_wait_result result = sim_stream_wait(waited->queue, timeout_ns);
  if (timeout_ns > 0) sim_device_show_output(waited->owner->device);
  return wait_to_result(result);
}

static CUresult create_stream(CUstream *out_handle, unsigned flags, int priority) {
  VALID(out_handle && flags <= CU_STREAM_NON_BLOCKING);
  pthread_mutex_lock(&lock);
  stream *created = create(context_current(), flags != CU_STREAM_NON_BLOCKING);
  pthread_mutex_unlock(&lock);
  created->priority = MAX(GREATEST_PRIORITY, MIN(priority, 0));
  *out_handle = sim_handle_create(SIM_OBJECT_STREAM, "stream", created);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
  BEGIN(NEEDS_CONTEXT);
  return create_stream(phStream, Flags, 0);
}

CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned flags, int priority) {
  BEGIN(NEEDS_CONTEXT);
  return create_stream(phStream, flags, priority);
}

CUresult cuStreamGetPriority(CUstream hStream, int *priority) {
  BEGIN(NEEDS_INIT);
  stream *found;
  TRY(stream_get(hStream, &found));
  VALID(priority);
  *priority = found->priority;
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream hStream) {
  BEGIN(NEEDS_INIT);
  stream *found;
  TRY(stream_get(hStream, &found));
  if (!sim_handle_destroy(hStream, "stream")) return CUDA_ERROR_INVALID_HANDLE;
  if (found->capture) (void)capture_end(found, NULL);
  if (found->is_blocking) {
    pthread_mutex_lock(&lock);
    follow(legacy_of(found->owner), found, &found->uses_awaited);
    LIST_REMOVE(found, link);
    pthread_mutex_unlock(&lock);
  }
  sim_stream_destroy(found->queue);
  free(found);
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx) {
  BEGIN(NEEDS_INIT);
  stream *found;
  TRY(stream_get(hStream, &found));
  VALID(pctx);
  if (found->is_legacy) TRY(stream_use(found));  // The real driver spoils a capture here too.
  *pctx = found->owner->handle;
  return CUDA_SUCCESS;
}

// It spoils nothing, even when it fails.
CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
  BEGIN(NEEDS_INIT);
  stream *found;
  TRY(stream_get(hStream, &found));
  VALID(captureStatus);
  pthread_mutex_lock(&lock);
  const bool is_behind_one = capture_ahead_of(found) != NULL;
  pthread_mutex_unlock(&lock);
  if (is_behind_one) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  *captureStatus = capture_status(found->capture);
  return CUDA_SUCCESS;
}

static CUresult wait_for_stream(CUstream handle, uint64_t timeout_ns) {
  TRY(capture_check());
  stream *found;
  TRY(stream_get(handle, &found));
  return stream_wait(found, timeout_ns);
}

CUresult cuStreamQuery(CUstream hStream) {
  BEGIN(NEEDS_INIT);
  return wait_for_stream(hStream, 0);
}

CUresult cuStreamSynchronize(CUstream hStream) {
  BEGIN(NEEDS_INIT);
  return wait_for_stream(hStream, SIM_WAIT_FOREVER);
}

typedef struct host_function {
  work base;
  CUhostFn function;
  void *user_data;
} host_function;

static void run_host_function(const work *base) {
  const host_function *self = (const host_function *)base;
  self->function(self->user_data);
}

// No adapter calls this: it is how a test's script puts work of its own on a stream.
CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData) {
  BEGIN(NEEDS_CONTEXT);
  stream *found;
  TRY(stream_get(hStream, &found));
  VALID(fn);
  host_function *created = work_create(sizeof *created, SIM_COMMAND_TRANSFER, run_host_function);
  created->function = fn;
  created->user_data = userData;
  return stream_submit(found, &created->base);
}
