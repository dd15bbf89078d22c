// Eight threads give random commands to shared and separate queues of several devices. Each thread
// has words of its own, whose values a model follows, and waits for the others' events too.
#include <pthread.h>

#include "support.h"

enum {
  THREADS = 8,
  DEVICES = 3,
  SHARED_QUEUES = 4,
  CELLS = 4,
  POSTED = 16,
  UNCHECKED = 32,
  MOST_WAITS = 5
};

typedef struct {
  tac_device_t *devices[DEVICES];  // May repeat.
  tac_queue_t *queues[DEVICES][SHARED_QUEUES];
  uint32_t *words[DEVICES];  // CELLS for each thread.
  uint32_t *relays;          // Host memory, one word for each thread and cell.
  pthread_mutex_t lock;      // Guards `posted`.
  tac_event_t *posted[POSTED];
} world_t;

// A word, which moves between devices through its relay.
typedef struct {
  uint32_t home;
  uint32_t value;
  uint32_t *relay;
  tac_event_t *last_use;
} cell_t;

// A command whose times are still to be checked. It holds a reference to each of its events.
typedef struct {
  tac_event_t *event;
  uint64_t before_ns;
  bool may_shift;
  uint32_t wait_count;
  tac_event_t *waits[MOST_WAITS];
} command_t;

typedef struct {
  world_t *world;
  uint32_t index;
  uint64_t random;
  tac_queue_t *own_queues[DEVICES];
  cell_t cells[CELLS];
  command_t unchecked[UNCHECKED];
} actor_t;

static uint32_t pick(actor_t *actor, uint32_t bound) {
  return random_below(&actor->random, bound);
}

static tac_event_t *retained(tac_event_t *event) {
  if (event) CHECK_OK(tac_event_retain(event));
  return event;
}

static void replace(tac_event_t **slot, tac_event_t *event) {
  CHECK_OK(tac_event_release(*slot));
  *slot = event;
}

static uint32_t *word_of(const actor_t *actor, const cell_t *cell) {
  return actor->world->words[cell->home] + actor->index * CELLS + (cell - actor->cells);
}

// False for an event that has no times.
static bool read_times(tac_event_t *event, tac_times_t *out_times) {
  *out_times = (tac_times_t){.struct_size = sizeof *out_times};
  tac_status_t status = tac_event_get_times(event, out_times);
  return status != TAC_ERROR_UNAVAILABLE && CHECK_OK(status);
}

static void check_command(const world_t *world, const command_t *command) {
  REQUIRE_OK(wait_for(command->event));
  uint64_t after_ns = tac_time_now_ns();
  tac_times_t times;
  bool timed = read_times(command->event, &times);
  if (timed) CHECK_ORDERED(times, command->before_ns, after_ns);
  if (timed && !command->may_shift) CHECK_HONEST(times);
  for (uint32_t i = 0; i < command->wait_count; i++) {
    tac_times_t cause;
    CHECK_OK(tac_event_query(command->waits[i]));
    if (timed && read_times(command->waits[i], &cause))
      CHECK_FOLLOWS(times, cause, world->devices[0] == world->devices[1]);
  }
}

static void forget_command(command_t *command) {
  replace(&command->event, NULL);
  while (command->wait_count > 0) replace(&command->waits[--command->wait_count], NULL);
}

// Takes the place of an earlier command, which is either checked or released in flight.
static command_t *begin_command(actor_t *actor, tac_queue_t *queue, tac_event_t *needed) {
  world_t *world = actor->world;
  command_t *command = &actor->unchecked[pick(actor, UNCHECKED)];
  if (command->event && pick(actor, 2)) check_command(world, command);
  forget_command(command);
  if (needed) command->waits[command->wait_count++] = retained(needed);
  while (command->wait_count < MOST_WAITS - 1 && pick(actor, 3) == 0) {
    pthread_mutex_lock(&world->lock);
    tac_event_t *posted = retained(world->posted[pick(actor, POSTED)]);
    pthread_mutex_unlock(&world->lock);
    if (posted) command->waits[command->wait_count++] = posted;
  }
  command->may_shift = queue_info(queue).submit_time == TAC_SUBMIT_TIME_SECONDARY_STREAM;
  command->before_ns = tac_time_now_ns();
  return command;
}

