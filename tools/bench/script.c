#include "script.h"

#include <stdlib.h>

enum { GROUP_SIZE = 256, GROUPS = 16, ITEMS = GROUP_SIZE * GROUPS, ARRAYS = 3, PERIOD = 12 };

typedef enum { UPDATE, ADD, STORE, SPIN, KERNEL_COUNT } kernel_t;

// update: to = to * a + b. add: to = to + the next array. store: the last array = a.
typedef struct {
  kernel_t kernel;
  uint32_t group_count;
  uint32_t to;
  uint32_t a, b;
} step_t;

typedef struct {
  script_t script;
  work_t *work;
  void *raw_state;  // NULL on Tactus's side.
  tac_kernel_t *kernels[KERNEL_COUNT];
  void *natives[KERNEL_COUNT];
  uint32_t *arrays[ARRAYS];
  uint32_t expected[ARRAYS][GROUPS];  // The items of a work-group stay equal.
  uint32_t random;
  step_t *steps;
  tac_event_t **events;
} player_t;

static uint32_t draw(player_t *player) {
  player->random = player->random * 1664525 + 1013904223;
  return player->random >> 8;
}

static step_t next_step(player_t *player, uint32_t position) {
  static const kernel_t kernels[PERIOD] = {UPDATE, ADD, UPDATE, STORE, ADD,    UPDATE,
                                           UPDATE, ADD, STORE,  ADD,   UPDATE, ADD};
  const script_t *script = &player->script;
  uint32_t place = script->is_random ? draw(player) % PERIOD : position % PERIOD;
  step_t step = {kernels[place], script->is_random ? 1 + draw(player) % GROUPS : GROUPS,
                 place / 2 % 2, draw(player) | 1, draw(player)};
  if (step.kernel == STORE) step.to = ARRAYS - 1;
  if (script->spin_ns > 0 && place > 0) step = (step_t){.kernel = SPIN, .group_count = 1};
  return step;
}

static void work_out(player_t *player, step_t step) {
  for (uint32_t group = 0; group < step.group_count; group++) {
    uint32_t *value = &player->expected[step.to][group];
    if (step.kernel == UPDATE) *value = *value * step.a + step.b;
    if (step.kernel == ADD) *value += player->expected[step.to + 1][group];
    if (step.kernel == STORE) *value = step.a;
  }
}

static bool write_steps(void *state, uint32_t repeats) {
  player_t *player = state;
  for (uint32_t i = 0; i < repeats * player->script.length; i++) {
    player->steps[i] = next_step(player, i % player->script.length);
    work_out(player, player->steps[i]);
  }
  return true;
}

static uint32_t list_arguments(player_t *player, const step_t *step, tac_arg_t *args) {
  args[0] = tac_kernels_pointer(player->arrays[step->to]);
  args[1] = (tac_arg_t){TAC_ARG_VALUE, sizeof step->a, &step->a};
  args[2] = (tac_arg_t){TAC_ARG_VALUE, sizeof step->b, &step->b};
  if (step->kernel == ADD) {
    args[1] = args[0];
    args[2] = tac_kernels_pointer(player->arrays[step->to + 1]);
  }
  if (step->kernel != SPIN) return step->kernel == STORE ? 2 : 3;
  args[0] = (tac_arg_t){TAC_ARG_VALUE, sizeof(uint64_t), &player->script.spin_ns};
  return 1;
}

static bool launch_raw(player_t *player, const step_t *step, tac_arg_t *args, uint32_t position) {
  const raw_backend_t *raw = player->work->bench->raw;
  void *parameters[3];
  for (size_t i = 0; i < COUNT_OF(parameters); i++) {
    parameters[i] =
        args[i].kind == TAC_ARG_POINTER ? (void *)&args[i].value : (void *)args[i].value;
  }
  raw_launch_t launch = {player->natives[step->kernel], step->group_count,
                         step->kernel == SPIN ? 1 : GROUP_SIZE, parameters};
  return raw->launch(player->raw_state, &launch) &&
         (player->script.events != SCRIPT_KEPT_EVENTS ||
          raw->calls[RAW_TAG].operation(player->raw_state, position % RAW_MAX_BATCH));
}

