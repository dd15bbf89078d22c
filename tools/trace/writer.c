#include "writer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "quiet_thread.h"

enum {
  BATCH_ITEMS = 8192,
  WAKE_ITEMS = 256,  // Little is left for a wait to write.
  TEXT_BYTES = 64 * TRACE_PAGE_BYTES,
  PERIOD_NS = 100000000,
  NS_PER_SECOND = 1000000000,
};

// An item with all that it points to.
typedef struct {
  trace_item_kind_t kind;
  char *text;  // Owned: a range's name, or the item's own text.
  tac_times_t times;
  union {
    tac_command_record_t command;
    tac_range_record_t range;
  };
} entry_t;

typedef struct {
  size_t count;
  entry_t entries[BATCH_ITEMS];
} batch_t;

struct trace_writer {
  void (*on_failure)(int error);
  atomic_int error;

  // Guards the next four and the batch that is not filling. Taken first.
  pthread_mutex_t write_lock;
  trace_file_t file;
  trace_place_t place;
  trace_encoder_t *encoder;
  char text[TEXT_BYTES + TRACE_ENCODED_BYTES];

  pthread_mutex_t lock;  // Guards the rest, and the batch that is filling.
  pthread_cond_t changed;
  bool has_thread, is_in_use, is_closing;
  batch_t *filling;

  batch_t batches[2];
};

static bool is_command(trace_item_kind_t kind) {
  return kind == TRACE_COMMAND || kind == TRACE_CUDA_WORK;
}

static bool is_text(trace_item_kind_t kind) {
  return kind == TRACE_PROCESS || kind == TRACE_NO_CUDA;
}

// ---- Writing ----

static trace_item_t item_of(entry_t *entry) {
  if (is_text(entry->kind)) return (trace_item_t){entry->kind, .text = entry->text};
  if (is_command(entry->kind)) {
    entry->command.times = &entry->times;
    return (trace_item_t){entry->kind, .command = &entry->command};
  }
  entry->range.name = entry->text;
  return (trace_item_t){entry->kind, .range = &entry->range};
}

// Returns 0 or an errno.
static int write_batch(trace_writer_t *writer, batch_t *batch) {
  char *end = writer->text;
  for (size_t i = 0; i < batch->count; i++) {
    end = trace_encode(writer->encoder, item_of(&batch->entries[i]), end);
    if (!end) return errno;
    size_t bytes = (size_t)(end - writer->text);
    if (bytes < TEXT_BYTES && i + 1 < batch->count) continue;
    if (!trace_file_write(&writer->file, &writer->place, writer->text, bytes)) return errno;
    end = writer->text;
  }
  return 0;
}

int trace_writer_flush(trace_writer_t *writer) {
  pthread_mutex_lock(&writer->write_lock);
  pthread_mutex_lock(&writer->lock);
  batch_t *batch = writer->filling;
  writer->filling = &writer->batches[batch == &writer->batches[0]];
  pthread_mutex_unlock(&writer->lock);

  int error = writer->error ? 0 : write_batch(writer, batch);
  if (error) writer->error = error;
  if (error && writer->on_failure) writer->on_failure(error);
  while (batch->count > 0) free(batch->entries[--batch->count].text);
  pthread_mutex_unlock(&writer->write_lock);
  return writer->error;
}

// ---- The thread ----

// Returns false if nothing has come for a whole period, or the writer is closing.
static bool wait_for_work(trace_writer_t *writer) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += (deadline.tv_nsec + PERIOD_NS) / NS_PER_SECOND;
  deadline.tv_nsec = (deadline.tv_nsec + PERIOD_NS) % NS_PER_SECOND;
  pthread_mutex_lock(&writer->lock);
  writer->is_in_use = writer->filling->count > 0;
  int timed_out = 0;
  while (!timed_out && !writer->is_closing && writer->filling->count < WAKE_ITEMS) {
    timed_out = pthread_cond_clockwait(&writer->changed, &writer->lock, CLOCK_MONOTONIC, &deadline);
  }
  bool goes_on = writer->has_thread = writer->is_in_use && !writer->is_closing;
  if (!goes_on) pthread_cond_broadcast(&writer->changed);
  pthread_mutex_unlock(&writer->lock);
  return goes_on;
}

static void *write_regularly(void *writer) {
  pthread_setname_np(pthread_self(), "tactus-trace");
  while (wait_for_work(writer)) trace_writer_flush(writer);
  return NULL;
}

// ---- Adding ----

static void copy_item(entry_t *entry, trace_item_t item, char *text) {
  entry->kind = item.kind;
  entry->text = text;
  if (is_command(item.kind)) {
    entry->command = *item.command;
    // A failed command has no times, so it is marked where it was reported.
    bool has_times = item.command->result == TAC_OK;
    entry->times = has_times ? *item.command->times : (tac_times_t){.end_ns = tac_time_now_ns()};
  } else if (!is_text(item.kind)) {
    entry->range = *item.range;
  }
}

void trace_writer_add(trace_writer_t *writer, trace_item_t item) {
  if (writer->error) return;
  char *text = NULL;
  if (!is_command(item.kind)) {
    text = strndup(is_text(item.kind) ? item.text : item.range->name, TRACE_PAGE_BYTES);
    if (!text) return;
  }
  pthread_mutex_lock(&writer->lock);
  while (writer->filling->count == BATCH_ITEMS) {
    pthread_mutex_unlock(&writer->lock);
    trace_writer_flush(writer);
    pthread_mutex_lock(&writer->lock);
  }
  batch_t *batch = writer->filling;
  copy_item(&batch->entries[batch->count], item, text);
  writer->is_in_use = true;
  if (!writer->has_thread) writer->has_thread = quiet_thread_start(write_regularly, writer) == 0;
  bool wakes = ++batch->count == WAKE_ITEMS;
  pthread_mutex_unlock(&writer->lock);
  if (wakes) pthread_cond_signal(&writer->changed);
}

// ---- Opening and closing ----

static void destroy(trace_writer_t *writer) {
  trace_encoder_free(writer->encoder);
  trace_file_close(&writer->file);
  pthread_cond_destroy(&writer->changed);
  pthread_mutex_destroy(&writer->lock);
  pthread_mutex_destroy(&writer->write_lock);
  free(writer);
}

trace_writer_t *trace_writer_open(const char *path, void (*on_failure)(int error)) {
  trace_writer_t *writer = calloc(1, sizeof *writer);
  if (!writer || !trace_file_open(&writer->file, path)) {
    free(writer);
    return NULL;
  }
  pthread_mutex_init(&writer->write_lock, NULL);
  pthread_mutex_init(&writer->lock, NULL);
  pthread_cond_init(&writer->changed, NULL);
  writer->on_failure = on_failure;
  writer->filling = &writer->batches[0];
  if (trace_file_begin(&writer->file)) writer->encoder = trace_encoder_create(&writer->file);
  if (writer->encoder) {
    trace_writer_add(writer, (trace_item_t){TRACE_PROCESS, .text = program_invocation_short_name});
    return writer;
  }
  int error = errno;
  destroy(writer);
  errno = error;
  return NULL;
}

int trace_writer_close(trace_writer_t *writer) {
  pthread_mutex_lock(&writer->lock);
  writer->is_closing = true;
  pthread_cond_signal(&writer->changed);
  while (writer->has_thread) pthread_cond_wait(&writer->changed, &writer->lock);
  pthread_mutex_unlock(&writer->lock);
  int error = trace_writer_flush(writer);
  destroy(writer);
  return error;
}
