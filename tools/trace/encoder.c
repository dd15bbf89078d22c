// A command is four events, and the trace must keep up with batched launches. So jansson encodes
// each piece of text once, and the events are put together from those pieces and from integers.
#include "encoder.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "json_text.h"
#include "kernel_table.h"

enum {
  MAX_TEXT_BYTES = 512,  // Longer names are cut, so that an event fits in a page however escaped.
  FIRST_LANE_TRACK = 1 << 23,  // Above every thread id.
  FIRST_STREAM_TRACK = FIRST_LANE_TRACK + (1 << 30),
  LANES_PER_QUEUE = 4096,
  REMEMBERED = 4093,
  USUAL_UNCERTAINTY_NS = 25000,
  FLOW_BITS = 30,
  LEAST_FLOW_BYTES = 128,
};

// What the file has been told of a track. One that is pushed out is only told again.
typedef struct {
  uint32_t id;
  const char *queue_name, *bracket_reason;
} track_t;

struct trace_encoder {
  uint32_t pid;
  uint64_t last_flow;
  kernel_table_t kernel_table;
  track_t tracks[REMEMBERED];
  struct {
    const char *symbol, *encoded;
  } kernels[REMEMBERED];  // By the loader's names, which are one pointer where they are equal.
};

// ---- Pieces. Each returns its end. ----

#define PUT(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

static char *put_number(char *out, uint64_t number) {
  char digits[20];
  char *first = digits + sizeof digits;
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

// The format's times are microseconds.
static char *put_time(char *out, uint64_t ns) {
  out = put_number(out, ns / 1000);
  put_number(out, 1000 + ns % 1000);
  *out = '.';
  return out + 4;
}

static char *put_text(char *out, const char *text) {
  size_t length = strnlen(text, MAX_TEXT_BYTES);
  while (length > 0 && (text[length] & 0xC0) == 0x80) length--;
  char cut[MAX_TEXT_BYTES + 1];
  *(char *)mempcpy(cut, text, length) = '\0';
  json_t *string = json_text(cut);
  size_t bytes = json_dumpb(string, out, TRACE_PAGE_BYTES, JSON_ENCODE_ANY);
  json_decref(string);
  return bytes ? out + bytes : PUT(out, "\"\"");
}

// An event's track and time.
typedef struct {
  char text[80];
  size_t length;
} where_t;

static void locate(where_t *where, const trace_encoder_t *encoder, uint32_t track, uint64_t ns) {
  char *out = put_number(PUT(where->text, ",\"pid\":"), encoder->pid);
  out = put_number(PUT(out, ",\"tid\":"), track);
  where->length = (size_t)(put_time(PUT(out, ",\"ts\":"), ns) - where->text);
}

static char *put_where(char *out, const where_t *where) {
  return mempcpy(out, where->text, where->length);
}

// ---- Tracks ----

static char *put_note(char *out, const trace_encoder_t *encoder, const char *name, uint32_t track,
                      const char *key, const char *text) {
  out += snprintf(out, TRACE_PAGE_BYTES,
                  ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"args\":{\"%s\":", name,
                  encoder->pid, track, key);
  out = put_text(out, text);
  return PUT(out, "}}");
}

static char *name_thread(char *out, trace_encoder_t *encoder, uint32_t thread) {
  track_t *track = &encoder->tracks[thread % REMEMBERED];
  if (track->id == thread) return out;
  *track = (track_t){.id = thread};
  return put_note(out, encoder, "thread_name", thread, "name", "host thread");
}

static uint32_t track_of(bool is_stream, uint64_t queue_id, uint32_t lane) {
  uint64_t number = queue_id * LANES_PER_QUEUE + lane;
  return is_stream ? FIRST_STREAM_TRACK + (uint32_t)(number % (1U << 29))
                   : FIRST_LANE_TRACK + (uint32_t)(number % (1U << 30));
}

static char *name_lane(char *out, trace_encoder_t *encoder, uint32_t id,
                       const tac_command_record_t *record) {
  track_t *track = &encoder->tracks[id % REMEMBERED];
  if (track->id != id || track->queue_name != record->queue_name) {
    *track = (track_t){.id = id, .queue_name = record->queue_name};
    char name[MAX_TEXT_BYTES + 4];
    tac_device_info_t info = {.struct_size = sizeof info, .id = ""};
    if (record->device) tac_device_get_info(record->device, &info);
    if (id >= FIRST_STREAM_TRACK) {
      snprintf(name, sizeof name, "cuda:%u stream %" PRIu64, record->lane, record->queue_id);
    } else {
      snprintf(
          name, sizeof name,
          record->queue_name ? "%s queue %" PRIu64 " lane %u (%s)" : "%s queue %" PRIu64 " lane %u",
          info.id, record->queue_id, record->lane, record->queue_name);
    }
    out = put_note(out, encoder, "thread_name", id, "name", name);
  }
  if (!record->bracket_reason || record->bracket_reason == track->bracket_reason) return out;
  track->bracket_reason = record->bracket_reason;
  return put_note(out, encoder, "bracket_times", id, "reason", record->bracket_reason);
}

// ---- Commands ----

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
                                      [TAC_COMMAND_GRAPH] = "graph",
                                      [TAC_COMMAND_NATIVE] = "native"};
  return names[kind < sizeof names / sizeof *names ? kind : 0];
}

