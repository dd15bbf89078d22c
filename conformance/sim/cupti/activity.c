// Activity records. One is made in the client's buffer when its work is submitted. A flush fills in
// times, in order, up to the first unfinished record of each buffer; with buffers for each thread,
// which is the default, up to the first of all. Buffers go back in order, once wholly filled in.
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "library.h"

// The real library is not instrumented, and a client may look at a buffer while it is lent.
#define WRITES_BUFFER __attribute__((no_sanitize("thread"), noinline))

// Without raw stamps, times are on another clock.
#define CONVERTED_OFFSET_NS 1700000000000000000ULL

typedef struct record {
  STAILQ_ENTRY(record) link;
  CUpti_Activity *native;  // NULL once its buffer has gone back
  bool has_ended;
  uint64_t start, end;
  uint32_t device, stream;
} record;

typedef struct buffer {
  STAILQ_ENTRY(buffer) link;
  uint8_t *data;
  size_t size, used, room;  // `room` in records
  CUpti_BuffersCallbackCompleteFunc give_back;
  STAILQ_HEAD(, record) unfilled;
} buffer;

// Guards all that follows. The client's two functions are called under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static STAILQ_HEAD(, buffer) buffers = STAILQ_HEAD_INITIALIZER(buffers);
static buffer *current;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc give_back;
static uint64_t enabled_kinds;
static bool is_raw, is_per_thread = true;
static void *names;

static size_t size_of(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) return sizeof(CUpti_ActivityKernel10);
  if (kind == CUPTI_ACTIVITY_KIND_MEMCPY) return sizeof(CUpti_ActivityMemcpy6);
  return kind == CUPTI_ACTIVITY_KIND_MEMSET ? sizeof(CUpti_ActivityMemset4) : 0;
}

// ---- Flushing.

WRITES_BUFFER static void fill_in(const record *ended) {
  const uint64_t offset = is_raw || !ended->end ? 0 : CONVERTED_OFFSET_NS;
#define FILL_IN(type)                                     \
  ((type *)ended->native)->deviceId = ended->device;      \
  ((type *)ended->native)->streamId = ended->stream;      \
  ((type *)ended->native)->start = ended->start + offset; \
  ((type *)ended->native)->end = ended->end + offset
  if (ended->native->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    FILL_IN(CUpti_ActivityKernel10);
  } else if (ended->native->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    FILL_IN(CUpti_ActivityMemcpy6);
  } else {
    FILL_IN(CUpti_ActivityMemset4);
  }
}

// Returns whether all are done with. By force, an unfinished record keeps its zeros for good.
static bool fill_buffer(buffer *filled, bool by_force) {
  for (record *first; (first = STAILQ_FIRST(&filled->unfilled));) {
    if (!first->has_ended && !by_force) return false;
    STAILQ_REMOVE_HEAD(&filled->unfilled, link);
    if (first->has_ended) {
      fill_in(first);
      free(first);
    } else {
      first->native = NULL;
    }
  }
  return true;
}

