// NVTX's ranges and marks. Each copy of NVTX in a program opens the library that
// NVTX_INJECTION64_PATH names, and lets it fill in a table of functions.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "session.h"

enum { NAME_BYTES = 520 };  // The encoder cuts names shorter.

typedef struct range {
  struct range *outer;
  nvtxDomainHandle_t domain;
  nvtxRangeId_t id;
  int level;
  pid_t thread;
  uint64_t start_ns;
  char name[];
} range_t;

// ---- Names ----

typedef struct {
  char text[NAME_BYTES + 4];
} name_t;

static const char *from_wide(const wchar_t *wide, name_t *name) {
  static const unsigned char marks[] = {0x00, 0xC0, 0xE0, 0xF0};
  char *out = name->text;
  for (; wide && *wide && out < name->text + NAME_BYTES; wide++) {
    uint32_t code = (uint32_t)*wide;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(marks[more] | code >> 6 * more);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
  }
  *out = '\0';
  return name->text;
}

// A handle of a string or a domain is its text, kept for good. Equal ones are one.
static void *keep(const char *text) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static void *kept;
  char *copy = strdup(text ? text : "");
  pthread_mutex_lock(&lock);
  char **slot = copy ? tsearch(copy, &kept, (__compar_fn_t)strcmp) : NULL;
  char *handle = slot ? *slot : NULL;
  pthread_mutex_unlock(&lock);
  if (handle != copy) free(copy);
  return handle;
}

static const char *message_of(const nvtxEventAttributes_t *attributes, name_t *name) {
  switch (attributes ? attributes->messageType : NVTX_MESSAGE_UNKNOWN) {
  case NVTX_MESSAGE_TYPE_ASCII:
    return attributes->message.ascii;
  case NVTX_MESSAGE_TYPE_UNICODE:
    return from_wide(attributes->message.unicode, name);
  case NVTX_MESSAGE_TYPE_REGISTERED:
    return (const char *)attributes->message.registered;
  default:
    return NULL;
  }
}

// ---- Ranges ----

static range_t *open_range(const char *name) {
  if (!name || !*name) name = "range";
  size_t length = strnlen(name, NAME_BYTES);
  range_t *range = calloc(1, sizeof *range + length + 1);
  if (!range) return NULL;
  memcpy(range->name, name, length);
  range->thread = gettid();
  range->start_ns = tac_time_now_ns();
  return range;
}

static void finish_range(range_t *range, trace_item_kind_t kind) {
  if (!range) return;
  const tac_range_record_t record = {.name = range->name,
                                     .thread_id = (uint64_t)range->thread,
                                     .start_ns = range->start_ns,
                                     .end_ns = tac_time_now_ns()};
  session_add((trace_item_t){kind, .range = &record});
  free(range);
}

// Ranges that any thread may end, by an id. A program may end one twice, or end what it never
// began.
static pthread_mutex_t started_lock = PTHREAD_MUTEX_INITIALIZER;
static void *started;
static nvtxRangeId_t last_id;

static int compare_ids(const void *left, const void *right) {
  nvtxRangeId_t a = ((const range_t *)left)->id;
  nvtxRangeId_t b = ((const range_t *)right)->id;
  return (a > b) - (a < b);
}

static nvtxRangeId_t start(range_t *range) {
  if (!range) return 0;
  pthread_mutex_lock(&started_lock);
  nvtxRangeId_t id = range->id = ++last_id;
  if (!tsearch(range, &started, compare_ids)) free(range);
  pthread_mutex_unlock(&started_lock);
  return id;
}

static range_t *take_started(nvtxRangeId_t id) {
  pthread_mutex_lock(&started_lock);
  range_t **slot = tfind(&(range_t){.id = id}, &started, compare_ids);
  range_t *range = slot ? *slot : NULL;
  if (range) tdelete(range, &started, compare_ids);
  pthread_mutex_unlock(&started_lock);
  return range;
}

// Each thread's innermost open range, of any domain.
static pthread_key_t innermost;

static void drop_ranges(void *ranges) {
  for (range_t *range = ranges, *outer; range; range = outer) {
    outer = range->outer;
    free(range);
  }
}

static range_t **find_innermost(range_t **link, nvtxDomainHandle_t domain) {
  while (*link && (*link)->domain != domain) link = &(*link)->outer;
  return link;
}

static int push(nvtxDomainHandle_t domain, const char *name) {
  range_t *range = open_range(name);
  if (!range) return -1;
  range->outer = pthread_getspecific(innermost);
  range->domain = domain;
  const range_t *around = *find_innermost(&range->outer, domain);
  range->level = around ? around->level + 1 : 0;
  pthread_setspecific(innermost, range);
  return range->level;
}