static const char *memory_name(tac_memory_kind_t kind) {
  static const char *const names[] = {[TAC_MEMORY_UNKNOWN] = "pageable",
                                      [TAC_MEMORY_DEVICE] = "device",
                                      [TAC_MEMORY_HOST] = "pinned",
                                      [TAC_MEMORY_SHARED] = "shared"};
  return names[kind <= TAC_MEMORY_SHARED ? kind : 0];
}

static const char *kernel_name(trace_encoder_t *encoder, const char *symbol, bool is_loaders) {
  if (!is_loaders) return kernel_table_name(&encoder->kernel_table, symbol);
  __auto_type known = &encoder->kernels[(uintptr_t)symbol % REMEMBERED];
  if (known->symbol != symbol) {
    known->encoded = kernel_table_name(&encoder->kernel_table, symbol);
    known->symbol = symbol;
  }
  return known->encoded;
}

static char *put_name(char *out, const tac_command_record_t *record, const char *kernel) {
  out = PUT(out, ",\"name\":");
  if (kernel) return stpcpy(out, kernel);
  out = stpcpy(PUT(out, "\""), category_of(record->kind));
  if (record->bytes) {
    out = put_number(PUT(out, " "), record->bytes);
    out = PUT(out, " B");
  }
  return PUT(out, "\"");
}

static char *put_sizes(char *out, uint64_t x, uint64_t y, uint64_t z) {
  out = put_number(PUT(out, "["), x);
  out = put_number(PUT(out, ","), y);
  out = put_number(PUT(out, ","), z);
  return PUT(out, "]");
}

static char *put_arguments(char *out, const tac_command_record_t *record) {
  const tac_times_t *times = record->times;
  out = put_number(PUT(out, ",\"args\":{\"queued_ns\":"), times->start_ns - times->submit_ns);
  out = times->kind == TAC_TIME_EXACT ? PUT(out, ",\"times\":\"exact\"")
                                      : PUT(out, ",\"times\":\"bracket\"");
  if (record->kind == TAC_COMMAND_LAUNCH) {
    const uint64_t *global = record->global_size;
    const uint32_t *local = record->local_size;
    out = put_sizes(PUT(out, ",\"global_size\":"), global[0], global[1], global[2]);
    out = put_sizes(PUT(out, ",\"local_size\":"), local[0], local[1], local[2]);
  }
  if (record->bytes) out = put_number(PUT(out, ",\"bytes\":"), record->bytes);
  if (record->bytes && record->kind == TAC_COMMAND_COPY) {
    out = stpcpy(PUT(out, ",\"from\":\""), memory_name(record->source_kind));
    out = stpcpy(PUT(out, "\",\"to\":\""), memory_name(record->destination_kind));
    out = PUT(out, "\"");
  }
  if (times->uncertainty_ns > USUAL_UNCERTAINTY_NS)
    out = put_number(PUT(out, ",\"uncertainty_ns\":"), times->uncertainty_ns);
  if (times->shift_ns) out = put_number(PUT(out, ",\"shift_ns\":"), times->shift_ns);
  return PUT(out, "}}");
}

static char *put_failure(char *out, const trace_encoder_t *encoder, uint32_t lane,
                         const tac_command_record_t *record, const char *kernel) {
  where_t now;
  locate(&now, encoder, lane, record->times->end_ns);
  out = put_name(PUT(out, ",\n{\"ph\":\"i\",\"cat\":\"failed\""), record, kernel);
  out = put_where(PUT(out, ",\"s\":\"t\""), &now);
  out = stpcpy(PUT(out, ",\"args\":{\"status\":\""), tac_status_name(record->result));
  return PUT(out, "\"}}");
}

