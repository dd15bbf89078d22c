// Streams, signals and the threads that run them, under one lock.
//
// A stream with commands is in one place: on the ready list, with a thread, or stalled on a signal.
// Threads are added whenever a ready stream finds none free, since a kernel may spin until another
// stream has run.
#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "device.h"
#include "support.h"

enum { MAX_THREADS = 128 };

typedef TAILQ_HEAD(, sim_stream) stream_list;

struct sim_signal {
  _Atomic size_t references, waiter_count;
  atomic_bool is_set;
  bool is_due;  // a marker that sets it has taken its time, and is finishing
  uint64_t set_ns;
  uint64_t unset_ns;  // when the host last found it not set
  stream_list stalled;
};

typedef struct queued_command {
  sim_command command;  // its `wait` becomes NULL once passed
  sim_stream *stream;
  uint64_t number;  // among the device's commands
  uint64_t submit_ns, earliest_ns, duration_ns;
  bool was_held;             // so it starts only when a thread takes it up
  hardware_queue *hardware;  // NULL unless it is shared
  // Set when the command ahead in its hardware queue starts, and when this one does. May be NULL.
  sim_signal *turn, *started;
  STAILQ_ENTRY(queued_command) in_stream;
  TAILQ_ENTRY(queued_command) in_device;
  alignas(max_align_t) unsigned char payload[];
} queued_command;

struct sim_stream {
  sim_device *device;
  uint64_t id;
  size_t references;                       // its owner, each of its commands and each waiter
  STAILQ_HEAD(, queued_command) commands;  // the first stays here while it runs
  size_t depth, work_depth;
  unsigned shared_count;                   // of hardware queues; 0 if it has its own
  hardware_queue *hardware[ENGINE_COUNT];  // those that it has taken
  int engine;                              // of its last kernel or transfer
  sim_signal *stalled_on;
  TAILQ_ENTRY(sim_stream) link;  // on the ready list, or that of `stalled_on`
  uint64_t free_ns;              // when its last command ended
  uint64_t work_start_ns;        // when its last kernel or transfer started, or 0
};

// A host thread that waits for `is_done`, or for `device` to be lost.
typedef struct waiter {
  bool (*is_done)(const struct waiter *);
  const sim_device *device;
  const sim_stream *stream;
  sim_signal *signal;
  uint64_t last_number;
  bool woken;  // latched, since a signal may be reset before the thread runs
  pthread_cond_t wake;
  LIST_ENTRY(waiter) link;
} waiter;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;
static stream_list ready = TAILQ_HEAD_INITIALIZER(ready);
static LIST_HEAD(, waiter) waiters;
static size_t thread_count, free_thread_count;
static uint64_t last_stream_id;

static uint64_t later(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

// ---- Host waits.

static bool is_lost(const waiter *self) {
  return self->device && self->device->lost;
}

static void wake_waiters(void) {
  waiter *each;
  LIST_FOREACH(each, &waiters, link) {
    if (each->woken || !(is_lost(each) || each->is_done(each))) continue;
    each->woken = true;
    pthread_cond_signal(&each->wake);
  }
}

static void sleep_until_woken(waiter *self, uint64_t timeout_ns) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  const uint64_t ns = (uint64_t)deadline.tv_nsec + timeout_ns % NS_PER_SECOND;
  deadline.tv_sec += (time_t)(timeout_ns / NS_PER_SECOND + ns / NS_PER_SECOND);
  deadline.tv_nsec = (long)(ns % NS_PER_SECOND);

  pthread_cond_init(&self->wake, NULL);
  LIST_INSERT_HEAD(&waiters, self, link);
  while (!self->woken) {
    if (pthread_cond_timedwait(&self->wake, &lock, &deadline) == ETIMEDOUT) break;
  }
  LIST_REMOVE(self, link);
  pthread_cond_destroy(&self->wake);
}

