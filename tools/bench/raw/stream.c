// The baselines of CUDA and HIP. Compiled once for each, with that one's vendor.h.
#include "vendor.h"

// clang-format off
#define SYMBOLS(X)                                                                             \
  X(NAME(Init)) X(GET_DEVICE_COUNT) X(LAUNCH_KERNEL) X(NAME(StreamSynchronize))                \
  X(EVENT_CREATE) X(NAME(EventDestroy)) X(NAME(EventRecord)) X(NAME(EventSynchronize))         \
  X(NAME(EventElapsedTime)) X(NAME(GraphCreate)) X(NAME(GraphDestroy))                         \
  X(NAME(GraphAddKernelNode)) X(NAME(GraphInstantiateWithFlags)) X(NAME(GraphExecDestroy))     \
  X(NAME(GraphLaunch)) VENDOR_SYMBOLS(X)
// clang-format on

static struct { SYMBOLS(SYMBOL_FIELD) } driver;

// Events are made beforehand, and timed if the setup is profiling.
typedef struct {
  raw_setup_t setup;
  event_t starts[RAW_MAX_BATCH], ends[RAW_MAX_BATCH];
  graph_t graph;
  executable_t executable;
} stream_t;

static bool load(void) {
  static const symbol_t symbols[] = {SYMBOLS(RAW_SYMBOL)};
  return RAW_LOAD(symbols, VENDOR_SONAMES);
}

static bool list_devices(void) {
  return CALL(NAME(Init), 0) && CALL(GET_DEVICE_COUNT, &(int){0});
}

static bool bind(const tac_native_device_t *device) {
  return BIND(device);
}

static bool launch(void *state, uint32_t index) {
  (void)index;
  const raw_setup_t *setup = state;
  return CALL(LAUNCH_KERNEL, setup->kernel, 1, 1, 1, 1, 1, 1, 0, setup->queue, NULL, NULL);
}

static bool launch_any(void *state, const raw_launch_t *wanted) {
  const raw_setup_t *setup = state;
  return CALL(LAUNCH_KERNEL, wanted->kernel, wanted->group_count, 1, 1, wanted->group_size, 1, 1, 0,
              setup->queue, wanted->parameters, NULL);
}

static bool finish(void *state, uint32_t count) {
  (void)count;
  const raw_setup_t *setup = state;
  return CALL(NAME(StreamSynchronize), setup->queue);
}

#ifdef PUSH_CONTEXT
static bool in_context(operation_t operation, void *state, uint32_t index) {
  const raw_setup_t *setup = state;
  if (!PUSH_CONTEXT(&setup->device)) return false;
  bool ok = operation(state, index);
  return POP_CONTEXT() && ok;
}

static bool launch_unbound(void *state, uint32_t index) {
  return in_context(launch, state, index);
}

static bool finish_unbound(void *state, uint32_t count) {
  return in_context(finish, state, count);
}
#endif

static bool record(void *state, uint32_t index) {
  stream_t *stream = state;
  return CALL(NAME(EventRecord), stream->ends[index], stream->setup.queue);
}

static bool launch_and_record(void *state, uint32_t index) {
  return launch(state, index) && record(state, index);
}

static bool launch_profiled(void *state, uint32_t index) {
  stream_t *stream = state;
  return CALL(NAME(EventRecord), stream->starts[index], stream->setup.queue) &&
         launch_and_record(state, index);
}

static bool prepare_times(void *state, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (!launch_profiled(state, i)) return false;
  }
  return finish(state, count);
}

static bool read_times(void *state, uint32_t index) {
  stream_t *stream = state;
  float milliseconds;
  return CALL(NAME(EventElapsedTime), &milliseconds, stream->starts[0], stream->starts[index]) &&
         CALL(NAME(EventElapsedTime), &milliseconds, stream->starts[0], stream->ends[index]);
}

static bool launch_and_finish(void *state, uint32_t index) {
  return launch(state, index) && finish(state, 1);
}

static bool launch_and_wait(void *state, uint32_t index) {
  stream_t *stream = state;
  return launch_and_record(state, index) && CALL(NAME(EventSynchronize), stream->ends[index]);
}

static bool upload(void *state, uint32_t index) {
  const raw_setup_t *setup = state;
  return UPLOAD(setup->device_memory, setup->host_memory, setup->bytes, setup->queue) &&
         finish(state, index);
}

static bool download(void *state, uint32_t index) {
  const raw_setup_t *setup = state;
  return DOWNLOAD(setup->host_memory, setup->device_memory, setup->bytes, setup->queue) &&
         finish(state, index);
}

#ifdef ALLOCATE_IN_ORDER
// Otherwise the driver's pool would give its memory back at every wait.
static bool keep_memory(void *state, uint32_t count) {
  (void)count;
  const raw_setup_t *setup = state;
  memory_pool_t pool;
  return GET_POOL(&pool, &setup->device) && SET_POOL_KEEP(pool, UINT64_MAX);
}

