#include "calibration.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "base/macros.h"
#include "format/clock_map.h"

enum {
  MOST_DEVICES = 64,
  MOST_CONTEXTS = 256,
  BURST = 4,             // Samples for one point, since any one may be stretched.
  MOST_FILLERS = 256,    // To use up a shared buffer.
  STATUS_LAG_NS = 5000,  // How long after its stamp a copy may still read as pending.
  SPIN_NS = 30000,
  YIELD_NS = 1000000,
  NAP_NS = 20000,
  PATIENCE_NS = 20000000,
  NARROW_NS = 25000,
  RETRY_NS = 50000000,  // After a sample that was not, or none.
};

typedef struct {
  CUcontext handle;  // NULL for a free entry.
  uint32_t device;
  CUstream stream;  // These two are made with the first sample, and go with the context.
  CUdeviceptr word;
} context_t;

typedef struct {
  exact_ticket_t *ticket;
  uint64_t began_ns;              // The copy started after this,
  uint64_t pending_ns, ended_ns;  // and ended between these.
} sample_t;

typedef struct {
  clock_map_t map;
  uint64_t origin;    // The map's device time counts from here.
  bool is_used;       // Since its last sample.
  uint64_t began_ns;  // When its last samples were taken,
  uint64_t tried_ns;  // and the last that have been dealt with.
  uint64_t due_ns;
  sample_t samples[BURST];  // Whose records are awaited.
  size_t sample_count;
} device_t;

// Held while samples are taken.
static pthread_mutex_t sampling = PTHREAD_MUTEX_INITIALIZER;
// Held for reading while a context is borrowed, and for writing while one may be destroyed.
static pthread_rwlock_t borrowing = PTHREAD_RWLOCK_INITIALIZER;
// Guards the rest. Taken after those two, in that order, and before the ledger's.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static context_t contexts[MOST_CONTEXTS];
static size_t context_count;
static device_t *devices[MOST_DEVICES];

static _Thread_local bool is_sampling;
static _Thread_local unsigned pauses;

// ---- Contexts. The lock is held. ----

static context_t *find_context(CUcontext handle) {
  for (size_t i = 0; i < context_count; i++) {
    if (contexts[i].handle == handle) return &contexts[i];
  }
  return NULL;
}

static device_t *get_device(uint32_t number) {
  if (number >= MOST_DEVICES) return NULL;
  if (!devices[number]) devices[number] = calloc(1, sizeof(device_t));
  return devices[number];
}

static context_t *add_context(CUcontext handle, uint32_t device) {
  context_t *context = find_context(handle);
  if (context) return context;
  context = find_context(NULL);
  if (!context && context_count < MOST_CONTEXTS) context = &contexts[context_count++];
  if (!context || !get_device(device)) return NULL;
  *context = (context_t){.handle = handle, .device = device};
  return context;
}

bool calibration_notice(CUcontext handle, uint32_t *out_device) {
  if (!handle || is_sampling) return false;
  pthread_mutex_lock(&lock);
  const context_t *context = find_context(handle);
  if (!context) {
    pthread_mutex_unlock(&lock);
    if (library.cuptiGetDeviceId(handle, out_device) != CUPTI_SUCCESS) return false;
    pthread_mutex_lock(&lock);
    context = add_context(handle, *out_device);
  }
  if (context) {
    *out_device = context->device;
    devices[context->device]->is_used = true;
  }
  pthread_mutex_unlock(&lock);
  return context;
}

void calibration_pause(void) {
  if (pauses++ == 0) pthread_rwlock_wrlock(&borrowing);
}

void calibration_resume(void) {
  if (pauses > 0 && --pauses == 0) pthread_rwlock_unlock(&borrowing);
}

void calibration_forget(CUcontext handle) {
  pthread_mutex_lock(&lock);
  context_t *context = find_context(handle);
  if (context) context->handle = NULL;
  pthread_mutex_unlock(&lock);
}

// ---- Taking samples ----

static bool await_stream(const context_t *context, sample_t *sample) {
  for (uint64_t before_ns = host_now_ns();; before_ns = sample->ended_ns) {
    CUresult result = library.cuStreamQuery(context->stream);
    sample->ended_ns = host_now_ns();
    uint64_t age_ns = sample->ended_ns - sample->began_ns;
    if (result != CUDA_ERROR_NOT_READY || age_ns > PATIENCE_NS) return result == CUDA_SUCCESS;
    sample->pending_ns = before_ns - STATUS_LAG_NS;
    if (age_ns > SPIN_NS && age_ns <= YIELD_NS) sched_yield();
    if (age_ns > YIELD_NS) nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
  }
}

// From pageable memory, so few bytes travel with the command, and need no part of a busy GPU.
static exact_ticket_t *submit_copy(const context_t *context) {
  static const uint32_t zero;
  exact_ticket_t *ticket = ledger_begin(0);
  if (!ticket) return NULL;
  CUresult result = library.cuMemcpyHtoDAsync(context->word, &zero, sizeof zero, context->stream);
  ledger_end();
  if (result == CUDA_SUCCESS) return ticket;
  ledger_release(ticket);
  return NULL;
}

