// The one subscriber, and its callbacks.
#include <string.h>

#include "library.h"

#define CALL(name) \
  { #name, CUPTI_DRIVER_TRACE_CBID_##name, false }
static struct call {
  const char *name;
  CUpti_CallbackId id;
  atomic_bool is_enabled;
} calls[] = {
    CALL(cuLaunchKernel),
    CALL(cuLaunchCooperativeKernel),
    CALL(cuLaunchHostFunc),
    CALL(cuGraphLaunch),
    CALL(cuMemcpyAsync),
    CALL(cuMemcpyHtoDAsync_v2),
    CALL(cuMemcpyDtoHAsync_v2),
    CALL(cuMemcpy2DAsync_v2),
    CALL(cuMemcpy3DAsync_v2),
    CALL(cuMemsetD8Async),
    CALL(cuMemsetD16Async),
    CALL(cuMemsetD32Async),
    CALL(cuMemsetD2D8Async),
    CALL(cuMemsetD2D16Async),
    CALL(cuMemsetD2D32Async),
    CALL(cuCtxDestroy_v2),
    CALL(cuDevicePrimaryCtxRelease_v2),
    CALL(cuDevicePrimaryCtxReset_v2),
};
static struct call *const calls_end = calls + sizeof calls / sizeof *calls;

static _Atomic CUpti_CallbackFunc subscribed;
static void *subscribers_data;
static atomic_bool tells_of_contexts;

static atomic_uint last_call_id;
static _Thread_local uint32_t call_id;
static _Thread_local unsigned depth;

static void on_call(const char *name, bool is_entering, void *context) {
  if (is_entering ? depth++ > 0 : --depth > 0) return;
  if (is_entering) call_id = ++last_call_id;
  const CUpti_CallbackFunc callback = subscribed;
  for (const struct call *call = calls; callback && call < calls_end; call++) {
    if (!call->is_enabled || strcmp(call->name, name) != 0) continue;
    const CUpti_CallbackData data = {.callbackSite = is_entering ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                                     .functionName = name,
                                     .context = context,
                                     .correlationId = call_id};
    callback(subscribers_data, CUPTI_CB_DOMAIN_DRIVER_API, call->id, &data);
  }
}

static void on_context_end(void *context) {
  const CUpti_CallbackFunc callback = subscribed;
  if (!callback || !tells_of_contexts) return;
  callback(subscribers_data, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
           &(CUpti_ResourceData){.context = context});
}

static void *on_submit(const work_facts *facts) {
  return activity_submit(facts, call_id);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
  static const sim_cuda_tool tool = {on_call, on_context_end, on_submit, activity_finish};
  BEGIN(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
  if (!subscriber || !callback) return CUPTI_ERROR_INVALID_PARAMETER;
  if (!atomic_compare_exchange_strong(&subscribed, &(CUpti_CallbackFunc){NULL}, callback)) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  subscribers_data = userdata;
  *subscriber = (CUpti_SubscriberHandle)calls;
  sim_cuda_attach_tool(&tool);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
  BEGIN(CUPTI_ERROR_UNKNOWN);
  if (subscriber != (void *)calls) return CUPTI_ERROR_INVALID_PARAMETER;
  for (struct call *call = calls; call < calls_end; call++) call->is_enabled = false;
  tells_of_contexts = false;
  subscribed = NULL;
  return CUPTI_SUCCESS;
}

static struct call *find(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  for (struct call *call = calls; domain == CUPTI_CB_DOMAIN_DRIVER_API && call < calls_end;
       call++) {
    if (call->id == id) return call;
  }
  return NULL;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
  BEGIN(CUPTI_ERROR_UNKNOWN);
  if (subscriber != (void *)calls || !subscribed) return CUPTI_ERROR_INVALID_PARAMETER;
  struct call *call = find(domain, cbid);
  if (call) call->is_enabled = enable;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && cbid == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
    tells_of_contexts = enable;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
  const struct call *call = find(domain, cbid);
  if (!call) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = call->name;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId) {
  BEGIN(CUPTI_ERROR_UNKNOWN);
  return sim_cuda_find_device(context, deviceId) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
  if (result != CUPTI_ERROR_UNKNOWN) return CUPTI_ERROR_INVALID_PARAMETER;
  *str = "CUPTI_ERROR_UNKNOWN";
  return CUPTI_SUCCESS;
}
