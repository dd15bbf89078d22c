#include "writer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "quiet_thread.h"

enum {
  BUFFER_BYTES = 4 << 20,
  WAKE_BYTES = 64 << 10,  // Little is left for a wait to write.
  PERIOD_NS = 100000000,
  NS_PER_SECOND = 1000000000,
};

typedef struct {
  size_t used;
  char text[BUFFER_BYTES + TRACE_ENCODED_BYTES];
} buffer_t;

struct trace_writer {
  pthread_t thread;
  void (*on_failure)(int error);
  trace_file_t file;
  atomic_int error;

  // Guards the place and the buffer that is not filling. Taken first.
  pthread_mutex_t write_lock;
  trace_place_t place;

  pthread_mutex_t lock;  // Guards the next four and the buffer that is filling.
  pthread_cond_t has_work;
  bool is_closing;
  trace_encoder_t *encoder;
  buffer_t *filling;

  buffer_t buffers[2];
};

static void fail(trace_writer_t *writer, int error) {
  bool is_first = atomic_compare_exchange_strong(&writer->error, &(int){0}, error);
  if (is_first && writer->on_failure) writer->on_failure(error);
}

int trace_writer_flush(trace_writer_t *writer) {
  pthread_mutex_lock(&writer->write_lock);
  pthread_mutex_lock(&writer->lock);
  buffer_t *buffer = writer->filling;
  writer->filling = &writer->buffers[buffer == &writer->buffers[0]];
  pthread_mutex_unlock(&writer->lock);

  if (buffer->used &&
      !trace_file_write(&writer->file, &writer->place, buffer->text, buffer->used)) {
    fail(writer, errno);
  }
  buffer->used = 0;
  pthread_mutex_unlock(&writer->write_lock);
  return writer->error;
}

void trace_writer_add(trace_writer_t *writer, trace_item_t item) {
  if (writer->error) return;
  pthread_mutex_lock(&writer->lock);
  while (writer->filling->used >= BUFFER_BYTES) {
    pthread_mutex_unlock(&writer->lock);
    trace_writer_flush(writer);
    pthread_mutex_lock(&writer->lock);
  }
  buffer_t *buffer = writer->filling;
  size_t before = buffer->used;
  char *end = trace_encode(writer->encoder, item, buffer->text + before);
  int error = errno;
  if (end) buffer->used = (size_t)(end - buffer->text);
  bool wakes = before < WAKE_BYTES && buffer->used >= WAKE_BYTES;
  pthread_mutex_unlock(&writer->lock);
  if (wakes) pthread_cond_signal(&writer->has_work);
  if (!end) fail(writer, error);
}

// ---- The thread ----

// Returns false once the writer is closing.
static bool wait_for_work(trace_writer_t *writer) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += (deadline.tv_nsec + PERIOD_NS) / NS_PER_SECOND;
  deadline.tv_nsec = (deadline.tv_nsec + PERIOD_NS) % NS_PER_SECOND;
  pthread_mutex_lock(&writer->lock);
  int timed_out = 0;
  while (!timed_out && !writer->is_closing && writer->filling->used < WAKE_BYTES) {
    timed_out =
        pthread_cond_clockwait(&writer->has_work, &writer->lock, CLOCK_MONOTONIC, &deadline);
  }
  bool is_open = !writer->is_closing;
  pthread_mutex_unlock(&writer->lock);
  return is_open;
}

static void *write_regularly(void *writer) {
  while (wait_for_work(writer)) trace_writer_flush(writer);
  return NULL;
}

static void destroy(trace_writer_t *writer) {
  trace_encoder_free(writer->encoder);
  trace_file_close(&writer->file);
  pthread_cond_destroy(&writer->has_work);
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
  pthread_cond_init(&writer->has_work, NULL);
  writer->on_failure = on_failure;
  writer->filling = &writer->buffers[0];
  if (trace_file_begin(&writer->file)) writer->encoder = trace_encoder_create(&writer->file);
  int error = writer->encoder
                  ? quiet_thread_start(&writer->thread, write_regularly, writer, "tactus-trace")
                  : errno;
  if (!error) {
    trace_writer_add(writer, (trace_item_t){TRACE_PROCESS, .text = program_invocation_short_name});
    return writer;
  }
  destroy(writer);
  errno = error;
  return NULL;
}

int trace_writer_close(trace_writer_t *writer) {
  pthread_mutex_lock(&writer->lock);
  writer->is_closing = true;
  pthread_cond_signal(&writer->has_work);
  pthread_mutex_unlock(&writer->lock);
  pthread_join(writer->thread, NULL);
  int error = trace_writer_flush(writer);
  destroy(writer);
  return error;
}