static bool take_sample(const context_t *context, sample_t *sample) {
  sample->began_ns = sample->pending_ns = host_now_ns();
  sample->ticket = submit_copy(context);
  if (!sample->ticket) return false;
  if (await_stream(context, sample)) return true;
  ledger_release(sample->ticket);
  return false;
}

static void use_up_buffer(const context_t *context) {
  for (int i = 0; i < MOST_FILLERS && ledger_must_use_up_buffer(); i++) {
    exact_ticket_t *ticket = submit_copy(context);
    if (!ticket) return;
    ledger_release(ticket);
  }
}

static bool equip(context_t *context) {
  context_t made = *context;
  if (!made.stream)
    library.cuStreamCreateWithPriority(&made.stream, CU_STREAM_NON_BLOCKING, SHRT_MIN);
  if (made.stream) library.cuMemAlloc(&made.word, sizeof(uint32_t));
  pthread_mutex_lock(&lock);
  context->stream = made.stream;
  context->word = made.word;
  pthread_mutex_unlock(&lock);
  return made.word;
}

// Without `samples`, it only uses up a shared buffer that should be. With them, hold `sampling`.
static size_t take_burst(context_t *context, sample_t *samples) {
  if (!context->word && !equip(context)) return 0;
  use_up_buffer(context);
  // A sample that is stuck behind other work is not joined by more.
  if (!samples || !await_stream(context, &(sample_t){.began_ns = host_now_ns()})) return 0;
  size_t count = 0;
  while (count < BURST && take_sample(context, &samples[count])) count++;
  return count;
}

// In a context of that device; without `samples`, in any that is equipped.
static size_t take_burst_on(uint32_t device, sample_t *samples) {
  pthread_rwlock_rdlock(&borrowing);
  pthread_mutex_lock(&lock);
  context_t *context = NULL;
  for (context_t *each = contexts; !context && each < contexts + context_count; each++) {
    if (each->handle && (samples ? each->device == device : each->word != 0)) context = each;
  }
  CUcontext handle = context ? context->handle : NULL;
  pthread_mutex_unlock(&lock);
  size_t count = 0;
  if (handle && library.cuCtxPushCurrent(handle) == CUDA_SUCCESS) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;  // Another thread may be capturing.
    library.cuThreadExchangeStreamCaptureMode(&mode);
    is_sampling = true;
    count = take_burst(context, samples);
    is_sampling = false;
    library.cuThreadExchangeStreamCaptureMode(&mode);
    library.cuCtxPopCurrent(&handle);
  }
  pthread_rwlock_unlock(&borrowing);
  return count;
}

void calibration_use_up_buffer(void) {
  take_burst_on(0, NULL);
}

// ---- The map. The lock is held. ----

static int64_t device_time(device_t *device, uint64_t raw) {
  if (!device->origin) device->origin = raw;
  return (int64_t)(raw - device->origin);
}

// The work ended between the two host times, and began after `began_ns`.
static clock_point_t to_point(device_t *device, raw_span_t span, const sample_t *sample) {
  uint64_t earliest_ns = MAX(sample->began_ns + (span.end - span.start), sample->pending_ns);
  int64_t half = (int64_t)(sample->ended_ns - MIN(earliest_ns, sample->ended_ns)) / 2;
  return (clock_point_t){device_time(device, span.end), (int64_t)sample->ended_ns - half, half + 1};
}

// Neither end of a window may rest on one sample's luck. A copy can read as done before its end is
// stamped, so each is taken to be as short as the shortest. It can also read as pending long after,
// so that counts only as far as a whole burst agrees.
static size_t choose_points(device_t *device, const ticket_entry_t *entries,
                            clock_point_t *out_points) {
  uint64_t shortest_ns = UINT64_MAX;
  int64_t least_lead_ns = INT64_MAX;  // Of the host's clock over the device's.
  size_t count = 0;
  for (size_t i = 0; i < device->sample_count; i++) {
    raw_span_t span = entries[i].span;
    if (!span.end) continue;
    shortest_ns = MIN(shortest_ns, span.end - span.start);
    least_lead_ns = MIN(least_lead_ns, (int64_t)(device->samples[i].pending_ns - span.end));
    count++;
  }
  for (size_t i = 0, made = 0; made < count; i++) {
    if (!entries[i].span.end) continue;
    raw_span_t span = {entries[i].span.start, entries[i].span.start + shortest_ns};
    sample_t sample = device->samples[i];
    sample.pending_ns = count == BURST ? span.end + (uint64_t)least_lead_ns : 0;
    out_points[made++] = to_point(device, span, &sample);
  }
  return count;
}

static void drop_samples(device_t *device) {
  while (device->sample_count > 0) ledger_release(device->samples[--device->sample_count].ticket);
}