static sim_wait_result await(waiter *self, uint64_t timeout_ns) {
  if (timeout_ns > 0) sim_call_blocks();
  // A device writes a marker's stamp and its status in one go: nobody finds it pending in between.
  if (self->signal && self->signal->is_due) timeout_ns = SIM_WAIT_FOREVER;
  self->woken = is_lost(self) || self->is_done(self);
  if (!self->woken && timeout_ns > 0) sleep_until_woken(self, timeout_ns);
  if (is_lost(self)) return SIM_WAIT_LOST;
  if (!self->woken && self->signal) self->signal->unset_ns = sim_time_now_ns();
  return self->woken ? SIM_WAIT_DONE : SIM_WAIT_TIMED_OUT;
}

static bool signal_is_set(const waiter *self) {
  return self->signal->is_set;
}

static bool stream_has_passed(const waiter *self) {
  const queued_command *oldest = STAILQ_FIRST(&self->stream->commands);
  return !oldest || oldest->number > self->last_number;
}

static bool device_has_passed(const waiter *self) {
  const queued_command *oldest = TAILQ_FIRST(&self->device->commands);
  return !oldest || oldest->number > self->last_number;
}

static bool stream_has_room(const waiter *self) {
  return self->stream->work_depth < SIM_STREAM_WORK_DEPTH &&
         self->stream->depth < SIM_STREAM_DEPTH && self->device->drain_count == 0;
}

// ---- Scheduling.

static void *run_thread(void *unused);

// Each thread that takes a stream calls this again, so one wake-up at a time is enough.
static void find_thread(void) {
  if (free_thread_count > 0) {
    pthread_cond_signal(&work_ready);
  } else if (thread_count < MAX_THREADS) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_thread, NULL) != 0) abort();
    pthread_detach(thread);
    thread_count++;
    free_thread_count++;
  }
}

static void make_ready(sim_stream *stream) {
  if (stream->stalled_on) TAILQ_REMOVE(&stream->stalled_on->stalled, stream, link);
  stream->stalled_on = NULL;
  const bool first = TAILQ_EMPTY(&ready);
  TAILQ_INSERT_TAIL(&ready, stream, link);
  if (first) find_thread();
}

// The caller drops the command's reference to the signal.
static void pass_wait(queued_command *queued) {
  sim_signal *signal = queued->command.wait;
  queued->earliest_ns = later(queued->earliest_ns, signal->set_ns);
  queued->command.wait = NULL;
  signal->waiter_count--;
}

static void set_signal(sim_signal *signal, uint64_t time_ns) {
  signal->set_ns = time_ns;
  signal->is_set = true;
  while (!TAILQ_EMPTY(&signal->stalled)) {
    sim_stream *stream = TAILQ_FIRST(&signal->stalled);
    queued_command *first = STAILQ_FIRST(&stream->commands);
    make_ready(stream);
    if (first->command.wait == signal) {
      pass_wait(first);
      signal->references--;  // never the last: the setter has one
    }
  }
}

static hardware_queue *take_hardware_queue(sim_stream *stream) {
  hardware_queue **taken = &stream->hardware[stream->engine];
  if (*taken) return *taken;
  hardware_queue *queues = *taken = stream->device->hardware_queues[stream->engine];
  for (unsigned i = 1; i < stream->shared_count; i++) {
    if (queues[i].stream_count < (*taken)->stream_count) *taken = &queues[i];
  }
  (*taken)->stream_count++;
  return *taken;
}

static void give_up_hardware_queues(sim_stream *stream) {
  for (size_t i = 0; i < ENGINE_COUNT; i++) {
    if (stream->hardware[i]) stream->hardware[i]->stream_count--;
    stream->hardware[i] = NULL;
  }
}

