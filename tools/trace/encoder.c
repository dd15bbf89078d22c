// A command is four events, and the trace must keep up with launches. So jansson
// encodes each piece of text once, and the events are put together from those pieces and from
// integers.
#include "encoder.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <unistd.h>

#include "file.h"
#include "json_text.h"

// The C++ ABI's demangler, from the C++ runtime library.
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

enum {
  BUFFER_BYTES = 64 * TRACE_PAGE_BYTES,
  MAX_NAME_BYTES = 16384,                                   // Longer names are cut.
  MAX_EVENT_BYTES = 6 * MAX_NAME_BYTES + TRACE_PAGE_BYTES,  // If every byte needs an escape.
  FIRST_LANE_TRACK = 1 << 23,                               // Above every thread id.
  LANES_PER_QUEUE = 64,
  REMEMBERED_TRACKS = 4093,
};

typedef struct {
  const char *name;  // The loader's, which is one pointer for equal names.
  char *encoded;
} kernel_name_t;

struct trace_encoder {
  int file;
  int error;
  int pid;
  uint64_t last_flow;
  void *kernel_names;  // A tsearch() tree of kernel_name_t.
  // The tracks that have been named. One that is pushed out is only named again.
  uint32_t tracks[REMEMBERED_TRACKS];
  size_t used;
  char buffer[BUFFER_BYTES + MAX_EVENT_BYTES + 2 * TRACE_PAGE_BYTES];
};

// ---- The buffer ----

static void write_buffer(trace_encoder_t *encoder) {
  size_t padding = -encoder->used % TRACE_PAGE_BYTES;
  memset(encoder->buffer + encoder->used, ' ', padding);
  if (encoder->used && !encoder->error &&
      !trace_file_append(encoder->file, encoder->buffer, encoder->used + padding)) {
    encoder->error = errno;
  }
  encoder->used = 0;
}

// An event that would cross into the next page is moved there.
__attribute__((format(printf, 2, 3))) static void add_event(trace_encoder_t *encoder,
                                                            const char *format, ...) {
  char *event = encoder->buffer + encoder->used;
  va_list arguments;
  va_start(arguments, format);
  size_t bytes = (size_t)vsnprintf(event, MAX_EVENT_BYTES, format, arguments);
  va_end(arguments);
  size_t room = -encoder->used % TRACE_PAGE_BYTES;
  if (bytes > room) {
    memmove(event + room, event, bytes);
    memset(event, ' ', room);
    encoder->used += room;
  }
  encoder->used += bytes;
  if (encoder->used >= BUFFER_BYTES) write_buffer(encoder);
}

// ---- Names ----

// As a JSON string, or NULL when memory runs out.
static char *encode(const char *text) {
  char *cut = strndup(text, MAX_NAME_BYTES);
  json_t *string = cut ? json_text(cut) : NULL;
  char *encoded = json_dumps(string, JSON_ENCODE_ANY);
  json_decref(string);
  free(cut);
  return encoded;
}

static char *encode_kernel_name(const char *name) {
  // SYCL names a kernel after the typeinfo name of a class.
  static const char sycl_prefix[] = "typeinfo name for ";
  char *demangled = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
  const char *shown = demangled ? demangled : name;
  if (demangled && strncmp(shown, sycl_prefix, strlen(sycl_prefix)) == 0) {
    shown += strlen(sycl_prefix);
  }
  char *encoded = encode(shown);
  free(demangled);
  return encoded;
}

static int compare_names(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const kernel_name_t *)left)->name;
  uintptr_t b = (uintptr_t)((const kernel_name_t *)right)->name;
  return (a > b) - (a < b);
}

static void free_name(void *entry) {
  free(((kernel_name_t *)entry)->encoded);
  free(entry);
}

static const char *kernel_name(trace_encoder_t *encoder, const char *name) {
  kernel_name_t **known =
      tfind(&(kernel_name_t){.name = name}, &encoder->kernel_names, compare_names);
  if (known) return (*known)->encoded;
  kernel_name_t *entry = malloc(sizeof *entry);
  if (!entry) return NULL;
  *entry = (kernel_name_t){name, encode_kernel_name(name)};
  if (entry->encoded && tsearch(entry, &encoder->kernel_names, compare_names))
    return entry->encoded;
  free_name(entry);
  return NULL;
}

// `what` is "process" or "thread".
static void add_name(trace_encoder_t *encoder, const char *what, uint32_t track, const char *name) {
  char *encoded = encode(name);
  if (!encoded) return;
  add_event(encoder,
            ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%u,\"args\":{\"name\":%s}}",
            what, encoder->pid, track, encoded);
  free(encoded);
}

static bool is_new_track(trace_encoder_t *encoder, uint32_t track) {
  uint32_t *slot = &encoder->tracks[track % REMEMBERED_TRACKS];
  bool is_new = *slot != track;
  *slot = track;
  return is_new;
}

static uint32_t lane_track(trace_encoder_t *encoder, const tac_command_record_t *record) {
  uint64_t number = record->queue_id * LANES_PER_QUEUE + record->lane;
  uint32_t track = FIRST_LANE_TRACK + (uint32_t)(number % (1U << 30));
  if (!is_new_track(encoder, track)) return track;
  tac_device_info_t info = {.struct_size = sizeof info, .id = ""};
  tac_device_get_info(record->device, &info);
  char name[128];
  snprintf(name, sizeof name, "%s queue %" PRIu64 " lane %u", info.id, record->queue_id,
           record->lane);
  add_name(encoder, "thread", track, name);
  return track;
}