static void post(actor_t *actor, const command_t *command) {
  world_t *world = actor->world;
  tac_event_t **slot = &world->posted[pick(actor, POSTED)];
  pthread_mutex_lock(&world->lock);
  tac_event_t *displaced = *slot;
  *slot = retained(command->event);
  pthread_mutex_unlock(&world->lock);
  CHECK_OK(tac_event_release(displaced));
}

static tac_queue_t *pick_queue(actor_t *actor, uint32_t device) {
  return pick(actor, 2) ? actor->own_queues[device]
                        : actor->world->queues[device][pick(actor, SHARED_QUEUES)];
}

typedef enum {
  USE_UPDATE,
  USE_QUIET_UPDATE,
  USE_FILL,
  USE_ORDER,
  USE_DOWNLOAD,
  USE_UPLOAD,
  USE_HOST_FUNCTION
} use_t;

static void update_relay(void *relay) {
  *(uint32_t *)relay = after_update(*(uint32_t *)relay, 1);
}

static tac_status_t enqueue_use(actor_t *actor, cell_t *cell, use_t use, tac_queue_t *queue,
                                command_t *command) {
  static tac_status_t (*const orders[])(tac_queue_t *, uint32_t, tac_event_t *const *,
                                        tac_event_t **) = {tac_queue_marker, tac_queue_barrier,
                                                           tac_queue_tag};
  uint32_t *word = word_of(actor, cell);
  uint32_t operand = pick(actor, 1000);
  uint32_t count = command->wait_count;
  tac_event_t **waits = command->waits;
  tac_event_t **out = &command->event;
  switch (use) {
  case USE_UPDATE:
    cell->value = after_update(cell->value, operand);
    return launch_update(queue, word, operand, count, waits, out);
  case USE_QUIET_UPDATE:
    cell->value = after_update(cell->value, operand);
    REQUIRE_OK(launch_update(queue, word, operand, count, waits, NULL));
    return orders[operand % 3](queue, NO_WAITS, out);
  case USE_FILL:
    cell->value = operand;
    return tac_queue_fill(queue, word, &operand, 4, 4, count, waits, out);
  case USE_ORDER:
    return orders[operand % 3](queue, count, waits, out);
  case USE_DOWNLOAD:
    return tac_queue_copy(queue, cell->relay, word, 4, count, waits, out);
  case USE_UPLOAD:
    return tac_queue_copy(queue, word, cell->relay, 4, count, waits, out);
  default:
    cell->value = after_update(cell->value, 1);
    return tac_queue_host_function(queue, update_relay, cell->relay, count, waits, out);
  }
}

static void use_cell(actor_t *actor, cell_t *cell, use_t use) {
  tac_queue_t *queue = pick_queue(actor, cell->home);
  command_t *command = begin_command(actor, queue, cell->last_use);
  tac_event_t *host_event = NULL;
  if (pick(actor, 16) == 0) {
    REQUIRE_OK(tac_event_create(&host_event));
    command->waits[command->wait_count++] = host_event;
  }
  REQUIRE_OK(enqueue_use(actor, cell, use, queue, command));
  replace(&cell->last_use, retained(command->event));
  post(actor, command);
  if (host_event) CHECK_OK(tac_event_signal(host_event, TAC_OK));
}

static void check_cell(actor_t *actor, cell_t *cell) {
  use_cell(actor, cell, USE_DOWNLOAD);
  REQUIRE_OK(wait_for(cell->last_use));
  CHECK_EQ(*cell->relay, cell->value);
}

static void move_cell(actor_t *actor, cell_t *cell) {
  use_cell(actor, cell, USE_DOWNLOAD);
  cell->home = pick(actor, DEVICES);
  if (pick(actor, 2)) use_cell(actor, cell, USE_HOST_FUNCTION);
  use_cell(actor, cell, USE_UPLOAD);
}

static void check_finish(actor_t *actor, uint32_t device) {
  tac_queue_t *queue = pick_queue(actor, device);
  tac_event_t *marker = NULL;
  REQUIRE_OK(tac_queue_marker(queue, NO_WAITS, &marker));
  CHECK_OK(tac_queue_finish(queue));
  CHECK_OK(tac_event_query(marker));
  CHECK_OK(tac_event_release(marker));
}