static void give_back_finished(bool by_force) {
  for (buffer *first; (first = STAILQ_FIRST(&buffers)) && fill_buffer(first, by_force);) {
    STAILQ_REMOVE_HEAD(&buffers, link);
    if (first == current) current = NULL;
    first->give_back(NULL, 0, first->data, first->size, first->used);
    free(first);
  }
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  BEGIN(CUPTI_ERROR_UNKNOWN);
  pthread_mutex_lock(&lock);
  give_back_finished(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  for (buffer *each = STAILQ_FIRST(&buffers); each && !is_per_thread;
       each = STAILQ_NEXT(each, link)) {
    fill_buffer(each, false);
  }
  const bool is_set_up = request;
  pthread_mutex_unlock(&lock);
  return is_set_up ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

// ---- Recording.

static bool make_room(size_t size) {
  if (current && current->room > 0 && current->size - current->used >= size) return true;
  give_back_finished(false);  // As CUPTI's own thread soon would.
  buffer lent = {.give_back = give_back};
  request(&lent.data, &lent.size, &lent.room);
  if (!lent.data || lent.size < size) return false;
  if (lent.room == 0) lent.room = SIZE_MAX;
  current = sim_duplicate(&lent, sizeof lent);
  STAILQ_INIT(&current->unfilled);
  STAILQ_INSERT_TAIL(&buffers, current, link);
  return true;
}

static const char *keep_name(const char *name) {
  char **slot = tfind(name, &names, (__compar_fn_t)strcmp);
  if (!slot) slot = tsearch(sim_duplicate(name, strlen(name) + 1), &names, (__compar_fn_t)strcmp);
  return *slot;
}

WRITES_BUFFER static void describe(void *native, CUpti_ActivityKind kind, const work_facts *facts,
                                   uint32_t call_id) {
  static const uint8_t memory_kinds[] = {CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                                         CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                                         CUPTI_ACTIVITY_MEMORY_KIND_DEVICE};
  if (facts->type == WORK_KERNEL) {
    CUpti_ActivityKernel10 *kernel = native;
    kernel->correlationId = call_id;
    kernel->name = keep_name(facts->name);
    kernel->gridX = (int32_t)facts->grid[0];
    kernel->gridY = (int32_t)facts->grid[1];
    kernel->gridZ = (int32_t)facts->grid[2];
    kernel->blockX = (int32_t)facts->block[0];
    kernel->blockY = (int32_t)facts->block[1];
    kernel->blockZ = (int32_t)facts->block[2];
  } else if (facts->type == WORK_COPY) {
    CUpti_ActivityMemcpy6 *copy = native;
    copy->correlationId = call_id;
    copy->bytes = facts->bytes;
    copy->srcKind = memory_kinds[facts->source];
    copy->dstKind = memory_kinds[facts->destination];
  } else {
    CUpti_ActivityMemset4 *fill = native;
    fill->correlationId = call_id;
    fill->bytes = facts->bytes;
  }
  ((CUpti_Activity *)native)->kind = kind;
}

void *activity_submit(const work_facts *facts, uint32_t call_id) {
  static const CUpti_ActivityKind kinds[] = {[WORK_KERNEL] = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                             [WORK_COPY] = CUPTI_ACTIVITY_KIND_MEMCPY,
                                             [WORK_FILL] = CUPTI_ACTIVITY_KIND_MEMSET};
  const CUpti_ActivityKind kind = kinds[facts->type];
  record *made = NULL;
  pthread_mutex_lock(&lock);
  if (enabled_kinds >> kind & 1 && request && make_room(size_of(kind))) {
    made = sim_allocate(sizeof *made);
    made->native = (CUpti_Activity *)(current->data + current->used);
    describe(made->native, kind, facts, call_id);
    current->used += size_of(kind);
    current->room--;
    STAILQ_INSERT_TAIL(&current->unfilled, made, link);
  }
  pthread_mutex_unlock(&lock);
  return made;
}

static uint64_t device_ns_at(sim_device *device, uint64_t host_ns) {
  const unsigned __int128 ticks = sim_device_ticks_at(device, host_ns);
  return (uint64_t)(ticks * 1000000000 / sim_device_counter(device).ticks_per_second);
}

void activity_finish(void *made, const sim_outcome *outcome) {
  record *ended = made;
  pthread_mutex_lock(&lock);
  if (outcome->ran) {
    ended->start = device_ns_at(outcome->device, outcome->span.start_ns);
    ended->end = device_ns_at(outcome->device, outcome->span.end_ns);
  }
  ended->stream = (uint32_t)outcome->span.stream_id;
  while (sim_device_get("cuda", ended->device) != outcome->device) ended->device++;
  ended->has_ended = true;
  if (!ended->native) free(ended);
  pthread_mutex_unlock(&lock);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are types here.
CUptiResult cuptiActivityGetNextRecord(uint8_t *data, size_t validBufferSizeBytes,
                                       CUpti_Activity **next) {
  uint8_t *at = *next ? (uint8_t *)*next + size_of((*next)->kind) : data;
  if (at + sizeof(CUpti_Activity) > data + validBufferSizeBytes)
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *next = (CUpti_Activity *)at;
  return size_of((*next)->kind) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}

// ---- Settings.

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
  BEGIN(CUPTI_ERROR_UNKNOWN);
  if (!funcBufferRequested || !funcBufferCompleted) return CUPTI_ERROR_INVALID_PARAMETER;
  pthread_mutex_lock(&lock);
  request = funcBufferRequested;
  give_back = funcBufferCompleted;
  current = NULL;
  pthread_mutex_unlock(&lock);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  BEGIN(CUPTI_ERROR_UNKNOWN);
  pthread_mutex_lock(&lock);
  if (kind < 64) enabled_kinds |= 1ULL << kind;
  pthread_mutex_unlock(&lock);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableRawTimestamps(uint8_t enable) {
  BEGIN(CUPTI_ERROR_UNKNOWN);
  is_raw = enable;
  return CUPTI_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as CUPTI declares it.
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize,
                                      void *value) {
  BEGIN(CUPTI_ERROR_UNKNOWN);
  if (!valueSize || !value || *valueSize < 1) return CUPTI_ERROR_INVALID_PARAMETER;
  if (attr == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER)
    is_per_thread = *(const uint8_t *)value;
  return CUPTI_SUCCESS;
}