// ---- Events ----

static const char *category_of(tac_command_kind_t kind) {
  static const char *const names[] = {[0] = "command",
                                      [TAC_COMMAND_LAUNCH] = "kernel",
                                      [TAC_COMMAND_COPY] = "copy",
                                      [TAC_COMMAND_FILL] = "fill",
                                      [TAC_COMMAND_PREFETCH] = "prefetch",
                                      [TAC_COMMAND_HOST_FUNCTION] = "host function",
                                      [TAC_COMMAND_MARKER] = "marker",
                                      [TAC_COMMAND_BARRIER] = "barrier",
                                      [TAC_COMMAND_TAG] = "tag",
                                      [TAC_COMMAND_GRAPH] = "graph"};
  return names[kind <= TAC_COMMAND_GRAPH ? kind : 0];
}

// The format's times are microseconds.
#define TIME "%" PRIu64 ".%03" PRIu64
#define MICROSECONDS(ns) (ns) / 1000, (ns) % 1000

// The submit on its thread, an arrow, and the span on its lane.
static void add_command(trace_encoder_t *encoder, const tac_command_record_t *record,
                        const char *name) {
  const tac_times_t *times = record->times;
  uint32_t lane = lane_track(encoder, record);
  uint32_t thread = (uint32_t)record->thread_id;
  if (is_new_track(encoder, thread)) add_name(encoder, "thread", thread, "host thread");
  uint64_t flow = ++encoder->last_flow;

  char submit[80];
  char start[80];
  char details[96] = "";
  snprintf(submit, sizeof submit, "\"pid\":%d,\"tid\":%u,\"ts\":" TIME, encoder->pid, thread,
           MICROSECONDS(times->submit_ns));
  snprintf(start, sizeof start, "\"pid\":%d,\"tid\":%u,\"ts\":" TIME, encoder->pid, lane,
           MICROSECONDS(times->start_ns));
  if (record->bytes) snprintf(details, 48, ",\"bytes\":%" PRIu64, record->bytes);
  if (times->shift_ns) {
    snprintf(details + strlen(details), 48, ",\"shift_ns\":%" PRIu64, times->shift_ns);
  }
  add_event(encoder,
            ",\n{\"ph\":\"i\",\"cat\":\"submit\",\"name\":\"submit\",\"s\":\"t\",%s}"
            ",\n{\"ph\":\"s\",\"cat\":\"submit\",\"name\":\"queued\",\"id\":%" PRIu64
            ",%s}"
            ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":%s,%s,\"dur\":" TIME
            ",\"args\":{\"queued_ns\":%" PRIu64
            "%s}}"
            ",\n{\"ph\":\"f\",\"cat\":\"submit\",\"name\":\"queued\",\"id\":%" PRIu64
            ",\"bp\":\"e\",%s}",
            submit, flow, submit, category_of(record->kind), name, start,
            MICROSECONDS(times->end_ns - times->start_ns), times->start_ns - times->submit_ns,
            details, flow, start);
}

static void add_failure(trace_encoder_t *encoder, const tac_command_record_t *record,
                        const char *name) {
  uint32_t lane = lane_track(encoder, record);
  add_event(encoder,
            ",\n{\"ph\":\"i\",\"cat\":\"failed\",\"name\":%s,\"s\":\"t\",\"pid\":%d,\"tid\":%u,"
            "\"ts\":" TIME ",\"args\":{\"status\":\"%s\"}}",
            name, encoder->pid, lane, MICROSECONDS(record->times->end_ns),
            tac_status_name(record->result));
}

void trace_encoder_add(trace_encoder_t *encoder, const tac_command_record_t *record) {
  char label[64];
  if (!record->kernel_name) {
    snprintf(label, sizeof label, record->bytes ? "\"%s %" PRIu64 " B\"" : "\"%s\"",
             category_of(record->kind), record->bytes);
  }
  const char *name = record->kernel_name ? kernel_name(encoder, record->kernel_name) : label;
  if (!name) {
    encoder->error = ENOMEM;
  } else if (record->result == TAC_OK) {
    add_command(encoder, record, name);
  } else {
    add_failure(encoder, record, name);
  }
}

// ---- The encoder ----

trace_encoder_t *trace_encoder_open(const char *path) {
  int file = trace_file_open(path);
  if (file < 0) return NULL;
  trace_encoder_t *encoder = calloc(1, sizeof *encoder);
  if (!encoder) {
    close(file);
    return NULL;
  }
  encoder->file = file;
  encoder->pid = getpid();
  encoder->last_flow = (uint64_t)encoder->pid
                       << 30;  // Apart from other processes', and below 2^53.
  add_name(encoder, "process", (uint32_t)encoder->pid, program_invocation_short_name);
  return encoder;
}

int trace_encoder_flush(trace_encoder_t *encoder) {
  write_buffer(encoder);
  return encoder->error;
}

void trace_encoder_close(trace_encoder_t *encoder) {
  close(encoder->file);
  tdestroy(encoder->kernel_names, free_name);
  free(encoder);
}