static void join_hardware_queue(sim_stream *stream, queued_command *queued) {
  if (queued->command.kind != SIM_COMMAND_MARKER) {
    stream->engine = queued->command.needs_copy_engine ? COPY_ENGINE : COMPUTE_ENGINE;
  }
  queued->hardware = take_hardware_queue(stream);
  queued_command *ahead = queued->hardware->last;
  if (ahead && ahead->stream != stream) {
    queued->turn = ahead->started = sim_signal_create();
    sim_signal_retain(queued->turn);
  }
  queued->hardware->last = queued;
}

static void leave_hardware_queue(queued_command *queued, uint64_t start_ns) {
  if (queued->hardware->last == queued) queued->hardware->last = NULL;
  if (queued->started) set_signal(queued->started, start_ns);
  sim_signal_release(queued->started);
  sim_signal_release(queued->turn);
}

// Stalls the stream and returns false unless its first command may start.
static bool may_start(sim_stream *stream) {
  queued_command *first = STAILQ_FIRST(&stream->commands);
  sim_signal *wait = first->command.wait;
  const bool lost = stream->device->lost;
  if (wait && (lost || wait->is_set)) {
    pass_wait(first);
    sim_signal_release(wait);
    wait = NULL;
  }
  if (!wait && !lost && first->turn) {
    if (!first->turn->is_set) wait = first->turn;
    first->earliest_ns = later(first->earliest_ns, first->turn->set_ns);
  }
  if (!wait && !lost) {
    wait = stream->device->resumed;
    first->was_held |= wait != NULL;
  }
  if (!wait) return true;
  stream->stalled_on = wait;
  TAILQ_INSERT_TAIL(&wait->stalled, stream, link);
  return false;
}

static void release_stream(sim_stream *stream) {
  if (--stream->references == 0) free(stream);
}

// Runs a command's callbacks, with no lock held, and settles when it ended.
static void execute(queued_command *queued, sim_outcome *outcome) {
  const sim_command *command = &queued->command;
  sim_span *span = &outcome->span;
  if (command->run && !outcome->device->lost) {
    if (command->kind == SIM_COMMAND_KERNEL) {
      sim_run_as_kernel(outcome->device, command->run, queued->payload);
    } else {
      command->run(queued->payload);
    }
  }
  outcome->ran = !outcome->device->lost;
  span->end_ns = span->start_ns + queued->duration_ns;
  if (command->kind != SIM_COMMAND_MARKER) {
    const uint64_t now_ns = sim_time_now_ns();
    if (queued->duration_ns == 0) span->end_ns = now_ns;
    if (outcome->ran && now_ns < span->end_ns) sim_time_advance(span->end_ns - now_ns);
  }
  if (command->kind == SIM_COMMAND_KERNEL && outcome->ran) {
    sim_device_log_kernel(outcome->device, span);
  }
  if (command->finish) command->finish(queued->payload, outcome);
}

// A marker that follows a copy, or another stream's command, has no time that a test foresees. So
// it keeps to what a device does, and is never stamped before the host last found it pending.
static uint64_t start_of(const queued_command *queued) {
  if (queued->was_held) return sim_time_now_ns();
  const sim_stream *stream = queued->stream;
  const sim_signal *signal = queued->command.signal;
  const uint64_t start_ns = later(queued->earliest_ns, stream->free_ns);
  const bool is_on_copy_engine =
      queued->hardware && queued->hardware == stream->hardware[COPY_ENGINE];
  return signal && (queued->turn || is_on_copy_engine) ? later(start_ns, signal->unset_ns)
                                                       : start_ns;
}

