// Random programs over several queues. A program gives the same memory run eagerly and replayed,
// and its graph orders exactly the pairs of commands that the program orders.
#include "support.h"

enum { QUEUES = 4, STEPS = 48, CELLS = 6 };

// A set of steps, or of nodes, one bit each.
typedef uint64_t set_t;

// Those up to STEP_TAG become nodes. The last two of them make the loader replay the graph.
typedef enum {
  STEP_UPDATE,
  STEP_COPY,
  STEP_FILL,
  STEP_HOST_FUNCTION,
  STEP_TAG,
  STEP_BARRIER,
  STEP_MARKER
} step_kind_t;

typedef struct {
  step_kind_t kind;
  uint32_t queue;
  uint32_t cell;    // Written by an update, a copy or a fill.
  uint32_t source;  // Read by a copy.
  set_t waits;
  set_t ancestors;  // Every step that this one follows.
} step_t;

typedef struct {
  uint32_t flags[QUEUES];
  step_t steps[STEPS];
  uint32_t expected[CELLS];
  uint32_t host_calls;
} program_t;

static set_t bit(uint32_t index) {
  return 1ULL << index;
}

static void follow(program_t *program, step_t *step, uint32_t earlier) {
  step->ancestors |= bit(earlier) | program->steps[earlier].ancestors;
}

static bool is_barrier(const step_t *step) {
  return step->kind == STEP_BARRIER || step->kind == STEP_TAG;
}

// The order that tactus.h gives a command through its queue and its wait list.
static void apply_rules(program_t *program, uint32_t index) {
  step_t *step = &program->steps[index];
  bool follows_all = !(program->flags[step->queue] & TAC_QUEUE_OUT_OF_ORDER) || is_barrier(step) ||
                     (step->kind == STEP_MARKER && !step->waits);
  for (uint32_t i = 0; i < index; i++) {
    const step_t *earlier = &program->steps[i];
    bool by_queue = earlier->queue == step->queue && (follows_all || is_barrier(earlier));
    if (by_queue || (step->waits & bit(i))) follow(program, step, i);
  }
}

static bool touches(const step_t *step, uint32_t cell) {
  return step->kind <= STEP_FILL &&
         (step->cell == cell || (step->kind == STEP_COPY && step->source == cell));
}

// Adds only the waits without which the step would race, so that the queues' own order matters.
static void avoid_races(program_t *program, uint32_t index) {
  step_t *step = &program->steps[index];
  for (uint32_t i = index; step->kind <= STEP_FILL && i-- > 0;) {
    const step_t *earlier = &program->steps[i];
    bool conflicts = touches(earlier, step->cell) ||
                     (earlier->kind <= STEP_FILL && touches(step, earlier->cell));
    if (!conflicts || (step->ancestors & bit(i))) continue;
    step->waits |= bit(i);
    follow(program, step, i);
  }
}

static void run_on_the_host(program_t *program) {
  uint32_t *cells = program->expected;
  for (uint32_t i = 0; i < STEPS; i++) {
    const step_t *step = &program->steps[i];
    if (step->kind == STEP_UPDATE) cells[step->cell] = after_update(cells[step->cell], i);
    if (step->kind == STEP_COPY) cells[step->cell] = cells[step->source];
    if (step->kind == STEP_FILL) cells[step->cell] = i;
    program->host_calls += step->kind == STEP_HOST_FUNCTION;
  }
}

static program_t generate(uint64_t seed) {
  static const step_kind_t kinds[] = {STEP_UPDATE,  STEP_UPDATE,  STEP_UPDATE, STEP_UPDATE,
                                      STEP_UPDATE,  STEP_COPY,    STEP_FILL,   STEP_BARRIER,
                                      STEP_BARRIER, STEP_BARRIER, STEP_MARKER, STEP_HOST_FUNCTION,
                                      STEP_TAG};
  program_t program = {0};
  uint32_t kind_count = COUNT_OF(kinds) - 2 * (uint32_t)(seed % 2);
  uint32_t queue_count = 1 + random_below(&seed, QUEUES);
  for (uint32_t i = 0; i < QUEUES; i++)
    program.flags[i] = random_below(&seed, 3) ? TAC_QUEUE_OUT_OF_ORDER : 0;
  for (uint32_t i = 0; i < STEPS; i++) {
    step_t *step = &program.steps[i];
    step->kind = kinds[random_below(&seed, kind_count)];
    step->queue = random_below(&seed, queue_count);
    step->cell = random_below(&seed, CELLS);
    step->source = (step->cell + 1 + random_below(&seed, CELLS - 1)) % CELLS;
    while (i > 0 && random_below(&seed, 4) == 0) step->waits |= bit(random_below(&seed, i));
    apply_rules(&program, i);
    avoid_races(&program, i);
  }
  run_on_the_host(&program);
  return program;
}

typedef struct {
  tac_queue_t *queues[QUEUES];
  uint32_t *cells;
  atomic_uint *host_calls;
} bench_t;

static tac_event_t *enqueue_step(const bench_t *bench, const step_t *step, uint32_t index,
                                 uint32_t count, tac_event_t *const *waits) {
  tac_queue_t *queue = bench->queues[step->queue];
  uint32_t *cell = bench->cells + step->cell;
  switch (step->kind) {
  case STEP_UPDATE:
    return enqueue_update(queue, cell, index, count, waits);
  case STEP_COPY:
    return enqueue_copy(queue, cell, bench->cells + step->source, 4, count, waits);
  case STEP_FILL:
    return enqueue_fill(queue, cell, index, 1, count, waits);
  case STEP_HOST_FUNCTION:
    return enqueue_host_function(queue, count_call, bench->host_calls, count, waits);
  case STEP_TAG:
    return enqueue_tag(queue, count, waits);
  case STEP_BARRIER:
    return enqueue_barrier(queue, count, waits);
  default:
    return enqueue_marker(queue, count, waits);
  }
}

