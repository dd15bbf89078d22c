// Contexts, primary and made by the user, and each thread's stack of them.
#include "driver.h"

enum { STACK_DEPTH = 64 };

// Events count in steps of 32 ns, as on an H100.
static const sim_counter event_counter = {31250000, 64, 64};

static _Atomic(context *) contexts;                       // all that were ever made
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards changes to it, and `primaries`
static struct {
  context *active;
  size_t references;
} primaries[DEVICE_COUNT];

static _Thread_local context *stack[STACK_DEPTH];
static _Thread_local size_t stack_size;

static context *latest(context *each) {
  while (each && each->successor) each = each->successor;
  return each;
}

context *context_current(void) {
  return stack_size ? latest(stack[stack_size - 1]) : NULL;
}

CUresult context_check(const context *checked) {
  if (checked->destroyed) {
    sim_misuse("the context was destroyed");
    return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  }
  return sim_device_is_lost(checked->device) ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult context_get(CUcontext handle, context **out_context) {
  *out_context = latest(sim_handle_get(handle, "context"));
  return *out_context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

bool context_exists(const void *owner) {
  const context *each = contexts;
  while (each && each != owner) each = each->next;
  return each && !each->destroyed;
}

CUresult wait_to_result(sim_wait_result result) {
  if (result == SIM_WAIT_LOST) return CUDA_ERROR_ILLEGAL_ADDRESS;
  return result == SIM_WAIT_DONE ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult context_drain(const context *waited) {
  return wait_to_result(sim_device_drain(waited->device));
}

// Needs the lock. It takes over the handle of `reset`, if that is not NULL.
static context *create(CUdevice ordinal, context *reset) {
  context *created = sim_allocate(sizeof *created);
  created->ordinal = ordinal;
  created->device = sim_device_get("cuda", (unsigned)ordinal);
  sim_device_default_counter(created->device, event_counter);
  created->handle =
      reset ? reset->handle : sim_handle_create(SIM_OBJECT_CONTEXT, "context", created);
  created->id = contexts ? contexts->id + 1 : 1;
  created->next = contexts;
  contexts = created;
  if (reset) reset->successor = created;
  return created;
}

static void destroy(context *destroyed) {
  if (attached_tool) attached_tool->on_context_end(destroyed->handle);
  destroyed->destroyed = true;
  sim_handle_destroy(destroyed->handle, "context");
}

static CUresult push(context *pushed) {
  if (stack_size == STACK_DEPTH) {
    sim_misuse("contexts are pushed and never popped");
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  stack[stack_size++] = pushed;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  BEGIN(NEEDS_INIT);
  VALID(pctx);
  TRY(device_check(dev));
  pthread_mutex_lock(&lock);
  if (primaries[dev].references++ == 0) primaries[dev].active = create(dev, NULL);
  if (primaries[dev].active->destroyed) primaries[dev].active = create(dev, primaries[dev].active);
  *pctx = primaries[dev].active->handle;
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice dev) {
  BEGIN(NEEDS_INIT);
  TRY(device_check(dev));
  pthread_mutex_lock(&lock);
  const bool retained = primaries[dev].references > 0;
  if (retained && --primaries[dev].references == 0) destroy(primaries[dev].active);
  pthread_mutex_unlock(&lock);
  if (!retained) sim_misuse("the primary context is not retained");
  return retained ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

// All that was made in the context is gone. Its handle works again once it is next retained.
CUresult cuDevicePrimaryCtxReset_v2(CUdevice dev) {
  BEGIN(NEEDS_INIT);
  TRY(device_check(dev));
  pthread_mutex_lock(&lock);
  context *reset = primaries[dev].references ? primaries[dev].active : NULL;
  pthread_mutex_unlock(&lock);
  if (!reset) return CUDA_SUCCESS;
  (void)context_drain(reset);
  if (attached_tool) attached_tool->on_context_end(reset->handle);
  reset->destroyed = true;
  sim_memory_free_all(reset);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId) {
  BEGIN(NEEDS_INIT);
  VALID(ctxId);
  context *found = context_current();
  if (ctx) TRY(context_get(ctx, &found));
  if (!found) return CUDA_ERROR_INVALID_CONTEXT;
  if (found->destroyed) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  *ctxId = found->id;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  BEGIN(NEEDS_CONTEXT);
  VALID(device);
  *device = context_current()->ordinal;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  BEGIN(NEEDS_CONTEXT);
  TRY(capture_check());
  sim_device *device = context_current()->device;
  const sim_wait_result result = sim_device_wait(device);
  sim_device_show_output(device);
  return wait_to_result(result);
}

CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned flags, CUdevice dev) {
  BEGIN(NEEDS_INIT);
  VALID(pctx && flags <= CU_CTX_FLAGS_MASK);
  TRY(device_check(dev));
  pthread_mutex_lock(&lock);
  context *created = create(dev, NULL);
  pthread_mutex_unlock(&lock);
  *pctx = created->handle;
  return push(created);
}

CUresult cuCtxPushCurrent_v2(CUcontext ctx) {
  BEGIN(NEEDS_INIT);
  context *found;
  TRY(context_get(ctx, &found));
  return push(found);
}

CUresult cuCtxPopCurrent_v2(CUcontext *pctx) {
  BEGIN(NEEDS_INIT);
  if (stack_size == 0) {
    sim_misuse("the thread has no context to pop");
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  stack_size--;
  if (pctx) *pctx = stack[stack_size]->handle;
  return CUDA_SUCCESS;
}

// Replaces the top of the stack. NULL only pops it.
CUresult cuCtxSetCurrent(CUcontext ctx) {
  BEGIN(NEEDS_INIT);
  context *found = NULL;
  if (ctx) TRY(context_get(ctx, &found));
  if (stack_size > 0) stack_size--;
  return found ? push(found) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
  BEGIN(NEEDS_INIT);
  VALID(pctx);
  *pctx = stack_size ? context_current()->handle : NULL;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
  BEGIN(NEEDS_CONTEXT);
  if (leastPriority) *leastPriority = 0;
  if (greatestPriority) *greatestPriority = GREATEST_PRIORITY;
  return CUDA_SUCCESS;
}

static CUresult set_peer_access(CUcontext peer_handle, bool enabled) {
  context *peer;
  TRY(context_get(peer_handle, &peer));
  context *current = context_current();
  if (peer->ordinal == current->ordinal) return CUDA_ERROR_INVALID_DEVICE;
  if (atomic_exchange(&current->peer_enabled[peer->ordinal], enabled) != enabled) {
    return CUDA_SUCCESS;
  }
  return enabled ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags) {
  BEGIN(NEEDS_CONTEXT);
  VALID(Flags == 0);
  return set_peer_access(peerContext, true);
}

CUresult cuCtxDisablePeerAccess(CUcontext peerContext) {
  BEGIN(NEEDS_CONTEXT);
  return set_peer_access(peerContext, false);
}
