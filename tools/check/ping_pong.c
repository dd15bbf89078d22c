// Two in-order queues that hand work back and forth with barriers: run at once, and as a graph.
#include <inttypes.h>

#include "scenarios.h"

enum { TURNS = 32 };

// Each turn computes x = 3 x + turn, so the result shows any two in the wrong order.
typedef struct {
  trial_t *trial;
  batch_t *batch;
  tac_queue_t *queues[2];
  tac_kernel_t *update;
  void *x;
  uint32_t *result;
  uint32_t expected;
} ping_pong_t;

static bool prepare(trial_t *trial, ping_pong_t *game) {
  fixture_t *fixture = trial->fixture;
  *game = (ping_pong_t){.trial = trial, .batch = batch_create(fixture)};
  return fixture_queue(fixture, TAC_QUEUE_PROFILING, &game->queues[0]) &&
         fixture_queue(fixture, TAC_QUEUE_PROFILING, &game->queues[1]) &&
         fixture_kernel(fixture, "update", &game->update) &&
         fixture_memory(fixture, TAC_MEMORY_DEVICE, 4, &game->x) &&
         fixture_memory(fixture, TAC_MEMORY_UNKNOWN, 4, (void **)&game->result) &&
         TRY(tac_queue_fill(game->queues[0], game->x, "", 1, 4, 0, NULL, NULL)) &&
         TRY(tac_queue_finish(game->queues[0]));
}

// Starts and ends on the first queue. The commands form one chain, in the order of the batch.
static bool enqueue_turns(ping_pong_t *game, batch_t *batch) {
  for (uint32_t turn = 0; turn < TURNS; turn++) {
    tac_queue_t *from = game->queues[turn % 2];
    tac_queue_t *to = game->queues[1 - turn % 2];
    const tac_arg_t args[] = {tac_kernels_pointer(game->x), TAC_KERNELS_VALUE(uint32_t, 3),
                              TAC_KERNELS_VALUE(uint32_t, turn)};
    tac_launch_t launch = fixture_launch(game->update, args, 3);
    if (!TRY(tac_queue_launch(from, &launch, 0, NULL, batch_next(batch)))) return false;
    tac_event_t **handover = batch_next(batch);
    if (!TRY(tac_queue_barrier(from, 0, NULL, handover)) ||
        !TRY(tac_queue_barrier(to, 1, handover, batch_next(batch)))) {
      return false;
    }
  }
  return true;
}

// Follows one run of all the turns.
static bool verify(ping_pong_t *game) {
  tally_t *tally = &game->trial->tally;
  if (!TRY(tac_queue_copy(game->queues[0], game->result, game->x, 4, 0, NULL,
                          batch_next(game->batch))) ||
      !batch_collect_chain(game->batch, tally, false)) {
    return false;
  }
  for (uint32_t turn = 0; turn < TURNS; turn++) game->expected = 3 * game->expected + turn;
  tally_expect(tally, *game->result == game->expected,
               "kernels ran in the wrong order: the result is %" PRIu32 ", not %" PRIu32,
               *game->result, game->expected);
  game->expected = *game->result;
  return true;
}

bool scenario_barriers(trial_t *trial) {
  ping_pong_t game;
  bool ok = prepare(trial, &game);
  while (ok && trial_goes_on(trial)) ok = enqueue_turns(&game, game.batch) && verify(&game);
  return ok;
}

bool scenario_graph(trial_t *trial) {
  ping_pong_t game;
  tac_graph_t *graph;
  tac_graph_info_t info = {.struct_size = sizeof info};
  if (!prepare(trial, &game) || !fixture_graph(trial->fixture, &graph) ||
      !TRY(tac_graph_begin_recording(graph, game.queues[0])) ||
      !TRY(tac_graph_begin_recording(graph, game.queues[1])) ||
      !enqueue_turns(&game, batch_create(trial->fixture)) || !TRY(tac_graph_finalize(graph)) ||
      !TRY(tac_graph_get_info(graph, &info))) {
    return false;
  }
  tally_expect(&trial->tally, info.node_count == TURNS && info.edge_count == TURNS - 1,
               "a chain of %d kernels became %" PRIu64 " nodes and %" PRIu64 " edges", TURNS,
               info.node_count, info.edge_count);
  tac_queue_t *queue = game.queues[0];
  bool ok = true;
  while (ok && trial_goes_on(trial)) {
    ok = TRY(tac_queue_tag(queue, 0, NULL, batch_next(game.batch))) &&
         TRY(tac_queue_launch_graph(queue, graph, 0, NULL, batch_next(game.batch))) &&
         TRY(tac_queue_tag(queue, 0, NULL, batch_next(game.batch))) && verify(&game);
  }
  return ok;
}
