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

typedef struct submission {
  work *action;
  void *record;  // the attached tool's
} submission;

static void run_work(void *payload) {
  const work *self = ((submission *)payload)->action;
  self->run(self);
}

static void finish_work(void *payload, const sim_outcome *outcome) {
  const submission *finished = payload;
  if (finished->record) attached_tool->on_finish(finished->record, outcome);
  work_release(finished->action);
}

void work_submit(work *submitted, sim_stream *queue, bool unbounded) {
  const bool is_seen = attached_tool && submitted->facts.type != WORK_UNSEEN;
  const submission payload = {submitted,
                              is_seen ? attached_tool->on_submit(&submitted->facts) : NULL};
  sim_stream_submit(queue, &(sim_command){.kind = submitted->kind,
                                          .run = run_work,
                                          .finish = finish_work,
                                          .payload = &payload,
                                          .payload_size = sizeof payload,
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
