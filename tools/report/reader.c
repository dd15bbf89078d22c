#include "reader.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "failure.h"
#include "output.h"

enum { LONGEST_EVENT_BYTES = 2 << 20, WINDOW_BYTES = 4 * LONGEST_EVENT_BYTES };

#define PROGRESS_NS 1000000000ULL

typedef struct {
  const char *path;
  FILE *file;
  char *window, *at, *end;
  double bytes_read, bytes_in_all;
  uint64_t progress_due_ns;
  bool has_shown_progress;
} reader_t;

static size_t left(const reader_t *reader) {
  return (size_t)(reader->end - reader->at);
}

static void show_progress(reader_t *reader) {
  uint64_t now_ns = tac_time_now_ns();
  if (now_ns < reader->progress_due_ns) return;
  reader->progress_due_ns = now_ns + PROGRESS_NS * (isatty(STDERR_FILENO) ? 1 : 5);
  reader->has_shown_progress = true;
  if (reader->bytes_in_all > 0) {
    progress_show("tactus: reading %s: %.0f%%", reader->path,
                  100 * reader->bytes_read / reader->bytes_in_all);
  } else {
    progress_show("tactus: reading %s: %.0f MB", reader->path, reader->bytes_read / 1e6);
  }
}

// Has a whole event ahead, or the rest of the file. Returns whether there is anything.
static bool look_ahead(reader_t *reader) {
  size_t kept = left(reader);
  if (kept >= LONGEST_EVENT_BYTES || feof(reader->file) || ferror(reader->file)) return kept > 0;
  show_progress(reader);
  reader->at = memmove(reader->window, reader->at, kept);
  size_t bytes = fread(reader->at + kept, 1, WINDOW_BYTES - kept, reader->file);
  reader->bytes_read += (double)bytes;
  reader->end = reader->at + kept + bytes;
  return left(reader) > 0;
}

static bool skip_blanks(reader_t *reader) {
  while (look_ahead(reader)) {
    while (left(reader) > 1 && isspace((unsigned char)*reader->at)) reader->at++;
    if (!isspace((unsigned char)*reader->at)) return look_ahead(reader);
    reader->at++;
  }
  return false;
}

static bool take(reader_t *reader, const char *text) {
  size_t length = strlen(text);
  bool is_there = left(reader) >= length && memcmp(reader->at, text, length) == 0;
  if (is_there) reader->at += length;
  return is_there;
}

static void skip_past(reader_t *reader, char letter) {
  char *found = memchr(reader->at, letter, left(reader));
  reader->at = found ? found + 1 : reader->end;
}

// Three of a command's four events, which hold no text and say nothing that its span does not.
static bool skip_submit(reader_t *reader) {
  bool is_submit = take(reader, "{\"ph\":\"i\",\"cat\":\"submit\",") ||
                   take(reader, "{\"ph\":\"s\",\"cat\":\"submit\",") ||
                   take(reader, "{\"ph\":\"f\",\"cat\":\"submit\",");
  if (is_submit) skip_past(reader, '}');
  return is_submit;
}

// NULL, and nothing is taken, unless an event is next.
static json_t *take_event(reader_t *reader) {
  json_error_t error;
  json_t *event = json_loadb(reader->at, left(reader), JSON_DISABLE_EOF_CHECK, &error);
  if (!*text_at(event, "ph")) {
    json_decref(event);
    return NULL;
  }
  reader->at += error.position;
  return event;
}

// To the next line, or to the next event where a tool has put them all on one.
static void skip_damage(reader_t *reader) {
  char *from = reader->at + 1;
  skip_past(reader, '\n');
  char *next = memmem(from, (size_t)(reader->at - from), "{\"ph\"", strlen("{\"ph\""));
  if (next) reader->at = next;
}

static bool is_timed_if_span(const json_t *event) {
  return strcmp(text_at(event, "ph"), "X") != 0 || (json_is_number(json_object_get(event, "ts")) &&
                                                    json_is_number(json_object_get(event, "dur")));
}

static bool check_beginning(reader_t *reader) {
  look_ahead(reader);
  take(reader, "\xEF\xBB\xBF");
  if (!skip_blanks(reader)) return FAIL("'%s' is not a trace: it is empty", reader->path);
  if (take(reader, "\x1F\x8B"))
    return FAIL("'%s' is not a trace: it is compressed; try 'zcat FILE | tactus report -'",
                reader->path);
  if (take(reader, "\xFF\xFE") || take(reader, "\xFE\xFF"))
    return FAIL("'%s' is not a trace: it is UTF-16 text, and a trace is UTF-8", reader->path);
  if (take(reader, "[") && skip_blanks(reader)) {
    char *first = reader->at;
    json_t *event = take_event(reader);
    bool is_trace = event || take(reader, "{\"ph\":\"M\"");
    json_decref(event);
    reader->at = first;
    if (is_trace) return true;
  }
  return FAIL("'%s' is not a trace: it does not begin a JSON array of trace events", reader->path);
}

static trace_condition_t read_events(reader_t *reader, void (*visit)(void *, const json_t *),
                                     void *state) {
  trace_condition_t condition = {.is_cut_off = true};
  bool last_was_damaged = false;
  while (skip_blanks(reader)) {
    if (take(reader, ",")) continue;
    last_was_damaged = false;
    condition.is_cut_off = !take(reader, "]");
    // Traces that have been joined with cat are read as one.
    if (!condition.is_cut_off || take(reader, "[") || skip_submit(reader)) continue;
    json_t *event = take_event(reader);
    if (event) {
      bool is_sound = is_timed_if_span(event);
      if (is_sound) visit(state, event);
      condition.damaged_lines += !is_sound;
      json_decref(event);
    } else {
      skip_damage(reader);
      condition.damaged_lines++;
      last_was_damaged = true;
    }
  }
  condition.damaged_lines -= last_was_damaged;  // That is the cut.
  return condition;
}

bool trace_read(const char *path, void (*visit)(void *state, const json_t *event), void *state,
                trace_condition_t *out_condition) {
  reader_t reader = {.path = path, .progress_due_ns = tac_time_now_ns() + PROGRESS_NS};
  reader.file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
  if (!reader.file) return FAIL("cannot read the trace '%s': %s", path, strerror(errno));
  struct stat facts;
  if (fstat(fileno(reader.file), &facts) == 0) reader.bytes_in_all = (double)facts.st_size;
  reader.window = reader.at = reader.end = allocated(malloc(WINDOW_BYTES));
  bool ok = check_beginning(&reader);
  if (ok) *out_condition = read_events(&reader, visit, state);
  if (ferror(reader.file)) ok = FAIL("cannot read the trace '%s': %s", path, strerror(errno));
  if (reader.has_shown_progress) progress_clear();
  free(reader.window);
  if (reader.file != stdin) fclose(reader.file);
  return ok;
}