// Runs the stream's first command. Returns whether it has more; if not, the stream may be gone.
static bool run_first(sim_stream *stream) {
  queued_command *queued = STAILQ_FIRST(&stream->commands);
  sim_device *device = stream->device;
  const bool is_work = queued->command.kind != SIM_COMMAND_MARKER;
  sim_signal *signal = queued->command.signal;
  const uint64_t start_ns = start_of(queued);
  if (signal && !is_work) signal->is_due = true;
  if (is_work) stream->work_start_ns = start_ns;
  if (queued->hardware) leave_hardware_queue(queued, start_ns);
  sim_outcome outcome = {
      .device = device,
      .span = {.stream_id = stream->id, .submit_ns = queued->submit_ns, .start_ns = start_ns},
      .early_ns = stream->work_start_ns ? stream->work_start_ns : start_ns,
  };
  pthread_mutex_unlock(&lock);
  execute(queued, &outcome);
  pthread_mutex_lock(&lock);

  stream->free_ns = outcome.span.end_ns;
  STAILQ_REMOVE_HEAD(&stream->commands, in_stream);
  TAILQ_REMOVE(&device->commands, queued, in_device);
  stream->depth--;
  stream->work_depth -= is_work;
  if (signal) signal->is_due = false;
  if (signal && outcome.ran) set_signal(signal, stream->free_ns);
  wake_waiters();
  sim_signal_release(signal);
  free(queued);
  if (stream->depth == 0) {
    give_up_hardware_queues(stream);
    release_stream(stream);
    return false;
  }
  stream->references--;
  return true;
}

static void *run_thread(void *unused) {
  pthread_setname_np(pthread_self(), "sim-executor");
  pthread_mutex_lock(&lock);
  for (;;) {
    while (TAILQ_EMPTY(&ready)) pthread_cond_wait(&work_ready, &lock);
    sim_stream *stream = TAILQ_FIRST(&ready);
    TAILQ_REMOVE(&ready, stream, link);
    free_thread_count--;
    if (!TAILQ_EMPTY(&ready)) find_thread();
    bool has_more = true;
    while (has_more && may_start(stream)) has_more = run_first(stream);
    free_thread_count++;
  }
  return unused;
}

// ---- Streams.

sim_stream *sim_stream_create(sim_device *device) {
  return sim_stream_create_sharing(device, 0);
}

sim_stream *sim_stream_create_sharing(sim_device *device, unsigned count) {
  sim_stream *stream = sim_allocate(sizeof *stream);
  stream->shared_count = count;
  stream->device = device;
  stream->references = 1;
  STAILQ_INIT(&stream->commands);
  pthread_mutex_lock(&lock);
  stream->id = ++last_stream_id;
  pthread_mutex_unlock(&lock);
  return stream;
}

void sim_stream_destroy(sim_stream *stream) {
  pthread_mutex_lock(&lock);
  release_stream(stream);
  pthread_mutex_unlock(&lock);
}

static queued_command *copy_command(sim_stream *stream, const sim_command *command) {
  queued_command *queued = sim_allocate(sizeof *queued + command->payload_size);
  queued->command = *command;
  queued->stream = stream;
  if (command->payload_size) memcpy(queued->payload, command->payload, command->payload_size);
  if (command->kind == SIM_COMMAND_KERNEL) queued->duration_ns = stream->device->kernel_duration_ns;
  if (command->signal) sim_signal_retain(command->signal);
  if (command->wait) {
    sim_signal_retain(command->wait);
    command->wait->waiter_count++;
  }
  return queued;
}

static _Thread_local uint64_t next_delay_ns;

void sim_thread_delay_next_command(uint64_t delay_ns) {
  next_delay_ns = delay_ns;
}

void sim_stream_submit(sim_stream *stream, const sim_command *command) {
  queued_command *queued = copy_command(stream, command);
  sim_device *device = stream->device;
  const bool is_work = command->kind != SIM_COMMAND_MARKER;
  pthread_mutex_lock(&lock);
  stream->references++;
  waiter room = {.is_done = stream_has_room, .device = device, .stream = stream};
  if (!command->unbounded && !stream_has_room(&room)) await(&room, SIM_WAIT_FOREVER);

  queued->submit_ns = sim_time_now_ns();
  queued->earliest_ns = queued->submit_ns + next_delay_ns;
  next_delay_ns = 0;
  queued->number = ++device->submitted_count;
  if (stream->shared_count) join_hardware_queue(stream, queued);
  STAILQ_INSERT_TAIL(&stream->commands, queued, in_stream);
  TAILQ_INSERT_TAIL(&device->commands, queued, in_device);
  stream->work_depth += is_work;
  if (stream->depth++ == 0 && may_start(stream) && (is_work || run_first(stream))) {
    make_ready(stream);
  }
  pthread_mutex_unlock(&lock);
}

