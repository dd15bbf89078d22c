// Work, and its way onto a queue.
#include <stdlib.h>

#include "driver.h"

void *work_create(size_t size, sim_command_kind kind, void (*run)(const work *self)) {
  work *created = sim_allocate(size);
  created->references = 1;
  created->kind = kind;
  created->run = run;
  return created;
}

work *work_retain(work *retained) {
  if (retained) retained->references++;
  return retained;
}

void work_release(work *released) {
  if (released && --released->references == 0) free(released);
}

static void run_work(void *payload) {
  const work *self = *(work **)payload;
  self->run(self);
}

static void finish_work(void *payload, const sim_outcome *outcome) {
  (void)outcome;
  work_release(*(work **)payload);
}

void work_submit(work *submitted, sim_stream *queue, bool unbounded) {
  sim_stream_submit(queue, &(sim_command){.kind = submitted->kind,
                                          .run = run_work,
                                          .finish = finish_work,
                                          .payload = &submitted,
                                          .payload_size = sizeof(work *),
                                          .needs_copy_engine = submitted->needs_copy_engine,
                                          .unbounded = unbounded});
}

void queue_wait(sim_stream *queue, sim_signal *signal) {
  sim_stream_submit(queue, &(sim_command){.wait = signal, .unbounded = true});
}

sim_signal *queue_mark(sim_stream *queue) {
  sim_signal *reached = sim_signal_create();
  sim_stream_submit(queue, &(sim_command){.signal = reached, .unbounded = true});
  return reached;
}
