// Streams, and the work that they run.
#include <stdlib.h>

#include "driver.h"

void *work_create(size_t size, sim_command_kind kind, void (*run)(const work *self)) {
  work *created = sim_allocate(size);
  created->references = 1;
  created->kind = kind;
  created->run = run;
  return created;
}

work *work_retain(work *retained) {
  if (retained) retained->references++;
  return retained;
}

void work_release(work *released) {
  if (released && --released->references == 0) free(released);
}

static void run_work(void *payload) {
  const work *self = *(work **)payload;
  self->run(self);
}

static void finish_work(void *payload, const sim_outcome *outcome) {
  (void)outcome;
  work_release(*(work **)payload);
}

void work_submit(work *submitted, sim_stream *queue, bool unbounded) {
  sim_stream_submit(queue, &(sim_command){.kind = submitted->kind,
                                          .run = run_work,
                                          .finish = finish_work,
                                          .payload = &submitted,
                                          .payload_size = sizeof(work *),
                                          .unbounded = unbounded});
}

CUresult stream_get(CUstream handle, stream **out_stream) {
  if ((uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD) {
    sim_misuse("a default stream, which orders itself against the application's work");
    return CUDA_ERROR_INVALID_HANDLE;
  }
  *out_stream = sim_handle_get(handle, "stream");
  return *out_stream ? context_check((*out_stream)->owner) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult stream_get_current(CUstream handle, stream **out_stream) {
  TRY(stream_get(handle, out_stream));
  if ((*out_stream)->owner == context_current()) return CUDA_SUCCESS;
  sim_misuse("the stream is not of the current context");
  return CUDA_ERROR_INVALID_HANDLE;
}

static CUresult create_stream(CUstream *out_handle, unsigned flags) {
  VALID(out_handle && flags <= CU_STREAM_NON_BLOCKING);
  context *owner = context_current();
  const stream created = {owner, sim_stream_create(owner->device)};
  *out_handle =
      sim_handle_create(SIM_OBJECT_STREAM, "stream", sim_duplicate(&created, sizeof created));
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
  BEGIN(NEEDS_CONTEXT);
  return create_stream(phStream, Flags);
}

CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned flags, int priority) {
  BEGIN(NEEDS_CONTEXT);
  (void)priority;  // Any is taken, and every stream has a thread of its own.
  return create_stream(phStream, flags);
}

CUresult cuStreamDestroy_v2(CUstream hStream) {
  BEGIN(NEEDS_INIT);
  stream *found;
  TRY(stream_get(hStream, &found));
  sim_handle_destroy(hStream, "stream");
  sim_stream_destroy(found->queue);
  free(found);
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx) {
  BEGIN(NEEDS_INIT);
  stream *found;
  TRY(stream_get(hStream, &found));
  VALID(pctx);
  *pctx = found->owner->handle;
  return CUDA_SUCCESS;
}

static _Thread_local CUstreamCaptureMode capture_mode;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  BEGIN(NEEDS_INIT);
  VALID(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  const CUstreamCaptureMode previous = capture_mode;
  capture_mode = *mode;
  *mode = previous;
  return CUDA_SUCCESS;
}

CUresult capture_check(void) {
  if (capture_mode != CU_STREAM_CAPTURE_MODE_GLOBAL || !sim_capture_has_begun())
    return CUDA_SUCCESS;
  sim_misuse("it spoils the stream capture of another thread");
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static CUresult wait_for_stream(CUstream handle, uint64_t timeout_ns) {
  TRY(capture_check());
  stream *found;
  TRY(stream_get(handle, &found));
  return wait_to_result(sim_stream_wait(found->queue, timeout_ns));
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
  work_submit(&created->base, found->queue, false);
  return CUDA_SUCCESS;
}