static int domain_pop(nvtxDomainHandle_t domain) {
  range_t *all = pthread_getspecific(innermost);
  range_t **link = find_innermost(&all, domain);
  range_t *range = *link;
  if (!range) return -1;
  int level = range->level;
  trace_item_kind_t kind = range == all ? TRACE_RANGE : TRACE_FREE_RANGE;
  *link = range->outer;
  pthread_setspecific(innermost, all);
  finish_range(range, kind);
  return level;
}

// ---- NVTX's functions ----

static void mark_a(const char *name) {
  finish_range(open_range(name), TRACE_MARK);
}
static void mark_w(const wchar_t *name) {
  mark_a(from_wide(name, &(name_t){{0}}));
}
static void mark_ex(const nvtxEventAttributes_t *attributes) {
  mark_a(message_of(attributes, &(name_t){{0}}));
}
static void domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes) {
  (void)domain;
  mark_ex(attributes);
}

static nvtxRangeId_t start_a(const char *name) {
  return start(open_range(name));
}
static nvtxRangeId_t start_w(const wchar_t *name) {
  return start_a(from_wide(name, &(name_t){{0}}));
}
static nvtxRangeId_t start_ex(const nvtxEventAttributes_t *attributes) {
  return start_a(message_of(attributes, &(name_t){{0}}));
}
static nvtxRangeId_t domain_start(nvtxDomainHandle_t domain,
                                  const nvtxEventAttributes_t *attributes) {
  (void)domain;
  return start_ex(attributes);
}

static void end(nvtxRangeId_t id) {
  finish_range(take_started(id), TRACE_FREE_RANGE);
}
static void domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
  (void)domain;
  end(id);
}

static int domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes) {
  return push(domain, message_of(attributes, &(name_t){{0}}));
}
static int push_a(const char *name) {
  return push(NULL, name);
}
static int push_w(const wchar_t *name) {
  return push(NULL, from_wide(name, &(name_t){{0}}));
}
static int push_ex(const nvtxEventAttributes_t *attributes) {
  return domain_push(NULL, attributes);
}
static int pop(void) {
  return domain_pop(NULL);
}

static nvtxDomainHandle_t create_a(const char *name) {
  return keep(name);
}
static nvtxDomainHandle_t create_w(const wchar_t *name) {
  return keep(from_wide(name, &(name_t){{0}}));
}
static nvtxStringHandle_t register_a(nvtxDomainHandle_t domain, const char *text) {
  (void)domain;
  return keep(text);
}
static nvtxStringHandle_t register_w(nvtxDomainHandle_t domain, const wchar_t *text) {
  return register_a(domain, from_wide(text, &(name_t){{0}}));
}

#define SLOT(id, function) [NVTX_CBID_##id] = (NvtxFunctionPointer)(function)

static const NvtxFunctionPointer core[] = {
    SLOT(CORE_MarkEx, mark_ex),      SLOT(CORE_MarkA, mark_a),
    SLOT(CORE_MarkW, mark_w),        SLOT(CORE_RangeStartEx, start_ex),
    SLOT(CORE_RangeStartA, start_a), SLOT(CORE_RangeStartW, start_w),
    SLOT(CORE_RangeEnd, end),        SLOT(CORE_RangePushEx, push_ex),
    SLOT(CORE_RangePushA, push_a),   SLOT(CORE_RangePushW, push_w),
    SLOT(CORE_RangePop, pop),
};

static const NvtxFunctionPointer domains[] = {
    SLOT(CORE2_DomainMarkEx, domain_mark),         SLOT(CORE2_DomainRangeStartEx, domain_start),
    SLOT(CORE2_DomainRangeEnd, domain_end),        SLOT(CORE2_DomainRangePushEx, domain_push),
    SLOT(CORE2_DomainRangePop, domain_pop),        SLOT(CORE2_DomainRegisterStringA, register_a),
    SLOT(CORE2_DomainRegisterStringW, register_w), SLOT(CORE2_DomainCreateA, create_a),
    SLOT(CORE2_DomainCreateW, create_w),
};

// NVTX makes the rest do nothing.
static void fill_table(const NvtxExportTableCallbacks *callbacks, NvtxCallbackModule module,
                       const NvtxFunctionPointer *functions, size_t count) {
  NvtxFunctionTable table = NULL;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(module, &table, &size)) return;
  for (size_t id = 0; id < count && id < size; id++) {
    if (functions[id] && table[id]) *table[id] = functions[id];
  }
}

static void create_key(void) {
  pthread_key_create(&innermost, drop_ranges);
}

TAC_API int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
  if (!callbacks) return 0;
  fill_table(callbacks, NVTX_CB_MODULE_CORE, core, sizeof core / sizeof *core);
  fill_table(callbacks, NVTX_CB_MODULE_CORE2, domains, sizeof domains / sizeof *domains);
  return 1;
}
