// An engine runs on a few in-order streams. A command that is submitted while work is under way
// goes to the next stream, and waits there only for that work to start. A barrier brings them all
// back to the first stream, which is the only one that a properly fenced list ever uses.
#include "driver.h"
#include "migration.h"

enum { STREAM_COUNT = 4 };

struct engine {
  const device *on;
  sim_stream *streams[STREAM_COUNT];  // all but the first are made on first need
  unsigned current;
  unsigned unjoined;    // a bit for each stream used since the last barrier
  sim_signal *started;  // of the work that the current stream ends in, else NULL
};

// One run of a command.
typedef struct submission {
  command *of;
  command_list *list;
} submission;

void *command_create(size_t size, sim_command_kind kind, void (*run)(const command *self)) {
  command *created = sim_allocate(size);
  *created = (command){.references = 1, .kind = kind, .run = run};
  return created;
}

void command_release(command *released) {
  if (--released->references > 0) return;
  event_release(released->signal);
  event_release(released->reset);
  for (uint32_t i = 0; i < released->wait_count; i++) event_release(released->waits[i]);
  free(released->waits);
  free(released);
}

engine *engine_create(const device *on) {
  engine *created = sim_allocate(sizeof *created);
  created->on = on;
  created->streams[0] = sim_stream_create(on->hardware);
  return created;
}

void engine_destroy(engine *destroyed) {
  for (unsigned i = 0; i < STREAM_COUNT; i++) {
    if (destroyed->streams[i]) sim_stream_destroy(destroyed->streams[i]);
  }
  sim_signal_release(destroyed->started);
  free(destroyed);
}

ze_result_t engine_wait(engine *waited, uint64_t timeout_ns) {
  for (unsigned i = 0; i < STREAM_COUNT; i++) {
    if (waited->streams[i]) TRY(wait_to_result(sim_stream_wait(waited->streams[i], timeout_ns)));
  }
  return ZE_RESULT_SUCCESS;
}

static void mark(sim_stream *stream, sim_signal *wait, sim_signal *signal) {
  sim_stream_submit(stream, &(sim_command){.wait = wait, .signal = signal, .unbounded = true});
}

static void join_streams(engine *self) {
  for (unsigned i = 1; i < STREAM_COUNT; i++) {
    if (!(self->unjoined & 1U << i)) continue;
    sim_signal *ended = sim_signal_create();
    mark(self->streams[i], NULL, ended);
    mark(self->streams[0], ended, NULL);
    sim_signal_release(ended);
  }
  self->current = self->unjoined = 0;
}

static void step_aside(engine *self) {
  self->current = (self->current + 1) % STREAM_COUNT;
  self->unjoined |= 1U << self->current;
  sim_stream **stream = &self->streams[self->current];
  if (!*stream) *stream = sim_stream_create(self->on->hardware);
  mark(*stream, self->started, NULL);
}

static void run_submission(void *payload) {
  const command *self = ((submission *)payload)->of;
  migration_note_start();
  self->run(self);
  migration_note_end();
}

static void take_stamps(event *signal, const device *on, const sim_outcome *outcome) {
  uint64_t start = 0;
  uint64_t end = 0;
  const bool has_start = sim_outcome_stamp(outcome, SIM_STAMP_START, &start);
  signal->has_stamps = sim_outcome_stamp(outcome, SIM_STAMP_END, &end) && has_start;
  const uint64_t mask = device_stamp_mask(on);
  signal->stamps.global = (ze_kernel_timestamp_data_t){start & mask, end & mask};
  // The context's own clock has stood still for half of its life.
  signal->stamps.context =
      (ze_kernel_timestamp_data_t){(start / 2) & mask, (start / 2 + end - start) & mask};
}

static void finish_submission(void *payload, const sim_outcome *outcome) {
  const submission *self = payload;
  event *signal = self->of->signal;
  if (signal && signal->is_timed) take_stamps(signal, self->list->target, outcome);
  char *text = self->of->printf_buffer;
  if (text && outcome->ran) {
    printed_add(signal ? &signal->printed : &self->list->printed, text);
    *text = '\0';
  }
  if (self->of->reset) sim_signal_reset(self->of->reset->signal);
  if (signal) signal->promised = false;
  for (uint32_t i = 0; i < self->of->wait_count; i++) self->of->waits[i]->dependents--;
  command_release(self->of);
  list_release(self->list);
}

// A regular list can outlive its events.
static ze_result_t claim_events(const command *submitted, const command_list *list,
                                sim_device *hardware) {
  for (uint32_t i = 0; i < submitted->wait_count; i++) {
    GET(event, waited, submitted->waits[i]->handle);
  }
  if (submitted->signal) {
    GET(event, signal, submitted->signal->handle);
    DEMAND(!signal->promised && !sim_signal_is_set(signal->signal), INVALID_SYNCHRONIZATION_OBJECT,
           "the event to signal has not been reset");
    signal->promised = true;
    signal->signaller = hardware;
    event_note_list(signal, list->is_gone);
  }
  for (uint32_t i = 0; i < submitted->wait_count; i++) submitted->waits[i]->dependents++;
  return ZE_RESULT_SUCCESS;
}

ze_result_t engine_submit(engine *to, command_list *list, command *submitted) {
  VALID(!sim_device_is_lost(to->on->hardware), DEVICE_LOST);
  TRY(claim_events(submitted, list, to->on->hardware));
  if (submitted->on_submit) submitted->on_submit(submitted);
  if (submitted->joins || list->is_in_order) {
    join_streams(to);
  } else if (to->started) {
    step_aside(to);
  }
  sim_signal_release(to->started);
  to->started = NULL;

  sim_stream *stream = to->streams[to->current];
  for (uint32_t i = 0; i < submitted->wait_count; i++) {
    mark(stream, submitted->waits[i]->signal, NULL);
  }
  if (submitted->run && !list->is_in_order) {
    to->started = sim_signal_create();
    mark(stream, NULL, to->started);
  }
  submitted->references++;
  list->references++;
  const submission payload = {submitted, list};
  sim_stream_submit(stream,
                    &(sim_command){.kind = submitted->kind,
                                   .run = submitted->run ? run_submission : NULL,
                                   .finish = finish_submission,
                                   .signal = submitted->signal ? submitted->signal->signal : NULL,
                                   .payload = &payload,
                                   .payload_size = sizeof payload,
                                   .unbounded = !list->immediate});
  return ZE_RESULT_SUCCESS;
}