// The submit on its thread, an arrow, and the span on its lane.
static char *put_command(char *out, trace_encoder_t *encoder, const tac_command_record_t *record,
                         bool is_loaders) {
  const char *kernel =
      record->kernel_name ? kernel_name(encoder, record->kernel_name, is_loaders) : NULL;
  if (record->kernel_name && !kernel) return NULL;
  uint32_t lane = track_of(!is_loaders, record->queue_id, record->lane);
  out = name_lane(out, encoder, lane, record);
  if (record->result != TAC_OK) return put_failure(out, encoder, lane, record, kernel);

  const tac_times_t *times = record->times;
  where_t submit;
  where_t start;
  locate(&submit, encoder, (uint32_t)record->thread_id, times->submit_ns);
  locate(&start, encoder, lane, times->start_ns);
  where_t flow;
  flow.length = (size_t)(put_number(flow.text, ++encoder->last_flow) - flow.text);
  bool has_arrow = record->thread_id != 0;
  if (has_arrow) {
    out = name_thread(out, encoder, (uint32_t)record->thread_id);
    out = put_where(PUT(out, ",\n{\"ph\":\"i\",\"cat\":\"submit\",\"name\":\"submit\",\"s\":\"t\""),
                    &submit);
    out = put_where(PUT(out, "},\n{\"ph\":\"s\",\"cat\":\"submit\",\"name\":\"queued\",\"id\":"),
                    &flow);
    out = put_where(out, &submit);
    out = PUT(out, "}");
  }
  out = stpcpy(PUT(out, ",\n{\"ph\":\"X\",\"cat\":\""), category_of(record->kind));
  out = put_where(put_name(PUT(out, "\""), record, kernel), &start);
  out = put_arguments(put_time(PUT(out, ",\"dur\":"), times->end_ns - times->start_ns), record);
  if (!has_arrow) return out;
  out =
      put_where(PUT(out, ",\n{\"ph\":\"f\",\"cat\":\"submit\",\"name\":\"queued\",\"id\":"), &flow);
  out = put_where(PUT(out, ",\"bp\":\"e\""), &start);
  return PUT(out, "}");
}

// ---- Ranges ----

// Without its closing brace.
static char *put_range_event(char *out, const trace_encoder_t *encoder, const char *phase,
                             const tac_range_record_t *range, uint64_t ns) {
  where_t where;
  uint32_t track =
      range->queue_id ? track_of(false, range->queue_id, range->lane) : (uint32_t)range->thread_id;
  locate(&where, encoder, track, ns);
  out = stpcpy(PUT(out, ",\n{\"ph\":\""), phase);
  return put_where(put_text(PUT(out, "\",\"cat\":\"range\",\"name\":"), range->name), &where);
}

static char *put_range(char *out, trace_encoder_t *encoder, trace_item_t item) {
  const tac_range_record_t *range = item.range;
  if (!range->queue_id) out = name_thread(out, encoder, (uint32_t)range->thread_id);
  if (item.kind == TRACE_MARK) {
    out = put_range_event(out, encoder, "i", range, range->start_ns);
    return PUT(out, ",\"s\":\"t\"}");
  }
  if (item.kind == TRACE_RANGE) {
    out = put_range_event(out, encoder, "X", range, range->start_ns);
    out = put_time(PUT(out, ",\"dur\":"), range->end_ns - range->start_ns);
    return PUT(out, "}");
  }
  uint64_t id = ++encoder->last_flow;
  for (int is_end = 0; is_end < 2; is_end++) {
    out = put_range_event(out, encoder, is_end ? "e" : "b", range,
                          is_end ? range->end_ns : range->start_ns);
    out = put_number(PUT(out, ",\"id\":"), id);
    out = PUT(out, "}");
  }
  return out;
}

// ---- The encoder ----

char *trace_encode(trace_encoder_t *encoder, trace_item_t item, char *out) {
  switch (item.kind) {
  case TRACE_PROCESS:
    return put_note(out, encoder, "process_name", encoder->pid, "name", item.text);
  case TRACE_NO_CUDA:
    return put_note(out, encoder, "cuda_not_seen", encoder->pid, "reason", item.text);
  case TRACE_COMMAND:
  case TRACE_CUDA_WORK:
    return put_command(out, encoder, item.command, item.kind == TRACE_COMMAND);
  default:
    return put_range(out, encoder, item);
  }
}

trace_encoder_t *trace_encoder_create(trace_file_t *file) {
  trace_encoder_t *encoder = calloc(1, sizeof *encoder);
  if (!encoder) return NULL;
  encoder->pid = (uint32_t)getpid();
  encoder->kernel_table.file = file;
  // Apart from other processes' ids and from this one's before an exec, and below 2^53.
  uint64_t most_so_far = (uint64_t)lseek(file->descriptor, 0, SEEK_END) / LEAST_FLOW_BYTES;
  encoder->last_flow =
      ((uint64_t)encoder->pid << FLOW_BITS) + most_so_far % (1U << (FLOW_BITS - 1));
  return encoder;
}

void trace_encoder_free(trace_encoder_t *encoder) {
  if (encoder) kernel_table_free(&encoder->kernel_table);
  free(encoder);
}
