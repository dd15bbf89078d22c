#include "writer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "encoder.h"

enum { BATCH_CAPACITY = 8192, PERIOD_NS = 100000000, NS_PER_SECOND = 1000000000 };

typedef struct {
  size_t count;
  struct {
    tac_command_record_t record;
    tac_times_t times;
  } entries[BATCH_CAPACITY];
} batch_t;

struct trace_writer {
  pthread_t thread;
  void (*on_failure)(int error);

  pthread_mutex_t file_lock;  // Guards the next two and the batch that is not filling. Taken first.
  trace_encoder_t *encoder;
  int error;

  pthread_mutex_t lock;  // Guards the next three and the batch that is filling.
  pthread_cond_t has_work;
  bool is_closing;
  batch_t *filling;

  batch_t batches[2];
};

int trace_writer_flush(trace_writer_t *writer) {
  pthread_mutex_lock(&writer->file_lock);
  pthread_mutex_lock(&writer->lock);
  batch_t *batch = writer->filling;
  writer->filling = &writer->batches[batch == &writer->batches[0]];
  pthread_mutex_unlock(&writer->lock);

  for (size_t i = 0; i < batch->count; i++) {
    batch->entries[i].record.times = &batch->entries[i].times;
    trace_encoder_add(writer->encoder, &batch->entries[i].record);
  }
  batch->count = 0;
  int error = trace_encoder_flush(writer->encoder);
  if (error && !writer->error && writer->on_failure) writer->on_failure(error);
  writer->error = error;
  pthread_mutex_unlock(&writer->file_lock);
  return error;
}

void trace_writer_observe(const tac_command_record_t *record, void *user_data) {
  trace_writer_t *writer = user_data;
  pthread_mutex_lock(&writer->lock);
  while (writer->filling->count == BATCH_CAPACITY) {
    pthread_mutex_unlock(&writer->lock);
    trace_writer_flush(writer);
    pthread_mutex_lock(&writer->lock);
  }
  batch_t *batch = writer->filling;
  batch->entries[batch->count].record = *record;
  // A failed command has no times, so it is marked where Tactus reported it.
  batch->entries[batch->count].times =
      record->result == TAC_OK ? *record->times : (tac_times_t){.end_ns = tac_time_now_ns()};
  if (++batch->count == BATCH_CAPACITY / 4) pthread_cond_signal(&writer->has_work);
  pthread_mutex_unlock(&writer->lock);
}

// Returns false once the writer is closing.
static bool wait_for_work(trace_writer_t *writer) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += (deadline.tv_nsec + PERIOD_NS) / NS_PER_SECOND;
  deadline.tv_nsec = (deadline.tv_nsec + PERIOD_NS) % NS_PER_SECOND;
  pthread_mutex_lock(&writer->lock);
  int timed_out = 0;
  while (!timed_out && !writer->is_closing && writer->filling->count < BATCH_CAPACITY / 4) {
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

// The program's signals must not be delivered to this thread. Returns an errno.
static int start_thread(trace_writer_t *writer) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  int error = pthread_create(&writer->thread, NULL, write_regularly, writer);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (!error) pthread_setname_np(writer->thread, "tactus-trace");
  return error;
}

static void destroy(trace_writer_t *writer) {
  if (writer->encoder) trace_encoder_close(writer->encoder);
  pthread_cond_destroy(&writer->has_work);
  pthread_mutex_destroy(&writer->lock);
  pthread_mutex_destroy(&writer->file_lock);
  free(writer);
}

trace_writer_t *trace_writer_open(const char *path, void (*on_failure)(int error)) {
  trace_writer_t *writer = calloc(1, sizeof *writer);
  if (!writer) return NULL;
  pthread_mutex_init(&writer->file_lock, NULL);
  pthread_mutex_init(&writer->lock, NULL);
  pthread_cond_init(&writer->has_work, NULL);
  writer->on_failure = on_failure;
  writer->filling = &writer->batches[0];
  writer->encoder = trace_encoder_open(path);
  int error = writer->encoder ? start_thread(writer) : errno;
  if (!error) return writer;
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