static bool launch(player_t *player, const step_t *step, uint32_t position) {
  tac_arg_t args[3];
  uint32_t arg_count = list_arguments(player, step, args);
  if (player->raw_state) return launch_raw(player, step, args, position);
  uint32_t group_size = step->kernel == SPIN ? 1 : GROUP_SIZE;
  tac_launch_t wanted = tac_kernels_launch(player->kernels[step->kernel],
                                           step->group_count * group_size, args, arg_count);
  wanted.local_size[0] = group_size;
  tac_event_t **event = &player->events[position];
  bool is_chained = player->script.events == SCRIPT_CHAINED_EVENTS && position > 0;
  if (!TRY(tac_queue_launch(player->work->queue, &wanted, is_chained, is_chained ? event - 1 : NULL,
                            player->script.events == SCRIPT_NO_EVENTS ? NULL : event))) {
    return false;
  }
  if (is_chained || player->script.events == SCRIPT_DROPPED_EVENTS) {
    tac_event_release(event[-is_chained]);
    event[-is_chained] = NULL;
  }
  return true;
}

static bool play(void *state, uint32_t index) {
  player_t *player = state;
  const script_t *script = &player->script;
  bool ok = true;
  for (uint32_t i = 0; ok && i < script->length; i++) {
    if (script->pace_ns > 0) {
      for (uint64_t end = tac_time_now_ns() + script->pace_ns; tac_time_now_ns() < end;) continue;
    }
    ok = launch(player, &player->steps[index * script->length + i], i);
  }
  const raw_backend_t *raw = player->work->bench->raw;
  if (player->raw_state) return ok && raw->calls[RAW_LAUNCH].drain(player->raw_state, 1);
  ok = ok && work_finish(player->work, 1);
  for (uint32_t i = 0; script->events >= SCRIPT_CHAINED_EVENTS && i < script->length; i++) {
    tac_event_release(player->events[i]);
    player->events[i] = NULL;
  }
  return ok;
}

static bool check(const player_t *player) {
  static uint32_t values[ITEMS];
  for (size_t array = 0; array < ARRAYS; array++) {
    if (!TRY(tac_queue_copy(player->work->queue, values, player->arrays[array], sizeof values, 0,
                            NULL, NULL)) ||
        !work_finish(player->work, 1)) {
      return false;
    }
    for (size_t i = 0; i < ITEMS; i++) {
      if (values[i] == player->expected[array][i / GROUP_SIZE]) continue;
      return FAIL("%s gave a wrong result", player->raw_state ? "the baseline" : "Tactus");
    }
  }
  return true;
}

static bool open_player(player_t *player) {
  static const char *const names[KERNEL_COUNT] = {"update", "add", "store", "spin"};
  fixture_t *fixture = &player->work->bench->fixture;
  size_t count = (size_t)player->script.length * player->script.repeats;
  bool ok = fixture_memory(fixture, TAC_MEMORY_UNKNOWN, count * sizeof(step_t),
                           (void **)&player->steps) &&
            fixture_memory(fixture, TAC_MEMORY_UNKNOWN, count * sizeof(tac_event_t *),
                           (void **)&player->events);
  for (size_t i = 0; ok && i < KERNEL_COUNT; i++) {
    ok =
        fixture_kernel(fixture, names[i], &player->kernels[i]) &&
        (!player->raw_state || TRY(tac_kernel_get_native(player->kernels[i], &player->natives[i])));
  }
  for (size_t i = 0; ok && i < ARRAYS; i++) {
    size_t bytes = ITEMS * sizeof(uint32_t);
    ok = fixture_memory(fixture, TAC_MEMORY_DEVICE, bytes, (void **)&player->arrays[i]) &&
         TRY(tac_queue_fill(player->work->queue, player->arrays[i], "", 1, bytes, 0, NULL, NULL));
  }
  return ok && work_finish(player->work, 1);
}

bool script_compare(bench_t *bench, const char *name, script_t script) {
  work_t *work = NULL;
  side_t raw = {0};
  bool is_chained = script.events == SCRIPT_CHAINED_EVENTS;
  if (!work_open(bench, is_chained ? TAC_QUEUE_OUT_OF_ORDER : 0, &work) ||
      (bench->raw && bench->raw->launch && !work_raw_side(&launch_row, work, &raw))) {
    return false;
  }
  player_t players[2] = {{.script = script, .work = work}, {script, work, .raw_state = raw.state}};
  side_t sides[2] = {{&players[0], write_steps, play, NULL}};
  if (raw.state) sides[1] = (side_t){&players[1], write_steps, play, NULL};
  measurement_t measurement;
  if (!open_player(&players[0]) || (raw.state && !open_player(&players[1])) ||
      !measure(sides, script.repeats, bench->budget_ns, &measurement) || !check(&players[0]) ||
      (raw.state && !check(&players[1]))) {
    return false;
  }
  const char *baseline = script.events == SCRIPT_KEPT_EVENTS ? "launches, records, synchronize"
                                                             : "launches, synchronize";
  report_measurement(bench, name, &measurement, (scale_t){"ns/launch", script.length, false},
                     raw.state ? baseline : NULL);
  return true;
}