sim_wait_result sim_stream_wait(sim_stream *stream, uint64_t timeout_ns) {
  pthread_mutex_lock(&lock);
  stream->references++;
  waiter self = {.is_done = stream_has_passed,
                 .device = stream->device,
                 .stream = stream,
                 .last_number = stream->device->submitted_count};
  const sim_wait_result result = await(&self, timeout_ns);
  release_stream(stream);
  pthread_mutex_unlock(&lock);
  return result;
}

// ---- Devices.

static sim_wait_result await_device(sim_device *device, bool drains) {
  pthread_mutex_lock(&lock);
  waiter self = {
      .is_done = device_has_passed, .device = device, .last_number = device->submitted_count};
  device->drain_count += drains;
  const sim_wait_result result = await(&self, SIM_WAIT_FOREVER);
  device->drain_count -= drains;
  wake_waiters();
  pthread_mutex_unlock(&lock);
  return result;
}

sim_wait_result sim_device_wait(sim_device *device) {
  return await_device(device, false);
}

sim_wait_result sim_device_drain(sim_device *device) {
  return await_device(device, true);
}

void sim_device_lose(sim_device *device) {
  pthread_mutex_lock(&lock);
  device->lost = true;
  queued_command *each;
  TAILQ_FOREACH(each, &device->commands, in_device) {
    if (each->stream->stalled_on) make_ready(each->stream);
  }
  wake_waiters();
  pthread_mutex_unlock(&lock);
}

void sim_device_hold(sim_device *device, bool held) {
  pthread_mutex_lock(&lock);
  if (held && !device->resumed) {
    device->resumed = sim_signal_create();
  } else if (!held && device->resumed) {
    set_signal(device->resumed, sim_time_now_ns());
    sim_signal_release(device->resumed);
    device->resumed = NULL;
  }
  pthread_mutex_unlock(&lock);
}

bool sim_device_holds_up_a_submit(const sim_device *device) {
  bool found = false;
  pthread_mutex_lock(&lock);
  const waiter *each;
  LIST_FOREACH(each, &waiters, link) {
    found |= each->device == device && each->is_done == stream_has_room;
  }
  pthread_mutex_unlock(&lock);
  return found;
}

// ---- Signals.

sim_signal *sim_signal_create(void) {
  sim_signal *signal = sim_allocate(sizeof *signal);
  signal->references = 1;
  TAILQ_INIT(&signal->stalled);
  return signal;
}

void sim_signal_retain(sim_signal *signal) {
  signal->references++;
}

void sim_signal_release(sim_signal *signal) {
  if (signal && --signal->references == 0) free(signal);
}

void sim_signal_set(sim_signal *signal) {
  pthread_mutex_lock(&lock);
  set_signal(signal, sim_time_now_ns());
  wake_waiters();
  pthread_mutex_unlock(&lock);
}

void sim_signal_reset(sim_signal *signal) {
  pthread_mutex_lock(&lock);
  signal->is_set = false;
  pthread_mutex_unlock(&lock);
}

bool sim_signal_is_set(const sim_signal *signal) {
  return signal->is_set;
}

size_t sim_signal_waiter_count(const sim_signal *signal) {
  return signal->waiter_count;
}

sim_wait_result sim_signal_wait(sim_signal *signal, const sim_device *device, uint64_t timeout_ns) {
  waiter self = {.is_done = signal_is_set, .device = device, .signal = signal};
  sim_signal_retain(signal);
  pthread_mutex_lock(&lock);
  const sim_wait_result result = await(&self, timeout_ns);
  pthread_mutex_unlock(&lock);
  sim_signal_release(signal);
  return result;
}