// Adds the awaited samples to the map, once their records have come.
static void collect_samples(device_t *device) {
  ticket_entry_t entries[BURST];
  for (size_t i = 0; i < device->sample_count; i++) {
    exact_ticket_t *ticket = device->samples[i].ticket;
    if (ledger_read(ticket, 0, &entries[i]) == EXACT_PENDING) ledger_read_in_place(ticket);
    if (ledger_read(ticket, 0, &entries[i]) == EXACT_PENDING) return;
  }
  clock_point_t points[BURST];
  size_t count = choose_points(device, entries, points);
  drop_samples(device);
  if (count == 0) return;
  clock_map_add(&device->map, clock_map_combine(&device->map, points, count));
  if (device->map.last.uncertainty_ns > NARROW_NS) return;
  device->due_ns =
      (uint64_t)(device->map.last.host_ns + clock_map_horizon_ns(&device->map) * 3 / 4);
}

// Returns whether that is the end of it: otherwise samples are still awaited.
static bool sample_device(uint32_t number, uint64_t time_ns, bool drops_awaited) {
  pthread_mutex_lock(&lock);
  device_t *device = get_device(number);
  bool is_wanted = device && device->tried_ns < time_ns;
  if (is_wanted && drops_awaited) drop_samples(device);
  bool takes_new = is_wanted && device->sample_count == 0;
  pthread_mutex_unlock(&lock);
  if (!is_wanted) return true;

  uint64_t began_ns = host_now_ns();
  sample_t samples[BURST];
  size_t count = takes_new ? take_burst_on(number, samples) : 0;
  library.cuptiActivityFlushAll(0);
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < count; i++) device->samples[device->sample_count++] = samples[i];
  if (takes_new) device->began_ns = began_ns;
  device->is_used = false;
  device->due_ns = host_now_ns() + RETRY_NS;
  collect_samples(device);
  if (device->sample_count == 0) device->tried_ns = device->began_ns;
  bool is_done = device->tried_ns >= time_ns;
  pthread_mutex_unlock(&lock);
  return is_done;
}

void calibration_sample(uint32_t device, uint64_t time_ns, bool is_urgent) {
  pthread_mutex_lock(&sampling);
  if (!sample_device(device, time_ns, false) && is_urgent) {
    ledger_note_lane(NULL, 0);  // They may be in a shared buffer, behind a kernel that still runs.
    sample_device(device, time_ns, true);
  }
  pthread_mutex_unlock(&sampling);
}

uint64_t calibration_renew(void) {
  uint64_t next_ns = UINT64_MAX;
  for (uint32_t number = 0; number < MOST_DEVICES; number++) {
    uint64_t now_ns = host_now_ns();
    pthread_mutex_lock(&lock);
    const device_t *device = devices[number];
    bool is_active = device && (device->is_used || device->sample_count > 0);
    bool is_due = is_active && device->due_ns <= now_ns;
    if (is_active) next_ns = MIN(next_ns, device->due_ns);
    pthread_mutex_unlock(&lock);
    if (is_due) calibration_sample(number, now_ns, false);
  }
  return next_ns;
}

bool calibration_has_sample(uint32_t number) {
  pthread_mutex_lock(&lock);
  const device_t *device = get_device(number);
  bool has_one = device && device->map.knot_count > 0;
  pthread_mutex_unlock(&lock);
  return has_one;
}

static bool map_on(device_t *device, const ticket_entry_t *entry, uint64_t ended_ns,
                   map_demand_t demand, exact_times_t *out_times) {
  clock_map_t *map = &device->map;
  bool must = demand == MAP_ANYHOW || (demand == MAP_IF_TRIED && device->tried_ns >= ended_ns);
  if (map->knot_count == 0) {
    if (!must) return false;
    // With no sample at all, the work itself is a rough one.
    sample_t rough = {.began_ns = entry->submit_ns, .ended_ns = ended_ns};
    clock_map_add(map, to_point(device, entry->span, &rough));
  }
  int64_t end_ns = device_time(device, entry->span.end);
  if (!must && end_ns > map->last.device_ns + clock_map_horizon_ns(map)) return false;
  clock_point_t start = clock_map_at(map, device_time(device, entry->span.start));
  clock_point_t end = clock_map_at(map, end_ns);
  // Times that the host knows to be wrong mean that the clock has changed.
  bool is_impossible = start.host_ns + start.uncertainty_ns < (int64_t)entry->submit_ns ||
                       end.host_ns - end.uncertainty_ns > (int64_t)ended_ns;
  if (is_impossible && !must) return false;
  if (demand == MAP_IF_SURE && end.uncertainty_ns > NARROW_NS) return false;
  if (end.host_ns <= (int64_t)ended_ns) clock_map_commit(map, end_ns);
  *out_times =
      (exact_times_t){start.host_ns, end.host_ns, MAX(start.uncertainty_ns, end.uncertainty_ns),
                      MAX(start.uncertainty_ns - end.uncertainty_ns, 0)};
  return true;
}

bool calibration_map(const ticket_entry_t *entry, uint64_t ended_ns, map_demand_t demand,
                     exact_times_t *out_times) {
  pthread_mutex_lock(&lock);
  device_t *device = get_device(entry->device);
  bool is_mapped = device && map_on(device, entry, ended_ns, demand, out_times);
  pthread_mutex_unlock(&lock);
  return is_mapped;
}
