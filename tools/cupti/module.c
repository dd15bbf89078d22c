// libtactus_cupti.so: the one client of CUPTI, for the loader and the trace module alike.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "calibration.h"
#include "keeper.h"
#include "others.h"

enum {
  MOST_MISSES = 3,
  MOST_CALLBACK_IDS = 2048,
  FLUSH_DELAY_NS = 5000000,
  RECORD_PATIENCE_NS = 2000000000
};

static const char *_Atomic failure = "CUPTI has not been started";
static const char taken_over[] = "another profiler has taken CUPTI over";
static _Atomic pid_t started_by;

// ---- Callbacks, which come inside the program's own driver calls ----

static bool may_destroy_context(CUpti_CallbackId id) {
  return id == CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy ||
         id == CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2 ||
         id == CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRelease ||
         id == CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRelease_v2 ||
         id == CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset ||
         id == CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2;
}

// By name, so that the calls of later drivers count too.
static bool may_submit_work(CUpti_CallbackId id) {
  static const char *const stems[] = {"cuLaunch", "cuGraphLaunch", "cuMemcpy", "cuMemset"};
  const char *name = NULL;
  if (library.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name)
    return false;
  for (size_t i = 0; i < COUNT_OF(stems); i++) {
    if (strncmp(name, stems[i], strlen(stems[i])) == 0) return !strstr(name, "HostFunc");
  }
  return false;
}

static void on_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
  bool is_entering = call->callbackSite == CUPTI_API_ENTER;
  uint32_t device = 0;
  if (may_destroy_context(id)) {
    (is_entering ? calibration_pause : calibration_resume)();
  } else if (is_entering) {
    ledger_enter_call(call->correlationId);
  } else {
    ledger_leave_call();
    if (calibration_notice(call->context, &device)) keeper_nudge();
  }
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data) {
  (void)unused;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) on_call(id, data);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    calibration_forget(((const CUpti_ResourceData *)data)->context);
}

// ---- Starting and ending ----

#define TRY_CUPTI(function, ...)                                                   \
  do {                                                                             \
    const char *tried = library_explain(#function, library.function(__VA_ARGS__)); \
    if (tried) return tried;                                                       \
  } while (0)

static const char *set_attribute(CUpti_ActivityAttribute attribute, uint8_t value) {
  TRY_CUPTI(cuptiActivitySetAttribute, attribute, &(size_t){sizeof value}, &value);
  return NULL;
}

static const char *configure(CUpti_SubscriberHandle subscriber) {
  TRY_CUPTI(cuptiActivityEnableRawTimestamps, 1);
  // Buffers of a thread's own are filled in strictly in order, whatever their streams.
  const char *problem = set_attribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, 0);
  if (!problem) problem = set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, 1);
  if (problem) return problem;
  TRY_CUPTI(cuptiActivityRegisterCallbacks, ledger_lend_buffer, ledger_take_buffer);
  TRY_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
            CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  for (CUpti_CallbackId id = 1; id < MOST_CALLBACK_IDS; id++) {
    if (may_destroy_context(id) || may_submit_work(id))
      TRY_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  TRY_CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  TRY_CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMCPY);
  TRY_CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMCPY2);
  TRY_CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMSET);
  return NULL;
}

// An exit handler that runs later may yet wait for the work of a ticket.
static void end(void) {
  if (getpid() != started_by) return;
  failure = "the process is exiting";
  keeper_stop();
  others_finish(!ledger_has_lanes());
}

static const char *take_cupti(void) {
  const char *problem = library_open();
  if (problem) return problem;
  CUpti_SubscriberHandle subscriber = NULL;
  TRY_CUPTI(cuptiSubscribe, &subscriber, on_callback, NULL);
  keeper_init();
  problem = configure(subscriber);
  if (problem) {
    library.cuptiUnsubscribe(subscriber);
    return problem;
  }
  started_by = getpid();
  return atexit(end) == 0 ? NULL : "the exit handler for CUPTI could not be registered";
}

static void start_once(void) {
  failure = take_cupti();
}

static const char *start(void *context) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_once);
  if (failure || !context) return failure;
  uint32_t device = 0;
  if (!calibration_notice(context, &device)) return "CUPTI does not know the device's context";
  ledger_note_lane(NULL, 0);
  if (!calibration_has_sample(device)) calibration_sample(device, host_now_ns(), true);
  return NULL;
}

static const char *get_failure(void) {
  return failure;
}

// ---- Tickets ----

static exact_ticket_t *begin(const void *lane, uint32_t launches) {
  if (lane) ledger_note_lane(lane, MAX(launches, 1));
  if (lane && ledger_must_use_up_buffer()) calibration_use_up_buffer();
  return ledger_begin(launches);
}

// Another client can have CUPTI's records go to it, and nothing says so but their absence.
static exact_state_t look_up(exact_ticket_t *ticket, uint32_t index, uint64_t observed_ns,
                             exact_times_t *out_times) {
  static atomic_uint misses;  // In a row.
  ticket_entry_t entry;
  exact_state_t state = ledger_read(ticket, index, &entry);
  if (state == EXACT_KNOWN) {
    if (misses > 0) misses = 0;
    return calibration_map(&entry, observed_ns, MAP_IF_TRIED, out_times) ? EXACT_KNOWN
                                                                         : EXACT_PENDING;
  }
  if (!entry.is_unrecorded) return state;
  bool is_overdue = entry.missing_ns > RECORD_PATIENCE_NS;
  if (is_overdue || (state == EXACT_LOST && index == 0 && ++misses >= MOST_MISSES))
    failure = taken_over;
  return failure == taken_over ? EXACT_LOST : state;
}

static exact_state_t fetch(exact_ticket_t *ticket, uint32_t index, uint64_t observed_ns) {
  ticket_entry_t entry;
  if (ledger_read(ticket, index, &entry) == EXACT_PENDING) library.cuptiActivityFlushAll(0);
  if (ledger_read(ticket, index, &entry) == EXACT_PENDING) ledger_read_in_place(ticket);
  exact_times_t times;
  if (ledger_read(ticket, index, &entry) == EXACT_KNOWN &&
      !calibration_map(&entry, observed_ns, MAP_IF_TRIED, &times)) {
    calibration_sample(entry.device, observed_ns, true);
  }
  return ledger_read(ticket, index, &entry);
}

static void fetch_later(exact_ticket_t *ticket, uint32_t index, uint64_t observed_ns) {
  // In a burst CUPTI soon returns the buffer by itself, and a flush would only slow the launches.
  if (host_now_ns() < observed_ns + FLUSH_DELAY_NS) return;
  keeper_send((keeper_errand_t){fetch, ticket, index, observed_ns});
}

static void drain(void) {
  if (started_by) others_report(MAP_IF_TRIED);
}

const exact_module_t tac_exact_module = {
    .start = start,
    .failure = get_failure,
    .begin = begin,
    .end = ledger_end,
    .retain = ledger_retain,
    .release = ledger_release,
    .read = look_up,
    .fetch = fetch,
    .fetch_later = fetch_later,
    .listen = others_listen,
    .drain = drain,
};