// Releases the old queue with its work in flight.
static void renew_queue(actor_t *actor, uint32_t device) {
  tac_queue_desc_t desc = {sizeof desc, .flags = pick(actor, 4)};
  CHECK_OK(tac_queue_release(actor->own_queues[device]));
  REQUIRE_OK(tac_queue_create(actor->world->devices[device], &desc, &actor->own_queues[device]));
}

static void take_step(actor_t *actor) {
  cell_t *cell = &actor->cells[pick(actor, CELLS)];
  uint32_t choice = pick(actor, 100);
  if (choice < 45)
    use_cell(actor, cell, USE_UPDATE);
  else if (choice < 65)
    use_cell(actor, cell, USE_QUIET_UPDATE);
  else if (choice < 67)
    use_cell(actor, cell, USE_FILL);
  else if (choice < 80)
    use_cell(actor, cell, USE_ORDER);
  else if (choice < 88)
    move_cell(actor, cell);
  else if (choice < 94)
    check_cell(actor, cell);
  else if (choice < 98)
    check_finish(actor, cell->home);
  else
    renew_queue(actor, cell->home);
}

static void act(void *context, uint32_t index) {
  actor_t actor = {.world = context, .index = index, .random = suite_seed() << 32 | index};
  for (uint32_t i = 0; i < DEVICES; i++) renew_queue(&actor, i);
  for (uint32_t i = 0; i < CELLS; i++) {
    actor.cells[i] =
        (cell_t){.home = i % DEVICES, .relay = actor.world->relays + index * CELLS + i};
  }
  for (uint32_t left = suite_length(150); left > 0 && !test_has_failed(); left--) take_step(&actor);
  for (uint32_t i = 0; i < CELLS; i++) {
    check_cell(&actor, &actor.cells[i]);
    replace(&actor.cells[i].last_use, NULL);
  }
  for (uint32_t i = 0; i < UNCHECKED; i++) {
    if (actor.unchecked[i].event) check_command(actor.world, &actor.unchecked[i]);
    forget_command(&actor.unchecked[i]);
  }
  for (uint32_t i = 0; i < DEVICES; i++) CHECK_OK(tac_queue_release(actor.own_queues[i]));
}

static void check_against_the_model(tac_device_t *const devices[DEVICES]) {
  world_t world = {.relays = make_buffer(THREADS * CELLS * sizeof(uint32_t)),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
  for (uint32_t i = 0; i < DEVICES; i++) {
    world.devices[i] = devices[i];
    world.words[i] = make_words(devices[i], THREADS * CELLS);
    suite_kernel(devices[i], "update");
    for (uint32_t flags = 0; flags < SHARED_QUEUES; flags++)
      world.queues[i][flags] = make_queue(devices[i], flags);
  }
  run_threads(THREADS, act, &world);
  for (uint32_t i = 0; i < POSTED; i++) replace(&world.posted[i], NULL);
  if (test_has_failed()) FAIL_CHECK("With TACTUS_CTS_SEED=%ju", (uintmax_t)suite_seed());
}

DEVICE_CASE(model, eight_threads_on_one_device, 0) {
  check_against_the_model((tac_device_t *[]){device, device, device});
}

// With the next device of the selection, and the one half way round it.
static void check_with_other_devices(tac_device_t *device, const void *unused) {
  (void)unused;
  tac_device_t *all[256];
  uint32_t count = 0;
  uint32_t index = 0;
  REQUIRE_OK(tac_device_list(NULL, COUNT_OF(all), all, &count));
  REQUIRE(count > 1 && count <= COUNT_OF(all));
  while (all[index] != device) index++;
  check_against_the_model(
      (tac_device_t *[]){device, all[(index + 1) % count], all[(index + count / 2) % count]});
}

CASE_TABLE(model) {
  uint32_t count = 0;
  if (tac_device_list(NULL, 0, NULL, &count) != TAC_OK || count < 2) return;
  register_device_case(device, "model", "eight_threads_on_several_devices", 0,
                       check_with_other_devices, NULL);
}