static void enqueue_program(const bench_t *bench, const program_t *program) {
  tac_event_t *events[STEPS];
  for (uint32_t i = 0; i < STEPS; i++) {
    tac_event_t *waits[STEPS];
    uint32_t count = 0;
    for (uint32_t j = 0; j < i; j++) {
      if (program->steps[i].waits & bit(j)) waits[count++] = events[j];
    }
    events[i] = enqueue_step(bench, &program->steps[i], i, count, waits);
  }
}

// Also puts the memory back for the next run.
static void check_outcome(tac_device_t *device, const bench_t *bench, const program_t *program) {
  for (uint32_t i = 0; i < QUEUES; i++) REQUIRE_OK(tac_queue_finish(bench->queues[i]));
  CHECK_BYTES(device, bench->cells, program->expected, sizeof program->expected);
  CHECK_EQ(atomic_exchange(bench->host_calls, 0), program->host_calls);
  copy_now(device, bench->cells, (uint32_t[CELLS]){0}, sizeof program->expected);
}

typedef struct {
  set_t commands;  // The nodes that are not joins.
  set_t ancestors[STEPS];
  uint64_t node_count;
  uint64_t edge_count;
} drawing_t;

// Reads "n3" and moves past it.
static uint32_t read_node(char **text) {
  unsigned long node = strtoul(strchr(*text, 'n') + 1, text, 10);
  REQUIRE_LT(node, STEPS);
  return (uint32_t)node;
}

static drawing_t read_dot(char *dot) {
  drawing_t drawing = {0};
  for (char *line; (line = strsep(&dot, "\n")) != NULL;) {
    if (strstr(line, " -> ")) {
      uint32_t from = read_node(&line);
      drawing.ancestors[read_node(&line)] |= bit(from);
      drawing.edge_count++;
    } else if (strstr(line, " [label=")) {
      uint32_t node = read_node(&line);
      if (!strstr(line, "join")) drawing.commands |= bit(node);
      drawing.node_count++;
    }
  }
  for (uint32_t via = 0; via < STEPS; via++) {
    for (uint32_t node = 0; node < STEPS; node++) {
      if (drawing.ancestors[node] & bit(via)) drawing.ancestors[node] |= drawing.ancestors[via];
    }
  }
  return drawing;
}

static void check_order(tac_graph_t *graph, const program_t *program) {
  drawing_t drawing = read_dot(dot_of(graph));
  CHECK_EQ(drawing.node_count, graph_info(graph).node_count);
  CHECK_EQ(drawing.edge_count, graph_info(graph).edge_count);
  uint32_t nodes[STEPS] = {0};
  for (uint32_t i = 0; i < STEPS; i++) {
    if (program->steps[i].kind > STEP_TAG) continue;
    REQUIRE(drawing.commands != 0);
    nodes[i] = (uint32_t)__builtin_ctzll(drawing.commands);
    drawing.commands &= ~bit(nodes[i]);
    for (uint32_t j = 0; j < i; j++) {
      bool ordered = program->steps[i].ancestors & bit(j);
      bool drawn = drawing.ancestors[nodes[i]] & bit(nodes[j]);
      if (program->steps[j].kind > STEP_TAG) continue;
      if (ordered != drawn || (drawing.ancestors[nodes[j]] & bit(nodes[i]))) {
        FAIL_CHECK("Step %u %s step %u, but the graph differs", i,
                   ordered ? "follows" : "does not follow", j);
        return;
      }
    }
  }
  CHECK_EQ(drawing.commands, 0);
}

DEVICE_CASE(random_programs, run_and_replay_alike_and_in_exactly_their_order, 0) {
  bench_t bench = {.cells = make_words(device, CELLS),
                   .host_calls = make_buffer(sizeof(atomic_uint))};
  tac_queue_t *queues[QUEUES][2];
  for (uint32_t i = 0; i < QUEUES; i++) {
    FOR_EACH_ORDER(flags) queues[i][flags] = make_queue(device, flags);
  }
  for (uint32_t round = 0; round < suite_length(24) && !test_has_failed(); round++) {
    program_t program = generate(suite_seed() << 32 | round);
    for (uint32_t i = 0; i < QUEUES; i++) bench.queues[i] = queues[i][program.flags[i]];
    enqueue_program(&bench, &program);
    check_outcome(device, &bench, &program);

    tac_graph_t *graph = make_graph(device);
    for (uint32_t i = 0; i < QUEUES; i++)
      REQUIRE_OK(tac_graph_begin_recording(graph, bench.queues[i]));
    enqueue_program(&bench, &program);
    REQUIRE_OK(tac_graph_finalize(graph));
    check_order(graph, &program);
    for (uint32_t i = 0; i < 2; i++) {
      enqueue_graph(bench.queues[i], graph, NO_WAITS);
      check_outcome(device, &bench, &program);
    }
    if (test_has_failed())
      FAIL_CHECK("In program %u of TACTUS_CTS_SEED=%ju", round, (uintmax_t)suite_seed());
  }
}