static bool use_memory(void *state, uint32_t index) {
  const raw_setup_t *setup = state;
  address_t memory;
  if (!CALL(ALLOCATE_IN_ORDER, &memory, setup->bytes, setup->queue)) return false;
  bool ok = launch(state, index);
  return CALL(FREE_IN_ORDER, memory, setup->queue) && ok;
}

static bool use_memory_and_finish(void *state, uint32_t index) {
  return use_memory(state, index) && finish(state, 1);
}
#endif

static bool build_graph(void *state, uint32_t index) {
  (void)index;
  stream_t *stream = state;
  if (!CALL(NAME(GraphCreate), &stream->graph, 0)) return false;
  kernel_node_t parameters = one_item_node(stream->setup.kernel);
  node_t node = NULL;
  for (uint32_t i = 0; i < stream->setup.graph_nodes; i++) {
    node_t previous = node;
    if (!CALL(NAME(GraphAddKernelNode), &node, stream->graph, i ? &previous : NULL, i ? 1 : 0,
              &parameters)) {
      return false;
    }
  }
  return CALL(NAME(GraphInstantiateWithFlags), &stream->executable, stream->graph, 0);
}

static bool destroy_graph(void *state, uint32_t count) {
  (void)count;
  stream_t *stream = state;
  bool ok = (!stream->executable || CALL(NAME(GraphExecDestroy), stream->executable)) &&
            (!stream->graph || CALL(NAME(GraphDestroy), stream->graph));
  stream->executable = NULL;
  stream->graph = NULL;
  return ok;
}

static bool build_graph_once(void *state, uint32_t count) {
  stream_t *stream = state;
  return stream->executable || build_graph(state, count);
}

static bool replay_graph(void *state, uint32_t index) {
  stream_t *stream = state;
  return CALL(NAME(GraphLaunch), stream->executable, stream->setup.queue) && finish(state, index);
}

static bool open_stream(void *state) {
  stream_t *stream = state;
  unsigned flags = stream->setup.profiling ? 0 : VENDOR_UNTIMED;
  for (int i = 0; i < RAW_MAX_BATCH; i++) {
    if (!CALL(EVENT_CREATE, &stream->starts[i], flags)) return false;
    if (!CALL(EVENT_CREATE, &stream->ends[i], flags)) return false;
  }
  return true;
}

static void close_stream(void *state) {
  stream_t *stream = state;
  destroy_graph(state, 1);
  for (int i = 0; i < RAW_MAX_BATCH; i++) {
    if (stream->starts[i]) driver.NAME(EventDestroy)(stream->starts[i]);
    if (stream->ends[i]) driver.NAME(EventDestroy)(stream->ends[i]);
  }
}

const raw_backend_t VENDOR_TABLE = {
    .backend = VENDOR_BACKEND,
    .load = load,
    .list_devices = list_devices,
    .bind = bind,
    .thread_state = VENDOR_THREAD_STATE,
    .state_bytes = sizeof(stream_t),
    .open = open_stream,
    .close = close_stream,
    .launch = launch_any,
    .calls = {
        [RAW_LAUNCH] = {"launch", NULL, launch, finish},
#ifdef PUSH_CONTEXT
        [RAW_LAUNCH_UNBOUND] = {"push context, launch, pop", NULL, launch_unbound, finish_unbound},
#endif
        [RAW_EVENT] = {"launch, record", NULL, launch_and_record, finish},
        [RAW_PROFILED] = {"record, launch, record", NULL, launch_profiled, finish},
        [RAW_TAG] = {"timed record", NULL, record, finish},
        [RAW_BARRIER] = {"launch, record", NULL, launch_and_record, finish},
        [RAW_TIMES] = {"elapsed time, twice", prepare_times, read_times, NULL},
        [RAW_WAIT] = {"launch, synchronize", NULL, launch_and_finish, NULL},
        [RAW_EVENT_WAIT] = {"launch, record, synchronize", NULL, launch_and_wait, NULL},
        [RAW_UPLOAD] = {"copy, synchronize", NULL, upload, NULL},
        [RAW_DOWNLOAD] = {"copy, synchronize", NULL, download, NULL},
#ifdef ALLOCATE_IN_ORDER
        [RAW_ORDERED_MEMORY] = {"allocate async, launch, free async", keep_memory, use_memory,
                                finish},
        [RAW_PLAIN_MEMORY] = {"the same, synchronize", keep_memory, use_memory_and_finish, NULL},
#endif
        [RAW_GRAPH_BUILD] = {"add nodes, instantiate", NULL, build_graph, destroy_graph},
        [RAW_GRAPH_REPLAY] = {"launch graph, synchronize", build_graph_once, replay_graph, NULL},
    }};
